package chain

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// services gives one guard, in one check, the capabilities that it was granted.
type services struct {
	check *check
	guard *guard
	// turn, if set, is held by the call, and let go while it waits for a model.
	turn *sync.Mutex
}

// A count is an event that this check has put on a counter, and takes back unless it passes.
type count struct {
	guard   *guard
	key, id string
	limit   int
	window  time.Duration
}

// Take implements guest.Services.
func (s *services) Take(c *guest.Call, key string, limit int, window time.Duration) (bool, error) {
	if !slices.Contains(s.guard.Grant, policy.GrantCounter) {
		return false, errors.New(`used a counter without grant = ["counter"]`)
	}
	if c.Request.Again || s.check.exchange.keeper.hasCounted(s.guard.Stage) {
		return true, nil
	}
	if s.check.exchange.trying {
		return limit > 0, nil
	}
	id, err := s.check.host.storedID(c.Context, s.guard)
	if err != nil {
		return false, err
	}
	// The digest keeps guards out of each other's counters, and tenants' names out of the store.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %d %s", id, window, key))
	return s.check.take(c.Context, count{s.guard, fmt.Sprintf("%x", digest[:16]), rand.Text(), limit, window})
}

func (c *check) take(ctx context.Context, n count) (bool, error) {
	taken, err := c.host.store.Take(ctx, n.key, n.id, n.limit, n.window)
	// After an error the store may have counted all the same.
	if taken || err != nil {
		c.held.counts = append(c.held.counts, n)
		return taken, err
	}
	c.wait, err = c.host.store.Wait(ctx, n.key, n.limit, n.window)
	c.wait = max(c.wait, time.Millisecond)
	return false, err
}
