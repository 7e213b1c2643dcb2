package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// conform holds one build of the probe to every case.
func conform(t *testing.T, wasm []byte) {
	conformWith(t, wasm, func(config []byte) []byte { return config })
}

// conformWith is conform for a module that takes each case's config in another form.
func conformWith(t *testing.T, wasm []byte, configFor func([]byte) []byte) {
	module, err := sandbox.Compile(t.Context(), sandbox.SourceOf(wasm), testenv.CacheDir())
	if err != nil {
		t.Fatal(err)
	}
	defer module.Close()
	for _, c := range cases(t) {
		c.Config = configFor([]byte(c.config()))
		t.Run(c.Name, func(t *testing.T) { runCase(t, module, c, sandbox.Limits{Memory: 256 << 20}, 2) })
	}
	t.Run("a reused instance frees what its calls allocate", func(t *testing.T) {
		c := testCase{
			Config:  configFor([]byte(defaultConfig)),
			Request: []byte(`{"stage": "output", "output": "` + strings.Repeat("1", 1<<20) + `", "context": {"deps": {"op": "digits"}}}`),
			Want:    answer{Verdict: "pass", Log: []string{"1048576 1048576"}},
		}
		runCase(t, module, c, sandbox.Limits{Memory: 32 << 20, Reuse: true}, 64)
	})
}

func runCase(t *testing.T, module *sandbox.Module, c testCase, limits sandbox.Limits, times int) {
	env := &guest.Env{Config: []byte(c.config())}
	configure := &guest.Call{Env: env, Context: t.Context(), Timeout: time.Hour}
	pool, err := module.NewPool(configure, limits)
	if err != nil {
		c.failed(t, "refused", err)
		return
	}
	defer pool.Close()
	if declared := string(configure.Details["per_entry"]) == "true"; declared != c.Want.PerEntry {
		t.Errorf("configure attached %s", configure.Details)
	}
	request, err := view.Parse([]byte(c.request()))
	if err != nil {
		t.Fatalf("the probe loaded, and the case has no valid request: %v", err)
	}
	timeout := cmp.Or(time.Duration(c.TimeoutMS)*time.Millisecond, time.Hour)
	for range times {
		r := &guest.Call{Env: env, Request: request, Context: t.Context(), Timeout: timeout, Services: services{}}
		if err := pool.Run(r); err != nil {
			c.failed(t, "error", err)
		} else {
			c.answered(t, report{r.Blocked, r.Asked, r.Reason, string(r.Log), r.Spans, r.Details})
		}
	}
}

// services holds one check's counters.
type services map[string]int

func (s services) Take(_ *guest.Call, key string, limit int, window time.Duration) (bool, error) {
	if key != "键" || window != 30*24*time.Hour {
		return false, fmt.Errorf("counted %q over %s", key, window)
	}
	s[key]++
	return s[key] <= limit, nil
}

func (services) Model(_ *guest.Call, name string, request []byte) ([]byte, error) {
	reply, err := echo(name, string(request))
	return []byte(reply), err
}
