package sandbox

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// maxSharedOverdue is small because each call works unchecked until it is overdue.
const maxSharedOverdue = 8

var errShareFull = errors.New("too many of the tenant's calls are waiting for its share of the processors")

// NewShare returns slots for all the guards of one tenant. Their calls run on half the processors at most.
// The overdue ones take turns among themselves, so however many hang, no other guard's call is paced for it.
func NewShare() *Slots {
	s := NewSlots()
	s.running = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))
	s.overdue = make(chan struct{}, maxSharedOverdue)
	s.ownPaced = &atomic.Int32{}
	return s
}

// Slots returns the slots for a guard with these limits.
func (l Limits) Slots() *Slots {
	if l.Quotas.Time != nil {
		return l.Quotas.Time
	}
	return NewSlots()
}

// ownPaced returns the count of overdue calls at work in c's share, or nil if it has none.
func ownPaced(c *guest.Call) *atomic.Int32 {
	if s, ok := c.Slots.(*Slots); ok {
		return s.ownPaced
	}
	return nil
}

// restInShare is the pause after a turn that holds a share's overdue calls to a quarter of the processors.
func restInShare(turn time.Duration, calls int32) time.Duration {
	const parts = 4
	return max(0, turn*parts*time.Duration(calls)/time.Duration(runtime.GOMAXPROCS(0))-turn)
}
