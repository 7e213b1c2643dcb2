package sandbox

import (
	"context"
	"runtime"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// maxWaiting bounds a guard's calls that hold an instance while they wait for a model or the store.
const maxWaiting = 256

// Slots bounds how many calls of one guard are under way.
type Slots struct {
	running, alive chan struct{}
}

// NewSlots allows two running calls for each processor, so a few that hang do not stop the rest.
func NewSlots() *Slots {
	running := max(4, 2*runtime.GOMAXPROCS(0))
	return &Slots{make(chan struct{}, running), make(chan struct{}, running+maxWaiting)}
}

func acquire(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	default:
	}
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run waits for a slot and calls f. While c waits for a capability, another call can have the slot.
func (s *Slots) Run(c *guest.Call, f func(*guest.Call) error) error {
	if err := acquire(c.Context, s.alive); err != nil {
		return err
	}
	defer func() { <-s.alive }()
	if err := acquire(c.Context, s.running); err != nil {
		return err
	}
	c.Slots, c.Yielded = s, false
	defer func() {
		if !c.Yielded {
			<-s.running
		}
	}()
	return f(c)
}

// Aside implements guest.Slots.
func (s *Slots) Aside(c *guest.Call, f func() error) error {
	<-s.running
	c.Yielded = true
	err := f()
	if err == nil {
		err = acquire(c.Context, s.running)
	}
	c.Yielded = err != nil
	return err
}
