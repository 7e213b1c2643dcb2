package match

import (
	"context"
	"time"
)

const (
	// stepTime is a little above the slowest that RE2 was measured at. Usual patterns are thousands of times quicker.
	stepTime = 100 * time.Nanosecond
	// patientWork runs on the caller's goroutine if the deadline allows. It bounds how late a cancellation is noticed.
	patientWork = 1 << 22
)

func (l *limits) canWaitFor(work int64) bool {
	if work <= inlineWork || work > patientWork {
		return work <= inlineWork
	}
	worst := time.Now().Add(time.Duration(work) * stepTime)
	if deadline, ok := l.ctx.Deadline(); ok && deadline.Before(worst) {
		return false
	}
	return l.deadline.IsZero() || l.deadline.After(worst)
}

func (x *regex) findAll(v variant, s string, n int) ([][]int, error) {
	p, err := x.program(v)
	if err != nil {
		return nil, err
	}
	return p.findAll(s, n)
}

// run is findAll, but stops waiting for a call that might be long when time runs out.
func (x *regex) run(v variant, s string, n int, work int64, lim *limits) ([][]int, error) {
	// RE2 may have a program to build first, and takes quadratic time over some.
	size := int64(x.size)
	if lim.canWaitFor(work + size*16 + size*size/512) {
		return x.findAll(v, s, n)
	}
	var expired <-chan time.Time
	if !lim.deadline.IsZero() {
		timer := time.NewTimer(time.Until(lim.deadline))
		defer timer.Stop()
		expired = timer.C
	}
	type result struct {
		found [][]int
		err   error
	}
	done := make(chan result, 1)
	for slots := x.slots; ; {
		select {
		case slots <- struct{}{}:
			slots = nil
			go func() {
				found, err := x.findAll(v, s, n)
				<-x.slots
				done <- result{found, err}
			}()
		case r := <-done:
			return r.found, r.err
		case <-expired:
			return nil, context.DeadlineExceeded
		case <-lim.ctx.Done():
			return nil, lim.ctx.Err()
		}
	}
}
