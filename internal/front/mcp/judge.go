package mcp

import (
	"context"
	"errors"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// A refusal is a check that did not pass.
type refusal struct {
	chain.Decision
	// subject is what would have gone on.
	subject *view.Tool
}

func (r *refusal) Error() string { return r.Message }

var errWithheld = errors.New(transcript.Notice)

// A judge makes the checks of one message. It keeps the first fault, after which its methods return their input.
type judge struct {
	*session
	ctx      context.Context
	exchange *chain.Exchange
	trail    *audit.Trail
	err      error
}

func (s *session) newJudge(ctx context.Context) *judge {
	x := s.connection.Begin()
	// A notification, or a message of the server's own, has no id so far.
	ctx, trail := s.Audit.Follow(audit.WithRequest(ctx, ""), x)
	return &judge{session: s, ctx: ctx, exchange: x, trail: trail}
}

// judge runs f while no other check of the session does. The caller must end the exchange.
func (s *session) judge(ctx context.Context, f func(*judge)) (*chain.Exchange, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.newJudge(ctx)
	if s.ended {
		return j.exchange, chain.ErrClosed
	}
	f(j)
	return j.exchange, j.err
}

// decide is judge for a message that is delivered if it passes.
func (s *session) decide(ctx context.Context, f func(*judge)) error {
	x, err := s.judge(ctx, f)
	x.End(ctx, err == nil)
	return err
}

// apart runs f for one part of a message, which can be left out while the rest goes on. It spends nothing.
func (j *judge) apart(f func(*judge)) error {
	part := j.newJudge(j.ctx)
	f(part)
	part.exchange.End(j.ctx, false)
	return part.err
}

func (j *judge) fail(err error) {
	if j.err == nil {
		j.err = err
	}
}

// failedToJudge tells a guard that could not run from one that objected.
func failedToJudge(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Verdict == chain.Error
}

type checker func(context.Context, *chain.Exchange, *view.Request) (*view.Request, chain.Decision)

func (j *judge) run(check checker, r *view.Request) *view.Tool {
	if j.err != nil {
		return r.Tool
	}
	r.Context = j.connection.Run
	masked, d := check(j.ctx, j.exchange, r)
	switch {
	case d.Verdict != chain.Pass:
		if d.Verdict == chain.Error && r.History != nil && j.history.overflowed() {
			d.Reply = "This connection's calls and results are more than guardrail keeps; connect again to start a new run."
		}
		j.err = &refusal{Decision: d, subject: masked.Tool}
	case chain.Withheld(d):
		j.err = errWithheld
	default:
		return masked.Tool
	}
	return r.Tool
}

// check runs all the guards of a stage. Those that look back see the calls so far, and then the next if there is one.
func (j *judge) check(stage abi.Stage, tool view.Tool, next *call) *view.Tool {
	history, err := j.history.read(stage, next)
	j.fail(err)
	return j.run(j.connection.Check, &view.Request{Stage: stage, History: history, Tool: &tool})
}

// document checks a value of the server's as the result of a tool.
func (j *judge) document(tool view.Tool, v jsondoc.Value) jsondoc.Value {
	return j.decoded(v, func(v jsondoc.Value) jsondoc.Value {
		tool.Result = v
		return j.check(abi.ToolResult, tool, nil).Result
	})
}

// decoded passes a value through f with the base64 of its resources as text.
func (j *judge) decoded(v jsondoc.Value, f func(jsondoc.Value) jsondoc.Value) jsondoc.Value {
	blobs := blobsIn(v)
	opened := blobs.opened(v)
	masked := f(opened)
	if masked == opened {
		return v
	}
	closed, err := blobs.closed(masked)
	j.fail(err)
	return closed
}

// scan checks what stands beside a call or a result, with the guards that find things in text.
func (j *judge) scan(stage abi.Stage, name string, v jsondoc.Value) jsondoc.Value {
	return j.decoded(v, func(v jsondoc.Value) jsondoc.Value {
		r := &view.Request{Stage: stage, Tool: &view.Tool{Name: name}}
		if stage == abi.ToolCall {
			r.Tool.Arguments = v
			return j.run(j.connection.Scan, r).Arguments
		}
		r.Tool.Result = v
		return j.run(j.connection.Scan, r).Result
	})
}

// scanRest scans the members of an object other than the named ones.
func (j *judge) scanRest(stage abi.Stage, name string, object jsondoc.Value, skip ...string) jsondoc.Value {
	return rest(object, skip, func(v jsondoc.Value) jsondoc.Value { return j.scan(stage, name, v) })
}

// These members of params and results are for programs, and a mask would break them.
var (
	handles = []string{
		"cursor", "nextCursor", "requestState", "requestId", "progressToken", "taskId", "elicitationId",
		"protocolVersion", "resultType", "cacheScope",
	}
	figures = []string{"progress", "total", "isError", "ttlMs", "code", "maxTokens"}
)

func isOpaque(name string, value jsondoc.Value) bool {
	return value.Kind() < abi.Array && slices.Contains(handles, name) || value.Kind() < abi.String && slices.Contains(figures, name)
}

// rest passes the members of an object through f, apart from the skipped and the opaque ones.
func rest(object jsondoc.Value, skip []string, f func(jsondoc.Value) jsondoc.Value) jsondoc.Value {
	var read jsondoc.Object
	var kept []string
	for key, value := range object.Members() {
		name := key.Str()
		if isOpaque(name, value) || slices.Contains(skip, name) {
			kept = append(kept, name)
		} else {
			read = read.Add(name, value.JSON())
		}
	}
	if len(read) == 0 {
		return object
	}
	before := jsondoc.Assembled(read.JSON())
	after := f(before)
	if after == before {
		return object
	}
	joined := after.Without(kept...)
	for _, name := range kept {
		joined = joined.Add(name, object.Member(name).JSON())
	}
	return jsondoc.Assembled(joined.JSON())
}

// scanEnvelope scans the members of a message that JSON-RPC does not know.
func (j *judge) scanEnvelope(stage abi.Stage, name string, m message) message {
	return messageOf(j.scanRest(stage, name, m.Value, envelope...))
}

// outbound checks what a client sends, other than a tool call.
func (s *session) outbound(ctx context.Context, m message) (message, error) {
	name := m.method
	if m.isResponse() {
		name = "response"
	}
	err := s.decide(ctx, func(j *judge) {
		m = j.scanEnvelope(abi.ToolCall, name, m)
		for _, part := range []string{"params", "result", "error"} {
			m = m.with(part, j.scanRest(abi.ToolCall, name, m.Member(part)))
		}
	})
	return m, err
}
