package sandbox

import (
	"cmp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// A turn is how long an overdue call works between two pauses. A longer one is not made up for in full,
// since the call may have been kept waiting rather than working.
const (
	minTurn = time.Millisecond
	maxTurn = 4 * time.Millisecond
)

// Taking turns does not time a call out before it has worked for its timeout divided by leastShare.
// Otherwise a burst of slow but sound calls would all fail, where a queue would have served them.
const leastShare = 8

// paced counts the overdue calls at work, of all guards that have no share.
var paced atomic.Int32

// pace has overdue calls that outnumber the processors take turns, by sleeping. Merely yielding would not do: each step
// of a quick request would queue behind all of them, and Go polls the network only every 10 ms while any can run.
func pace(c *guest.Call) {
	if c.Place.Paced.IsZero() {
		cmp.Or(ownPaced(c), &paced).Add(1)
		c.Place.Paced = time.Now()
		return
	}
	turn := time.Since(c.Place.Paced)
	if turn < minTurn {
		return
	}
	c.Place.Worked += turn
	processors := time.Duration(runtime.GOMAXPROCS(0))
	if own := ownPaced(c); own != nil {
		pause(c, restInShare(min(turn, maxTurn), own.Load()))
	} else if surplus := time.Duration(paced.Load()) - processors; surplus > 0 {
		rest := min(turn, maxTurn) * surplus / processors
		if owed := c.Timeout/leastShare - c.Place.Worked; owed > 0 {
			c.Allow(rest + owed)
		}
		pause(c, rest)
	}
	c.Place.Paced = time.Now()
}

func stopPacing(c *guest.Call) {
	if !c.Place.Paced.IsZero() {
		cmp.Or(ownPaced(c), &paced).Add(-1)
		c.Place.Paced = time.Time{}
	}
}

// pause sleeps for d, or until the call must stop.
func pause(c *guest.Call, d time.Duration) {
	timer := time.NewTimer(min(d, c.Remaining()))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-c.Context.Done():
	}
}
