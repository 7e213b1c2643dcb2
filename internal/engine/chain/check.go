package chain

import (
	"context"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A check is one request on its way through a chain.
type check struct {
	host     *Policies
	loaded   *loaded
	exchange *Exchange
	// original is the request as it came, and doc as the guards so far have masked it.
	original, doc *view.Request

	// withheld is true once a message or a result has been replaced.
	withheld bool
	asks     []asked
	// shown, if set, is doc before a tenant masked what the baseline has asked a person about.
	shown *view.Request
	held  holdings
	// wait is how long until the counter that last refused has room.
	wait  time.Duration
	later []backgroundJob

	// These belong to the guard that is running. They lie here to spare each guard two allocations.
	call     guest.Call
	services services
}

func (x *Exchange) newCheck(r *view.Request) *check {
	return &check{host: x.host, loaded: x.loaded, exchange: x, original: r, doc: r}
}

// chain runs the guards in order. The first to block or fail ends it; one that asks does not.
func (c *check) chain(ctx context.Context) Decision {
	stage := c.doc.Stage
	for _, g := range c.loaded.chains[stage] {
		applies, err := g.applies(c.original)
		switch {
		case err != nil:
			return Failed(stage, g.Name, err)
		case !applies, c.exchange.learning && !g.Mask.HasID(), c.exchange.OnlyMasks && g.Action != policy.Redact:
			continue
		case c.exchange.scanning && !g.finds():
			continue
		case c.exchange.trying && (g.Background || g.Action == policy.Log):
			continue
		case g.Background:
			c.later = append(c.later, backgroundJob{guard: g, doc: c.doc})
			continue
		}
		switch run := c.run(ctx, g); run.Effect {
		case EffectBlock:
			d := blocked(g, run.Reason, run.Details)
			d.RetryAfter = c.wait
			return d
		case EffectError:
			return Failed(stage, g.Name, run.Err)
		case EffectAsk:
			c.asks = append(c.asks, asked{g, run.Reason, run.Details})
		default:
		}
	}
	if err := ctx.Err(); err != nil {
		return Failed(stage, "", err)
	}
	if len(c.asks) > 0 && !c.exchange.learning && !c.exchange.trying {
		return c.approval(ctx)
	}
	return c.passed()
}

// applies reports whether the guard has anything to say of a request.
func (g *guard) applies(r *view.Request) (bool, error) {
	switch {
	case r.Again && (g.Background || g.Action == policy.Log):
		return false, nil
	case r.Seen && r.Stage == abi.Output && g.Action != policy.Redact:
		return false, nil
	case r.Field == transcript.OtherField && !g.judgesOtherText():
		return false, nil
	}
	return g.Applies(r)
}

// judgesOtherText is true for a guard that masks, or is known to object only to what it finds. Any other might
// demand something of an error message or a citation's title, or have a model read it.
func (g *guard) judgesOtherText() bool {
	isRule := g.Builtin != nil && len(g.Grant) == 0
	return g.Action == policy.Redact || g.reach > 0 || isRule
}

func (c *check) passed() Decision {
	return Decision{Verdict: Pass, Redacted: c.doc != c.original, Stage: c.doc.Stage, masked: c.doc, withheld: c.withheld}
}

func blocked(g *guard, reason string, details details) Decision {
	return Decision{Verdict: Block, Guard: g.Name, Reason: reason, Reply: g.Reply, Details: details, Stage: g.Stage}.worded()
}
