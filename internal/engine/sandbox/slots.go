package sandbox

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/quota"
)

const (
	// maxWaiting bounds a guard's calls that hold an instance but no running slot.
	maxWaiting = 256
	// A guard's overdue calls give up their running slots, as far as these bounds go.
	maxOverdue       = 64
	maxOverdueMemory = 256 << 20
	// overduePerMiB keeps large requests, which are slow without hanging, in the running slots.
	overduePerMiB = 200 * time.Millisecond
	// A call waits for a slot for twice its timeout, and at least this long.
	minWait = time.Second
)

// Slots bounds how many calls of one guard are under way.
//
// A call starts in one of a few running slots. It gives that up while it waits for a model or the store, and when it
// is overdue, so that calls which hang do not keep out those which would be quick.
type Slots struct {
	running, overdue, alive chan struct{}
	overdueMemory           *quota.Quota
	// ownPaced is nil except in a share.
	ownPaced *atomic.Int32
}

var (
	errBusy          = errors.New("timed out waiting for an instance: all of them are busy with other calls")
	errOverdueMemory = errors.New("overdue calls hold too much memory")
)

func runningSlots() int { return max(4, 2*runtime.GOMAXPROCS(0)) }

// NewSlots allows two running calls for each processor.
func NewSlots() *Slots {
	running := runningSlots()
	return &Slots{
		running:       make(chan struct{}, running),
		overdue:       make(chan struct{}, maxOverdue),
		alive:         make(chan struct{}, running+maxWaiting),
		overdueMemory: quota.New(nil, maxOverdueMemory, errOverdueMemory),
	}
}

func tryAcquire(slots chan struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	default:
		return false
	}
}

// acquire waits for a slot for at most patience, and returns how much of that is left.
func acquire(c *guest.Call, slots chan struct{}, patience time.Duration) (time.Duration, error) {
	if tryAcquire(slots) {
		return patience, nil
	}
	start := time.Now()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case slots <- struct{}{}:
		return patience - time.Since(start), nil
	case <-timer.C:
		return 0, errBusy
	case <-c.Context.Done():
		return 0, c.Context.Err()
	}
}

func patienceOf(c *guest.Call) time.Duration { return max(2*c.Timeout, minWait) }

// Run waits for a slot and calls f.
func (s *Slots) Run(c *guest.Call, f func(*guest.Call) error) error {
	// Requests that wait hold the server's room, which other tenants need.
	if s.ownPaced != nil && len(s.alive) == cap(s.alive) {
		return errShareFull
	}
	patience, err := acquire(c, s.alive, patienceOf(c))
	if err != nil {
		return err
	}
	defer func() { <-s.alive }()
	c.Slots, c.Place = s, guest.Place{}
	if err := s.enter(c, patience); err != nil {
		return err
	}
	defer s.leave(c)
	return f(c)
}

func (s *Slots) enter(c *guest.Call, patience time.Duration) error {
	_, err := acquire(c, s.running, patience)
	c.Place.Running = err == nil
	return err
}

// leave gives up whichever slot c has.
func (s *Slots) leave(c *guest.Call) {
	stopPacing(c)
	if c.Place.Running {
		<-s.running
	}
	if c.Place.Overdue {
		<-s.overdue
		s.overdueMemory.Give(c.Place.Weight)
	}
	c.Place = guest.Place{}
}

// Aside implements guest.Slots.
func (s *Slots) Aside(c *guest.Call, f func() error) error {
	s.leave(c)
	if err := f(); err != nil {
		return err
	}
	return s.enter(c, patienceOf(c))
}

// Pace implements guest.Slots.
func (s *Slots) Pace(c *guest.Call) {
	// Time spent waiting for a model is not the guard's, and does not make it overdue.
	if c.Timeout-c.Remaining() < overdueAfter(c) {
		return
	}
	if c.Place.Running {
		s.makeWay(c)
	}
	pace(c)
}

func overdueAfter(c *guest.Call) time.Duration {
	if c.Request == nil {
		return guest.Overdue
	}
	return guest.Overdue + (overduePerMiB*time.Duration(c.Request.Size()))>>20
}

// makeWay moves c from its running slot to one for overdue calls, if there is room.
func (s *Slots) makeWay(c *guest.Call) {
	if !tryAcquire(s.overdue) {
		return
	}
	weight := c.Memory.Used()
	if s.overdueMemory.Take(weight) != nil {
		<-s.overdue
		return
	}
	<-s.running
	c.Place.Running, c.Place.Overdue, c.Place.Weight = false, true, weight
}

// Grow implements guest.Slots. An overdue call that outgrows its place must have a running slot again.
func (s *Slots) Grow(c *guest.Call, n int64) error {
	if !c.Place.Overdue {
		return nil
	}
	more := max(c.Memory.Used()+n-c.Place.Weight, 0)
	if s.overdueMemory.Take(more) == nil {
		c.Place.Weight += more
		return nil
	}
	stopPacing(c)
	if _, err := acquire(c, s.running, c.Remaining()); err != nil {
		return err
	}
	s.leave(c)
	c.Place.Running = true
	return nil
}
