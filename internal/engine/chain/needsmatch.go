package chain

import (
	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// maxUnslotted is the largest request that is searched before its guard has a slot. Beyond it a call costs next to nothing.
const maxUnslotted = 32 << 10

// matchFirst runs a guard that has declared needs_match. Most texts hold no match, and then it is not called.
type matchFirst struct {
	optin.Runner
	patterns guest.Patterns
}

// withNeedsMatch returns the runner for a guard that has been configured.
func withNeedsMatch(runner optin.Runner, configured *guest.Result) optin.Runner {
	if string(configured.Details["needs_match"]) != "true" {
		return runner
	}
	return matchFirst{runner, configured.Compiled}
}

// Run leaves a tenant's guards, which have no sieve, to search within their quotas.
func (m matchFirst) Run(c *guest.Call) error {
	mayPass := c.Env.Sieve != nil && c.Request.Size() <= maxUnslotted && c.Request.Masks.Len() == 0
	if mayPass {
		if found, err := c.FindsAny(m.patterns); err != nil || !found {
			return err
		}
	}
	return m.Runner.Run(c)
}

// searchesSooner reports whether the request is one short message, which the memo would cost more than it could save.
func (g *guard) searchesSooner(r *view.Request) bool {
	_, needsMatch := g.runner.(matchFirst)
	if !needsMatch || r.Stage != abi.Input || len(g.Grant) > 0 {
		return false
	}
	return len(r.History.Messages) == 1 && len(r.History.Entries) == 1 && r.Size() <= maxUnslotted
}
