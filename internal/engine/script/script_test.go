package script

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

var starlark = sync.OnceValues(func() (*sandbox.Module, error) {
	return sandbox.Compile(context.Background(), sandbox.SourceOf(guards.Starlark), testenv.CacheDir())
})

type started struct {
	*runner
	env *guest.Env
}

func start(t testing.TB, source string) started {
	t.Helper()
	module, err := starlark()
	if err != nil {
		t.Fatal(err)
	}
	script := &policy.Script{Language: policy.Starlark, File: new("g.star"), Source: &source, Config: []byte("{}")}
	configure := &guest.Call{Env: &guest.Env{}, Context: t.Context(), Timeout: time.Hour}
	r, err := Start(configure, module, script, sandbox.Limits{Memory: 64 << 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return started{r.(*runner), configure.Env}
}

// answer returns the reason or the error.
func (s started) answer(ctx context.Context, output string) string {
	request, err := view.Parse(fmt.Appendf(nil, `{"stage": "output", "output": %q}`, output))
	c := &guest.Call{Env: s.env, Request: request, Context: ctx, Timeout: time.Hour}
	if err == nil {
		err = s.Run(c)
	}
	if err != nil {
		return err.Error()
	}
	return c.Reason
}

func (s started) isReady() bool { return s.count(0) != nil }

// amongACrowd starts a script while the most that may be are ready.
func amongACrowd(t testing.TB, sources ...string) (all []started) {
	module, _ := starlark()
	interpreterOf(module).ready.Add(crowd)
	t.Cleanup(func() { interpreterOf(module).ready.Add(-crowd) })
	for _, source := range sources {
		all = append(all, start(t, source))
	}
	return all
}

const counting = "seen = []\ndef check(output):\n  seen.append(output)\n  return 'NAME ' + ','.join(seen)"

func TestAnIdleScriptRestsAndItsNextChecksWakeIt(t *testing.T) {
	s := start(t, counting)
	s.answer(t.Context(), "a")
	s.restIfIdle()
	if s.pool == nil {
		t.Fatal("it rested right after a check")
	}
	s.restIfIdle()
	if s.pool != nil || s.interpreter.ready.Load() != 0 {
		t.Fatal("it is still ready")
	}
	var checks sync.WaitGroup
	for range 8 {
		checks.Go(func() {
			if got := s.answer(t.Context(), "b"); got != "NAME b" {
				t.Errorf("got %q", got)
			}
			s.restIfIdle()
		})
	}
	checks.Wait()
	if ready := s.interpreter.ready.Load(); ready > 1 {
		t.Errorf("it woke %d times over", ready)
	}
}

func TestScriptsThatShareABlankLeaveNothingInIt(t *testing.T) {
	all := amongACrowd(t, strings.Replace(counting, "NAME", "first", 1), strings.Replace(counting, "NAME", "second", 1),
		"def check(output):\n  return {}[output]")
	for _, output := range []string{"kim", "lee"} {
		for i, want := range []string{"first " + output, "second " + output, "g.star:2: key … not in dict"} {
			if got := all[i].answer(t.Context(), output); got != want || all[i].isReady() {
				t.Errorf("got %q, want %q; ready: %v", got, want, all[i].isReady())
			}
		}
	}
}

func TestAScriptWhoseTopLevelMattersNeverVisits(t *testing.T) {
	const check = "\ndef check(output):\n  return 'done'"
	for _, top := range []string{
		"p = regex('a')", "print('loading')", "x = at('/output')", "detail('light', True)",
		"x = [i for i in range(5000)]", "#" + strings.Repeat("x", 5000),
	} {
		s := amongACrowd(t, top+check)[0]
		if s.isReady() {
			t.Errorf("%.30s: it did not start out resting", top)
		}
		if got := s.answer(t.Context(), "x"); got != "done" || !s.isReady() {
			t.Errorf("%.30s: got %q; ready: %v", top, got, s.isReady())
		}
	}
}

func TestAVisitorThatHangsHoldsUpNoOther(t *testing.T) {
	all := amongACrowd(t, "def check():\n  while True:\n    pass", counting)
	ctx, cancel := context.WithCancel(t.Context())
	var hanging sync.WaitGroup
	for range callsAtOnce() + 1 {
		hanging.Go(func() { all[0].answer(ctx, "x") })
	}
	for len(all[0].visiting) < callsAtOnce() {
		time.Sleep(time.Millisecond)
	}
	if got := all[1].answer(t.Context(), "a"); got != "NAME a" {
		t.Errorf("got %q", got)
	}
	cancel()
	hanging.Wait()
}

func BenchmarkCheck(b *testing.B) {
	const source = "def check(output):\n  return len(output) > 10"
	measure := func(b *testing.B, s started) {
		for b.Loop() {
			s.answer(b.Context(), "short")
		}
	}
	b.Run("ready", func(b *testing.B) { measure(b, start(b, source)) })
	b.Run("visiting", func(b *testing.B) { measure(b, amongACrowd(b, source)[0]) })
}
