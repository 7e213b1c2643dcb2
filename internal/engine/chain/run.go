package chain

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Span is a range of bytes in the text that a guard saw, and the kind of thing found there.
type Span = abi.Span

type details = map[string]json.RawMessage

// Effect is what the policy made of a guard's verdict.
type Effect string

// The effects. With EffectLog a finding or a failure is recorded, and the request goes on.
const (
	EffectPass     Effect = "pass"
	EffectBlock    Effect = "block"
	EffectAsk      Effect = "ask"
	EffectError    Effect = "error"
	EffectRedact   Effect = "redact"
	EffectLog      Effect = "log"
	EffectWithhold Effect = "withhold"
)

// GuardRun records one run of one guard.
type GuardRun struct {
	Stage abi.Stage
	Guard string
	// Verdict is the guard's own answer, and Effect what came of it.
	Verdict Verdict
	Effect  Effect
	Reason  string
	Err     error
	Spans   []Span
	Details map[string]json.RawMessage
	// Log is what the guard logged or printed. Its author may have put checked text in it.
	Log string

	RunID, SessionID, Tenant string
	PolicyDigest             string
	Background               bool
	Start                    time.Time
	Duration                 time.Duration

	doc   *view.Request
	scope view.Scope
}

// Text returns the text that Spans refer to. Where the guard judges each entry alone, that is only the entries that
// hold them. Call it before the observer returns.
func (r GuardRun) Text() string {
	if r.doc == nil {
		return ""
	}
	return r.doc.Text(r.scope).String
}

func (c *check) newRun(g *guard) GuardRun {
	run := c.doc.Context
	r := GuardRun{
		Stage: g.Stage, Guard: g.Name, RunID: run.RunID, SessionID: run.SessionID, Tenant: run.Tenant,
		PolicyDigest: c.loaded.policy.Digest, Background: g.Background,
	}
	// Reading the clock is a good part of a short check, and only these would see the times.
	if len(c.host.options.Observers) > 0 || g.Background {
		r.Start = time.Now()
	}
	return r
}

// run calls one guard, applies its redaction, and reports the run.
func (c *check) run(ctx context.Context, g *guard) GuardRun {
	run := c.attempt(ctx, g)
	c.exchange.watch.ran(g, run)
	// What was said of an old result was reported when it was new.
	isNews := !c.doc.Again || run.Effect == EffectBlock || run.Verdict == Error
	if isNews && !c.exchange.learning {
		c.host.report(ctx, run)
	}
	return run
}

func (c *check) newCall(ctx context.Context, g *guard, r *view.Request, s *services) guest.Call {
	return guest.Call{Env: &g.env, Request: r, Context: ctx, Timeout: g.TimeFor(c.doc.Size()), Services: s}
}

func (c *check) attempt(ctx context.Context, g *guard) GuardRun {
	run := c.newRun(g)
	run.doc, run.scope = c.doc, g.Scope
	c.services, c.wait = services{check: c, guard: g}, 0
	result := &c.call.Result
	*result = guest.Result{}
	run.Err = g.missingHistory(c.doc.History)
	if run.Err == nil {
		run.doc, run.Err = c.judge(ctx, g, &c.call)
	}
	if run.Err == nil {
		c.dismiss(g, run.doc, result)
		run.Reason, run.Spans, run.Details = result.Reason, result.Spans, result.Details
	}
	run.Verdict, run.Effect = c.outcome(ctx, g, run.doc, result, &run.Err)
	run.Log = string(result.Log)
	if !run.Start.IsZero() {
		run.Duration = time.Since(run.Start)
	}
	return run
}

func (h *Policies) report(ctx context.Context, run GuardRun) {
	for _, observe := range h.options.Observers {
		observe(ctx, run)
	}
	if run.Effect != EffectLog {
		return
	}
	what, reason := "guardrail finding", run.Reason
	if run.Err != nil {
		what, reason = "guardrail failure", run.Err.Error()
	}
	h.options.Logger.LogAttrs(ctx, slog.LevelWarn, what,
		slog.String("stage", string(run.Stage)), slog.String("guard", run.Guard), slog.String("reason", reason),
		slog.String("tenant", run.Tenant), slog.String("run_id", run.RunID), slog.Bool("background", run.Background))
	if run.Background && h.options.OnBackground != nil {
		h.options.OnBackground(ctx, run)
	}
}
