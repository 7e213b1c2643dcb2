package chain

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
)

// GuardFunc is a guard written as a plain Go function. Nothing can interrupt it, so it must return
// when ctx ends. An error, a panic or a late answer refuses the request, as a trap would.
type GuardFunc func(ctx context.Context, subject Subject) (Result, error)

// Result is a GuardFunc's answer. The zero Result passes.
type Result struct {
	Block, Ask bool
	Reason     string
	// Spans are ranges of Subject.Text, for action = "redact".
	Spans []Span
}

// Subject is a GuardFunc's view of a request. It is valid until the function returns.
type Subject struct {
	Stage abi.Stage
	// Context holds the caller's own Deps value. For a JSON request or a background guard, Deps is a json.RawMessage.
	Context RunContext

	call *guest.Call
}

// Text returns the stage's subject as plain text.
func (s Subject) Text() string { return s.call.Text().String }

// Decode reads the value at a path of abi/SPEC.md, such as "/output" or "/config", into target.
// It reports false, and leaves target alone, if there is none.
func (s Subject) Decode(path string, target any) (found bool, err error) {
	v, err := s.call.Lookup(path)
	if err != nil || v.Kind() == abi.Absent {
		return false, err
	}
	return true, json.Unmarshal(v.JSON(), target)
}

// A function is a GuardFunc as an optin.Runner, so that a chain runs it like any other guard.
type function GuardFunc

func (function) Close() {}

func (f function) Run(run *guest.Call) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("panicked: %w", r)
		default:
			// The value could quote checked text.
			err = fmt.Errorf("panicked with a value of type %T", r)
		}
	}()
	if err := run.Context.Err(); err != nil {
		return err
	}
	run.Start()
	ctx, cancel := context.WithTimeout(run.Context, run.Timeout)
	defer cancel()
	result, err := f(ctx, Subject{Stage: run.Request.Stage, Context: runContextOf(run.Request), call: run})
	if late := run.Expired(); late != nil {
		return late
	}
	if err != nil {
		return err
	}
	if result.Block {
		run.Block([]byte(result.Reason))
	}
	if result.Ask {
		run.Ask([]byte(result.Reason))
	}
	for _, span := range result.Spans {
		if err := run.Span(span.Start, span.End, []byte(span.Label)); err != nil {
			return err
		}
	}
	return nil
}
