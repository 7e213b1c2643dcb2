package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Trail records the checks of one exchange. Like the exchange, it serves one goroutine.
type Trail struct {
	log    *Log
	policy *policy.Policy
	run    *view.Context
	// runs holds what the guards of the check under way have objected to.
	runs []chain.GuardRun
}

type trailKey struct{}

// Follow records each check that x makes under the returned context. It sets x.Decided. The host must have Observe as an observer.
func (l *Log) Follow(ctx context.Context, x *chain.Exchange) (context.Context, *Trail) {
	t := &Trail{log: l, policy: x.Settings(), run: cmp.Or(x.Run, &view.Context{})}
	x.Decided = t.decided
	x.Used = t.used
	return context.WithValue(ctx, trailKey{}, t), t
}

// Observe is the observer that tells a context's Trail of each guard's run.
func Observe(ctx context.Context, run chain.GuardRun) {
	t, ok := ctx.Value(trailKey{}).(*Trail)
	switch {
	case !ok, run.Effect == chain.EffectPass:
	case run.Background:
		// This is another goroutine, and the exchange may be over.
		t.record(run, "")
	default:
		t.runs = append(t.runs, run)
	}
}

func (t *Trail) decided(r *view.Request, d chain.Decision) {
	explained := d.Verdict == chain.Pass
	for _, run := range t.runs {
		t.record(run, d.ApprovalID)
		explained = explained || string(run.Effect) == string(d.Verdict)
	}
	t.runs = nil
	if !explained {
		// No guard gave this verdict: the request was faulty, its approval was refused, or the store failed.
		run := t.unexplained(r.Stage, d.Verdict, "")
		run.Guard = d.Guard
		t.record(run, d.ApprovalID)
	}
}

// Failed records a request that was refused without a check. The stage may be empty, and the reason must not quote the request.
func (t *Trail) Failed(stage abi.Stage, reason string) {
	t.record(t.unexplained(stage, chain.Error, reason), "")
}

// Refused records the proxy's refusal or failure, unless it is nil or a check has recorded it.
func (t *Trail) Refused(r *wire.Refusal) {
	switch {
	case r == nil, r.Decided:
	case r.Code == wire.CodeBlocked:
		t.record(t.unexplained(r.Stage, chain.Block, r.Message), "")
	default:
		t.Failed(r.Stage, r.Code)
	}
}

func (t *Trail) unexplained(stage abi.Stage, verdict chain.Verdict, reason string) chain.GuardRun {
	return chain.GuardRun{
		Stage: stage, Verdict: verdict, Effect: chain.Effect(verdict), Reason: reason,
		Tenant: t.run.Tenant, RunID: t.run.RunID, SessionID: t.run.SessionID,
	}
}

func (t *Trail) record(run chain.GuardRun, approvalID string) {
	fields := []any{
		"stage", string(run.Stage),
		"guard", run.Guard,
		"verdict", string(run.Verdict),
		"tenant", run.Tenant,
		"duration_ms", float64(run.Duration.Microseconds()) / 1000,
		"policy", t.policy.Digest,
	}
	optional := func(key, value string) {
		if value != "" {
			fields = append(fields, key, value)
		}
	}
	optional("run_id", run.RunID)
	optional("session_id", run.SessionID)
	if run.Effect == chain.EffectAsk {
		optional("approval_id", approvalID)
	}
	if len(run.Spans) > 0 {
		fields = append(fields, "findings", len(run.Spans))
	}
	optional("reason", t.reason(run))
	t.log.Event(string(run.Effect), fields...)
}

// reason trusts only built-in guards. The author of any other may have put checked text in its reason or its error.
func (t *Trail) reason(run chain.GuardRun) string {
	foreign := slices.ContainsFunc(t.policy.Guards, func(g *policy.Guard) bool {
		return g.Stage == run.Stage && g.Name == run.Guard && g.Builtin == nil
	})
	switch {
	case !foreign && run.Err != nil:
		return run.Err.Error()
	case !foreign:
		return run.Reason
	case run.Err != nil && strings.HasPrefix(run.Err.Error(), "timed out after"):
		return "timed out"
	}
	return ""
}
