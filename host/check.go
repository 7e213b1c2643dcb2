package host

import (
	"context"

	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/guest"
)

// Check runs the guards of the request's stage. Cancelling ctx stops them, with an Error.
func (h *Host) Check(ctx context.Context, req Request) Decision {
	doc, err := req.parse()
	if err != nil {
		return failed(req.Stage, "", err)
	}
	return h.check(ctx, doc, &req.Context)
}

// CheckJSON is Check for a request in the JSON form that the CLI and the server take.
// A pass refers to data, so keep that unchanged while the decision is in use.
func (h *Host) CheckJSON(ctx context.Context, data []byte) Decision {
	doc, err := document.Parse(data)
	if err != nil {
		return Refuse(err)
	}
	return h.check(ctx, doc, nil)
}

// A check is one request on its way through a chain.
type check struct {
	host   *Host
	loaded *loaded
	// original is the request as it came, and doc as the guards so far have masked it.
	original, doc *document.Request
	// live is the caller's own RunContext. A JSON request has none.
	live *RunContext

	asks   []asked
	counts []count
	later  []backgroundJob

	// These belong to the guard that is running. They lie here to spare each guard two allocations.
	call     guest.Call
	services services
}

func (h *Host) check(ctx context.Context, doc *document.Request, live *RunContext) Decision {
	p, err := h.Pin()
	if err != nil {
		return failed(doc.Stage, "", err)
	}
	defer p.Release()
	return p.check(ctx, doc, live)
}

func (p Pinned) check(ctx context.Context, doc *document.Request, live *RunContext) Decision {
	c := &check{host: p.host, loaded: p.loaded, original: doc, doc: doc, live: live}
	d := c.chain(ctx)
	if d.Verdict == Pass {
		c.startBackground(ctx)
	} else {
		c.releaseCounts(ctx)
	}
	return d
}

// chain runs the guards in order. The first to block or fail ends it; one that asks does not.
func (c *check) chain(ctx context.Context) Decision {
	stage := c.doc.Stage
	for _, g := range c.loaded.chains[stage] {
		applies, err := g.Applies(c.original)
		switch {
		case err != nil:
			return failed(stage, g.Name, err)
		case !applies:
			continue
		case g.Background:
			c.later = append(c.later, backgroundJob{guard: g, doc: c.doc})
			continue
		}
		switch run := c.run(ctx, g); run.Effect {
		case EffectBlock:
			return blocked(g, run.Reason, run.Details)
		case EffectError:
			return failed(stage, g.Name, run.Err)
		case EffectAsk:
			c.asks = append(c.asks, asked{g, run.Reason, run.Details})
		default:
		}
	}
	if err := ctx.Err(); err != nil {
		return failed(stage, "", err)
	}
	if len(c.asks) > 0 {
		return c.approval(ctx)
	}
	return c.passed()
}

func (c *check) passed() Decision {
	d := Decision{Verdict: Pass, Redacted: c.doc != c.original, stage: c.doc.Stage}
	switch subject := c.doc.Subject().JSON(); d.stage {
	case StageOutput:
		d.Output = subject
	case StageToolCall, StageToolResult:
		d.Tool = subject
	default:
		d.Messages = subject
	}
	return d
}

func blocked(g *guard, reason string, details details) Decision {
	return Decision{Verdict: Block, Guard: g.Name, Reason: reason, Reply: g.Reply, Details: details, stage: g.Stage}.worded()
}
