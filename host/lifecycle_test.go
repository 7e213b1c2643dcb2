package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
)

// script runs lifecycles whose guards block "bad", and records each step.
type script struct {
	*host.Host
	steps []string
}

func newScript(t *testing.T) *script {
	s := &script{}
	s.Host = load(t, chain(host.StageInput, "bad")+chain(host.StageOutput, "bad", maskMoon), host.WithGuard("bad", func(_ context.Context, subject host.Subject) (host.Result, error) {
		s.steps = append(s.steps, string(subject.Stage))
		return host.Result{Block: strings.Contains(subject.Text(), "bad") || subject.Context.Usage.Cost > 1}, nil
	}))
	return s
}

func (s *script) run(question, reply string) host.Run[answer] {
	s.steps = nil
	return host.Run[answer]{
		Messages: []host.Message{{Role: "user", Content: question}},
		Context:  host.RunContext{RunID: "r1", Tenant: "a"},
		Model: func(_ context.Context, turn *host.Turn) (answer, error) {
			s.steps = append(s.steps, "model")
			turn.Emit("thinking")
			if reply == "dear" {
				turn.Context.Usage.Cost = 2
			}
			return answer{Text: reply}, nil
		},
	}
}

func (s *script) expect(t *testing.T, run host.Run[answer], steps, text string) {
	t.Helper()
	got, err := run.Do(t.Context(), s.Host)
	if strings.Join(s.steps, " ") != steps || got.Text != text || errors.As(err, new(*host.Tripped)) != (text == "") {
		t.Errorf("got %+v, %v after %q; want %q after %q", got, err, s.steps, text, steps)
	}
}

func TestLifecycleRunsEachStepOnceAndStopsAtABlock(t *testing.T) {
	s := newScript(t)
	s.expect(t, s.run("hi", "the moon"), "input model output", "the [REDACTED]")
	s.expect(t, s.run("bad", "fine"), "input", "")
	s.expect(t, s.run("hi", "bad"), "input model output", "")
	s.expect(t, s.run("hi", "dear"), "input model output", "")
}

func TestOnlyACompletedRunIsReplayed(t *testing.T) {
	s, checkpoints := newScript(t), host.MemoryCheckpoints(8)
	run := func(tenant, question, reply string) host.Run[answer] {
		r := s.run(question, reply)
		r.Checkpoints, r.Context.Tenant = checkpoints, tenant
		return r
	}
	s.expect(t, run("a", "hi", "bad"), "input model output", "")
	s.expect(t, run("a", "hi", "bad"), "input model output", "")
	s.expect(t, run("a", "hi", "moon"), "input model output", "[REDACTED]")
	s.expect(t, run("a", "hi", "other"), "", "[REDACTED]")
	s.expect(t, run("b", "hi", "other"), "input model output", "other")
	s.expect(t, run("a", "bad", "other"), "input", "")

	nameless := run("a", "hi", "x")
	nameless.Context.RunID = ""
	if _, err := nameless.Do(t.Context(), s.Host); err == nil {
		t.Error("runs without an id would share a checkpoint")
	}
}

func TestEventsEndWithTheResultOrTheBlock(t *testing.T) {
	s := newScript(t)
	for reply, want := range map[string]string{"fine": "started progress completed", "bad": "started progress failed"} {
		var types []string
		var last host.Event[answer]
		for last = range s.run("hi", reply).Events(t.Context(), s.Host) {
			types = append(types, string(last.Type))
		}
		blocked := errors.As(last.Err, new(*host.Tripped))
		if strings.Join(types, " ") != want || blocked != (reply == "bad") || (last.Result.Text == "") != blocked {
			t.Errorf("%s: %q, ending with %+v", reply, types, last)
		}
	}
	for range s.run("hi", "fine").Events(t.Context(), s.Host) {
		break
	}
	if len(s.steps) > 0 {
		t.Errorf("an abandoned run went on to %q", s.steps)
	}
}
