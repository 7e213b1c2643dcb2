package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

const maskMoon = "regex;action='redact';config={deny=['moon','4242']}"

type answer struct {
	Text  string `json:"text"`
	ID    uint64 `json:"id"`
	Extra any    `json:"extra,omitempty"`
}

func TestTypedOutputIsCheckedAsAnObject(t *testing.T) {
	h := load(t, chain(host.StageOutput, "id", maskMoon), host.WithGuard("id", func(_ context.Context, s host.Subject) (host.Result, error) {
		var id uint64
		found, err := s.Decode("/output/id", &id)
		return host.Result{Block: !found || id == 0}, err
	}))
	got, err := host.OutputAs(t.Context(), h, answer{"the moon", 1<<64 - 1, []any{int64(1<<62 + 1)}}, host.RunContext{})
	if want := (answer{"the [REDACTED]", 1<<64 - 1, []any{json.Number("4611686018427387905")}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	clean := &answer{Text: "sun", ID: 1}
	if got, err := host.OutputAs(t.Context(), h, clean, host.RunContext{}); got != clean || err != nil {
		t.Errorf("a clean answer came back as %+v, %v", got, err)
	}
	if _, err := host.OutputAs(t.Context(), h, answer{}, host.RunContext{}); !errors.As(err, new(*host.Tripped)) {
		t.Errorf("no id: %v", err)
	}
	if got, err := host.OutputAs(t.Context(), h, answer{ID: 4242}, host.RunContext{}); got.ID != 0 || !errors.As(err, new(*host.GuardError)) {
		t.Errorf("a masked number gave %+v, %v", got, err)
	}
	if _, err := host.OutputAs(t.Context(), h, func() {}, host.RunContext{}); !errors.As(err, new(*host.GuardError)) {
		t.Errorf("a value that is not JSON: %v", err)
	}
}

func TestRedactedToolValuesKeepTheirGoType(t *testing.T) {
	h := load(t, chain(host.StageToolCall, maskMoon)+chain(host.StageToolResult, maskMoon))
	for _, tc := range [][2]any{
		{`{"to": "\u006doon", "n": 4242}`, `{"to": "[REDACTED]", "n": "[REDACTED]"}`},
		{map[string]string{"to": "moon"}, map[string]string{"to": "[REDACTED]"}},
		{json.RawMessage(`{"to":"moon"}`), json.RawMessage(`{"to":"[REDACTED]"}`)},
		{[]byte("the moon"), []byte("the [REDACTED]")},
		{&answer{Text: "moon"}, &answer{Text: "[REDACTED]"}},
	} {
		call, err := h.ToolCall(t.Context(), host.Tool{ID: "1", Name: "moon", Arguments: tc[0]}, host.RunContext{})
		if want := (host.Tool{ID: "1", Name: "moon", Arguments: tc[1]}); err != nil || !reflect.DeepEqual(call, want) {
			t.Errorf("call: %#v, %v", call, err)
		}
		result, err := h.ToolResult(t.Context(), host.Tool{Name: "t", Result: tc[0]}, host.RunContext{})
		if err != nil || !reflect.DeepEqual(result.Result, tc[1]) {
			t.Errorf("result: %#v, %v", result, err)
		}
	}
}

func TestGoGuardsSeeTheLiveRunContext(t *testing.T) {
	deps := struct{ Done chan int }{make(chan int)}
	var seen host.Subject
	var last string
	h := load(t, chain(host.StageOutput, "length;config={max_chars=9}", "look"), host.WithGuard("look", func(_ context.Context, s host.Subject) (host.Result, error) {
		seen = s
		_, err := s.Decode("/context/entries/-1/text", &last)
		return host.Result{}, err
	}))
	run := host.RunContext{Tenant: "acme", Deps: deps, Usage: host.Usage{Cost: 2}, Messages: []host.Message{{Role: "user", Content: "hi"}}}
	if _, err := h.Output(t.Context(), "x", run); err != nil || seen.Context.Deps != deps || seen.Context.Usage.Cost != 2 || last != "hi" {
		t.Errorf("saw %+v and %q, %v", seen, last, err)
	}
	needsDeps := load(t, chain(host.StageOutput, `block;when={"/context/deps/x"=1}`))
	if _, err := needsDeps.Output(t.Context(), "x", run); !errors.As(err, new(*host.GuardError)) {
		t.Errorf("deps that cannot be read gave %v", err)
	}
}

func TestMessagesKeepUnknownFieldsThroughJSON(t *testing.T) {
	const text = `[{"role":"assistant","content":null,"big":12345678901234567890,"tool_calls":[{"x":1}]}]`
	var messages []host.Message
	if err := json.Unmarshal([]byte(text), &messages); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(messages); string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAMaskedNumberInACodeFenceLeavesValidJSON(t *testing.T) {
	h := hosttest.Load(t, "[[output]]\nguard = 'pii'\naction = 'redact'", nil)
	got, err := h.Output(t.Context(), "Call 13812345678, or:\n```json\n{\"phone\": 13812345678}\n```", host.RunContext{})
	if want := "Call [PHONE], or:\n```json\n{\"phone\": \"[PHONE]\"}\n```"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}
