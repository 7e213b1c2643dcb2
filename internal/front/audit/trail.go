package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Trail records the checks of one exchange. Like the exchange, it serves one goroutine.
type Trail struct {
	// RequestID is in each of the trail's lines. It may be changed before the first check.
	RequestID string

	log    *Log
	policy *policy.Policy
	run    *view.Context
	// runs holds what the guards of the check under way have objected to.
	runs []chain.GuardRun

	// answered has the asks that a person had answered, by their approvals' ids.
	answered map[string]*Record

	// last is the newest check, and spent the time that the guards of all have taken.
	last  *view.Request
	spent time.Duration
	// objected is true once there is a line, other than a background guard's.
	objected bool
	// These are true once a guard has found something in the name of a tool, and of the model. Background guards read them too.
	toolIsText, modelIsText atomic.Bool
}

type trailKey struct{}

// Follow records each check that x makes under the returned context. It sets x.Decided. The host must have Observe as an observer.
// The lines have the id that [WithRequest] gave to ctx.
func (l *Log) Follow(ctx context.Context, x *chain.Exchange) (context.Context, *Trail) {
	t := &Trail{RequestID: requestOf(ctx), log: l, policy: x.Settings(), run: cmp.Or(x.Run, &view.Context{})}
	x.Decided = t.decided
	x.Used = t.used
	return context.WithValue(ctx, trailKey{}, t), t
}

// Observe is the observer that tells a context's Trail of each guard's run.
func Observe(ctx context.Context, run chain.GuardRun) {
	t, ok := ctx.Value(trailKey{}).(*Trail)
	if !ok {
		return
	}
	if !run.Background {
		t.spent += run.Duration
	}
	if run.Effect == chain.EffectPass {
		return
	}
	r := chain.RequestOf(run)
	tool, model := t.names(r)
	if foundIn(run, tool) {
		t.toolIsText.Store(true)
	}
	if foundIn(run, model) {
		t.modelIsText.Store(true)
	}
	if run.Background {
		// This is another goroutine, and the exchange may be over.
		t.write(r, run, chain.Answer{})
	} else {
		t.runs = append(t.runs, run)
	}
}

func (t *Trail) decided(r *view.Request, d chain.Decision) {
	t.last = r
	answer, explained := chain.AnswerOf(d), d.Verdict == chain.Pass
	for _, run := range t.runs {
		if run.Effect == chain.EffectAsk && answer.ApprovalID != "" {
			// Nobody is asked again. The line of the approval's use or refusal stands for this run.
			t.noteAnswered(answer.ApprovalID, run)
			continue
		}
		t.record(run, chain.Answer{ApprovalID: askedUnder(run, d)})
		explained = explained || string(run.Effect) == string(d.Verdict)
	}
	t.runs = nil
	if explained {
		return
	}
	// No guard gave this verdict: the request was faulty, its approval waits or was refused, or the store failed.
	run := t.unexplained(r.Stage, d.Verdict, "")
	run.Guard = d.Guard
	answer.ApprovalID = cmp.Or(answer.ApprovalID, d.ApprovalID)
	if answer.ApprovalID != "" {
		run.Reason = d.Reason
	}
	t.record(run, answer)
}

func askedUnder(run chain.GuardRun, d chain.Decision) (approvalID string) {
	if run.Effect != chain.EffectAsk {
		return ""
	}
	return d.ApprovalID
}

// Failed records a request that was refused without a check. The stage may be empty, and the reason must not quote the request.
func (t *Trail) Failed(stage abi.Stage, reason string) {
	t.last = nil
	t.record(t.unexplained(stage, chain.Error, reason), chain.Answer{})
}

// Refused records the proxy's refusal or failure, unless it is nil or a check has recorded it.
func (t *Trail) Refused(r *wire.Refusal) {
	switch {
	case r == nil, r.Decided:
	case r.Code == wire.CodeBlocked:
		t.last = nil
		t.record(t.unexplained(r.Stage, chain.Block, r.Message), chain.Answer{})
	default:
		t.Failed(r.Stage, r.Code)
	}
}

// End tells the log's Heard of an exchange whose checks all passed. That has no line.
func (t *Trail) End() {
	if t.objected || t.last == nil || t.log.Heard == nil {
		return
	}
	run := t.unexplained(t.last.Stage, chain.Pass, "")
	run.Duration = t.spent
	t.log.Heard(t.describe(t.last, run))
}

func (t *Trail) unexplained(stage abi.Stage, verdict chain.Verdict, reason string) chain.GuardRun {
	return chain.GuardRun{
		Stage: stage, Verdict: verdict, Effect: chain.Effect(verdict), Reason: reason,
		Tenant: t.run.Tenant, RunID: t.run.RunID, SessionID: t.run.SessionID,
	}
}

func (t *Trail) record(run chain.GuardRun, answer chain.Answer) {
	t.objected = true
	t.write(t.last, run, answer)
}

// write makes the line for a run on a request, which may be nil.
func (t *Trail) write(r *view.Request, run chain.GuardRun, answer chain.Answer) {
	record := t.describe(r, run)
	record.Reason = bounded(t.reason(run))
	record.ApprovalID = answer.ApprovalID
	if t.log.Heard != nil {
		t.log.Heard(record)
	}

	fields := []any{
		"stage", string(run.Stage),
		"guard", run.Guard,
		"verdict", verdict(run),
		"tenant", run.Tenant,
		"duration_ms", record.DurationMS,
		"policy", t.policy.Digest,
	}
	fields = withRequest(fields, record, run.RunID, run.SessionID)
	fields = withOptional(fields, "approval_id", record.ApprovalID)
	fields = withOptional(fields, "reviewer", answer.Reviewer)
	if record.Findings > 0 {
		fields = append(fields, "findings", record.Findings)
	}
	fields = withOptional(fields, "reason", record.Reason)
	t.Event(string(run.Effect), fields...)
}

// withRequest adds what every line of a request says of it, where that is known.
func withRequest(fields []any, record *Record, runID, sessionID string) []any {
	fields = withOptional(fields, "tool", record.Tool)
	fields = withOptional(fields, "model", record.Model)
	fields = withOptional(fields, "run_id", runID)
	return withOptional(fields, "session_id", sessionID)
}

func withOptional(fields []any, key, value string) []any {
	if value == "" {
		return fields
	}
	return append(fields, key, value)
}

// Event is Log.Event with the request's id.
func (t *Trail) Event(name string, fields ...any) {
	t.log.Event(name, append([]any{"request_id", t.RequestID}, fields...)...)
}

func (t *Trail) describe(r *view.Request, run chain.GuardRun) *Record {
	tool, model := t.names(r)
	return &Record{
		Time: time.Now(), RequestID: t.RequestID, Effect: run.Effect, Tenant: run.Tenant, Stage: run.Stage, Guard: run.Guard,
		Tool: tool, Model: model, Findings: len(run.Spans), DurationMS: milliseconds(run.Duration),
	}
}

// names returns those of the tool and the model of a request, which may be nil.
func (t *Trail) names(r *view.Request) (tool, model string) {
	run := t.run
	if r != nil {
		run = r.Context
	}
	if r != nil && r.Tool != nil && !t.toolIsText.Load() {
		tool = AsName(r.Tool.Name)
	}
	if !t.modelIsText.Load() {
		model = AsName(run.Model.Str())
	}
	return tool, model
}

// verdict is the guard's own, unless the policy took its finding out or put it to a person.
func verdict(run chain.GuardRun) string {
	switch run.Effect {
	case chain.EffectRedact, chain.EffectWithhold, chain.EffectAsk:
		return string(run.Effect)
	default:
		return string(run.Verdict)
	}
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
