// Package guardtest runs a Go guard natively, so that plain go test and a debugger work on it.
//
//	g := guardtest.New(t, Check)
//	if got := g.Input("mail kim@example.org"); !got.Blocks { ... }
//
// It answers the guard with the host's own code for paths, text and patterns, so the two cannot drift
// apart. It is for tests only: package guard, which is what a module links, needs just the standard library.
package guardtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/sdk/go/guard"
	"github.com/guardrail/guardrail/sdk/go/internal/standin"
)

// Guard is a configured guard under test.
type Guard struct {
	// Model, if set, answers the guard's calls of guard.Model. An error fails the check.
	Model func(name, requestJSON string) (replyJSON string, err error)

	t      testing.TB
	env    guest.Env
	check  guard.Func
	counts map[string][]time.Time
}

// Result is what a guard answered.
type Result struct {
	guard.Verdict
	// Err is set if the guard failed, which in a host refuses the request.
	Err error
	// Text is the text that the guard saw, and Spans are its marks on that.
	Text    string
	Spans   []abi.Span
	Details map[string]json.RawMessage
	Log     string
}

// Marked returns each span as "LABEL:text", in the order reported.
func (r Result) Marked() []string {
	var marked []string
	for _, s := range r.Spans {
		marked = append(marked, s.Label+":"+r.Text[s.Start:s.End])
	}
	return marked
}

// New returns a guard that takes no config.
func New(t testing.TB, check guard.Func) *Guard {
	return Configure(t, func(guard.Value) (guard.Func, error) { return check, nil }, "")
}

// Configure runs setup on a JSON config, and fails the test if it refuses.
func Configure(t testing.TB, setup guard.Setup, configJSON string) *Guard {
	t.Helper()
	g, err := TryConfigure(t, setup, configJSON)
	if err != nil {
		t.Fatalf("the guard refused its config: %v", err)
	}
	return g
}

// TryConfigure is Configure for a test that expects a refusal.
func TryConfigure(t testing.TB, setup guard.Setup, configJSON string) (*Guard, error) {
	g := &Guard{t: t, env: guest.Env{Config: []byte(cmp.Or(configJSON, "{}"))}, counts: map[string][]time.Time{}}
	var refusal error
	_, err := g.run(nil, func() { g.check, refusal = setup(guard.Request{}.At("/config")) })
	return g, errors.Join(err, refusal)
}

// Input checks one user message.
func (g *Guard) Input(text string) Result {
	g.t.Helper()
	return g.encoded(map[string]any{"stage": abi.Input, "messages": []any{map[string]any{"role": "user", "content": text}}})
}

// Output checks an answer: a string, or a value that encoding/json can write.
func (g *Guard) Output(output any) Result {
	g.t.Helper()
	return g.encoded(map[string]any{"stage": abi.Output, "output": output})
}

// ToolCall checks a call. The arguments are a value that encoding/json can write, or a string of JSON.
func (g *Guard) ToolCall(name string, arguments any) Result {
	g.t.Helper()
	return g.encoded(map[string]any{"stage": abi.ToolCall, "tool": map[string]any{"name": name, "arguments": arguments}})
}

func (g *Guard) encoded(request map[string]any) Result {
	g.t.Helper()
	data, err := json.Marshal(request)
	if err != nil {
		g.t.Fatal(err)
	}
	return g.Check(string(data))
}

// Check checks a whole request in the JSON form that guardrail check --requests takes.
func (g *Guard) Check(requestJSON string) Result {
	g.t.Helper()
	request, err := view.Parse([]byte(requestJSON))
	if err != nil {
		g.t.Fatalf("the test's request is faulty: %v", err)
	}
	var verdict guard.Verdict
	c, err := g.run(request, func() { verdict = g.check(guard.Request{}) })
	return Result{verdict, err, c.Text().String, c.Spans, c.Details, string(c.Log)}
}

func (g *Guard) run(request *view.Request, f func()) (c *guest.Call, err error) {
	c = &guest.Call{Env: &g.env, Request: request, Context: context.Background(), Timeout: time.Hour, Services: services{g}}
	defer func() {
		r := recover()
		if t, ok := r.(trap); ok {
			err = t.error
		} else if r != nil {
			panic(r)
		}
	}()
	c.Start()
	standin.Run(&host{call: c}, f)
	return c, nil
}
