package server

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/view"
)

func newAuditLog(w io.Writer, log *slog.Logger) *slog.Logger {
	if w == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewJSONHandler(&auditWriter{Writer: w, log: log}, &slog.HandlerOptions{
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			switch {
			case len(groups) > 0:
			case a.Key == slog.LevelKey:
				return slog.Attr{}
			case a.Key == slog.MessageKey:
				a.Key = "event"
			}
			return a
		},
	}))
}

// An auditWriter says when the audit log stops taking lines, which slog would keep quiet about.
type auditWriter struct {
	io.Writer
	log     *slog.Logger
	failing atomic.Bool
}

func (w *auditWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if wasFailing := w.failing.Swap(err != nil); err != nil && !wasFailing {
		w.log.Error("the audit log cannot be written", "cause", err)
	}
	return n, err
}

func (s *Server) observe(ctx context.Context, run host.GuardRun) {
	c, ok := ctx.Value(callKey{}).(*call)
	switch {
	case !ok:
	case run.Background:
		// This is another goroutine, and the request may be over.
		if run.Effect != host.EffectPass {
			c.record(run, "")
		}
	default:
		if c.runs = append(c.runs, run); c.trace != nil {
			c.trace(run)
		}
	}
}

// decided logs the runs of a check that has ended.
func (c *call) decided(r *view.Request, d host.Decision) {
	explained := d.Verdict == host.Pass
	for _, run := range c.runs {
		if run.Effect != host.EffectPass {
			c.record(run, d.ApprovalID)
			explained = explained || string(run.Effect) == string(d.Verdict)
		}
	}
	if !explained {
		// No guard gave this verdict: the request was faulty, its approval was refused, or the store failed.
		c.record(host.GuardRun{
			Stage: r.Stage, Guard: d.Guard, Verdict: d.Verdict, Effect: host.Effect(d.Verdict),
			Tenant: r.Context.Tenant, RunID: r.Context.RunID, SessionID: r.Context.SessionID,
		}, d.ApprovalID)
	}
	clear(c.runs)
	c.runs = c.runs[:0]
}

// refused is the decision for a request that the server could not hand to the host.
func (c *call) refused(cause error) host.Decision {
	c.record(host.GuardRun{Verdict: host.Error, Effect: host.EffectError, Tenant: c.tenant()}, "")
	return chain.Refuse(cause)
}

// recordRefusal logs a refusal that no check made, such as of audio that cannot be masked or a reply that cannot be read.
func (c *call) recordRefusal(x *chain.Exchange, r *wire.Refusal) {
	if r == nil || r.Decided || r.Theirs != nil {
		return
	}
	run := host.GuardRun{
		Stage: r.Stage, Verdict: host.Error, Effect: host.EffectError, Reason: r.Code,
		Tenant: x.Run.Tenant, RunID: x.Run.RunID, SessionID: x.Run.SessionID,
	}
	if r.Code == wire.CodeBlocked {
		run.Verdict, run.Effect, run.Reason = host.Block, host.EffectBlock, r.Message
	}
	c.record(run, "")
}

func (c *call) record(run host.GuardRun, approvalID string) {
	attrs := []slog.Attr{
		slog.String("stage", string(run.Stage)), slog.String("guard", run.Guard), slog.String("verdict", string(run.Verdict)),
		slog.String("tenant", run.Tenant), slog.Float64("duration_ms", float64(run.Duration.Microseconds())/1000),
		slog.String("policy", c.Digest),
	}
	optional := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	optional("run_id", run.RunID)
	optional("session_id", run.SessionID)
	if run.Effect == host.EffectAsk {
		optional("approval_id", approvalID)
	}
	if len(run.Spans) > 0 {
		attrs = append(attrs, slog.Int("findings", len(run.Spans)))
	}
	// The author of any other guard may have put checked text in its reason or its error.
	switch ours := c.isBuiltin(run.Stage, run.Guard); {
	case run.Err != nil && ours:
		optional("reason", run.Err.Error())
	case run.Err != nil && strings.HasPrefix(run.Err.Error(), "timed out after"):
		optional("reason", "timed out")
	case ours:
		optional("reason", run.Reason)
	}
	c.server.audit.LogAttrs(context.Background(), slog.LevelInfo, string(run.Effect), attrs...)
}
