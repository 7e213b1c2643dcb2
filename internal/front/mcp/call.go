package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A call is one use of a tool. Under the current revision it can span several requests, and is counted once.
type call struct {
	id, name string
	// given is the arguments as the client sent them, and checked as the server gets them.
	given, checked jsondoc.Value
	tool           tool
	admitted       bool
	// state is the server's own requestState, and response its answer while that waits for a person.
	state    jsondoc.Value
	response message

	// approval is what the client has been asked about. dismissed is true if it gave no answer.
	approval  string
	dismissed bool
	parkedAt  time.Time
}

func (c *call) view() view.Tool { return view.Tool{ID: c.id, Name: c.name, Arguments: c.checked} }

func (s *session) callTool(ctx context.Context, m message, via route) []byte {
	c, m, err := s.openCall(ctx, m, via)
	if err != nil {
		return toolError(m, s.explain(err))
	}
	response, err := s.proceed(ctx, c, m, via)
	if q, ok := errors.AsType[*question](err); ok {
		return s.parkForAnswer(c, m, q)
	}
	if err == nil {
		return response.JSON()
	}
	text := s.explain(err)
	if c.admitted {
		s.mu.Lock()
		s.history.end(c, jsondoc.String(text), true)
		s.mu.Unlock()
	}
	return toolError(m, text)
}

// openCall returns a new call, or the one that the request goes on with.
func (s *session) openCall(ctx context.Context, m message, via route) (*call, message, error) {
	c := &call{name: m.params.Member("name").Str(), given: m.params.Member("arguments")}
	if c.name == "" || c.given.IsSet() && c.given.Kind() != abi.Object {
		return nil, m, errors.New(`a tool call needs a "name", and its "arguments" must be an object`)
	}
	if isOurs(m.params.Member("requestState")) {
		return s.resume(ctx, c, m)
	}
	var err error
	if c.tool, err = s.findTool(ctx, m, c.name, via); err != nil {
		return nil, m, err
	}
	return c, m, c.tool.refused
}

func (s *session) proceed(ctx context.Context, c *call, m message, via route) (response message, err error) {
	if !c.response.IsSet() {
		if c.response, err = s.dispatch(ctx, c, m, via); err != nil {
			return response, err
		}
	}
	err = s.asking(ctx, c, m, via, func() error {
		return s.decide(ctx, func(j *judge) { response = j.toolAnswer(c, c.response) })
	})
	return response.withID(m.id), err
}

// withID is for an answer that has waited, and now goes to a later request.
func (m message) withID(id jsondoc.Value) message {
	if !m.IsSet() || keyOf(m.id) == keyOf(id) {
		return m
	}
	return m.with("id", id)
}

// dispatch checks a call and takes it to the server. What it has counted stands unless the server surely never got it.
func (s *session) dispatch(ctx context.Context, c *call, m message, via route) (message, error) {
	var x *chain.Exchange
	var checked message
	err := s.asking(ctx, c, m, via, func() (err error) {
		x, err = s.judge(ctx, func(j *judge) { checked = j.toolCall(c, m) })
		if err != nil {
			x.End(ctx, false)
		}
		return err
	})
	if err != nil {
		return message{}, err
	}
	via.header = withArguments(via.header, c.tool.definition, checked)
	response, err := s.forward(ctx, checked, via)
	x.End(ctx, !errors.As(err, new(notSent)))
	return response, err
}

// toolCall returns the request as the server may have it.
func (j *judge) toolCall(c *call, m message) message {
	m = j.scanEnvelope(abi.ToolCall, c.name, m)
	skip := []string{"arguments"}
	if c.tool.definition.IsSet() {
		// Any other name is the model's own text.
		skip = append(skip, "name")
	}
	params := j.scanRest(abi.ToolCall, c.name, m.params, skip...)
	if params.Member("name").Str() != c.name {
		j.fail(errors.New("the tool's name holds a mask, or needs one"))
	}
	if !c.admitted {
		j.admit(c)
	}
	if c.checked != c.given {
		params = set(params, "arguments", c.checked.JSON())
	}
	return m.with("params", params)
}

func (j *judge) admit(c *call) {
	c.id, c.checked = j.history.nextID(), c.given
	if j.Policy.Has(abi.Trajectory) {
		j.check(abi.Trajectory, c.view(), c)
	}
	c.checked = j.check(abi.ToolCall, c.view(), c).Arguments
	if j.err == nil {
		c.admitted = true
		j.history.begin(c)
	}
}
