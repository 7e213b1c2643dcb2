package host_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestAFaultyModelOrItsMisuseFailsTheLoadWithoutAskingTheServer(t *testing.T) {
	server := modeltest.New(t, modeltest.Always("{}"))
	const tier, topics = `tiers = [{ model = "m" }]`, `model = "m", deny = [{ name = "a", examples = ["b"] }]`
	for _, c := range []struct{ model, guard, config, want string }{
		{`kind = "llama-guard", url = URL`, "classify", tier, ""},
		{`kind = "embedding", url = URL`, "topic", topics, ""},
		{`url = URL`, "classify", tier, `[models.m]: needs "kind"`},
		{`kind = "llamaguard", url = URL`, "classify", tier, `did you mean "llama-guard"?`},
		{`kind = "chat", url = "localhost:8080"`, "classify", tier, `beginning with http://`},
		{`kind = "chat", url = "http://me:hunter2@localhost"`, "classify", tier, `holds a user name or password`},
		{`kind = "chat", url = URL, api_key_env = "GUARDRAIL_UNSET"`, "classify", tier, `GUARDRAIL_UNSET, which is not set`},
		{`kind = "chat", url = URL, api_key_env = "sk-hunter2"`, "classify", tier, `not the key itself`},
		{`kind = "chat", url = URL, context_tokens = 10`, "classify", tier, `"context_tokens" must be at least`},
		{`kind = "classifier", url = URL`, "classify", tier, `needs "label"`},
		{`kind = "classifier", url = URL, lable = "x"`, "classify", tier, `did you mean "label"?`},
		{`kind = "embedding", url = URL`, "classify", tier, `only matches topics`},
		{`kind = "chat", url = URL`, "classify", tier, `needs a "rule"`},
		{`kind = "chat", url = URL`, "topic", topics, `needs kind = "embedding"`},
		{`kind = "moderation", url = URL`, "judge", `model = "m", rubric = "bias"`, `needs kind = "chat"`},
		{`kind = "chat", url = URL`, "judge", `model = "n", rubric = "bias"`, `unknown model "n"`},
		{`kind = "chat", url = URL`, "judge", `model = "m"`, `needs "rule" or "rubric"`},
		{`kind = "chat", url = URL`, "judge", `model = "m", rule = "x", sources = "docs"`, `JSON Pointer`},
		{`kind = "llama-guard", url = URL`, "classify", `tiers = [{ model = "m", categories = ["privcy"] }]`, `did you mean "privacy"?`},
		{`kind = "llama-guard", url = URL`, "classify", `tiers = [{ model = "m", categories = [] }]`, `nothing would be found`},
		{`kind = "llama-guard", url = URL`, "classify", `tiers = []`, `"tiers" must list`},
		{`kind = "llama-guard", url = URL`, "classify", `tiers = [{ model = "m" }, { model = "m" }]`, `could never settle`},
		{`kind = "llama-guard", url = URL`, "classify", `tiers = [{ model = "m", pass_below = 0.9, block_above = 0.1 }]`, `is above`},
		{`kind = "embedding", url = URL`, "topic", `model = "m"`, `needs a topic`},
		{`kind = "embedding", url = URL`, "topic", `model = "m", deny = [{ name = "a", examples = [] }]`, `needs examples`},
	} {
		model := strings.ReplaceAll(c.model, "URL", `"`+server.URL+`"`)
		_, err := hosttest.TryLoad(t, fmt.Sprintf("models.m = { %s }\n[[input]]\nguard = %q\nconfig = { %s }", model, c.guard, c.config), nil)
		if said := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.Contains(said, c.want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s; %s: %v", c.model, c.config, err)
		}
	}
	if len(server.Requests()) > 0 {
		t.Error("a load asked the server")
	}
}

func TestAGuardReachesOnlyTheModelsThatItIsGranted(t *testing.T) {
	// It asks the model that the text names, and blocks with the whole reply as its reason.
	wasm := testenv.Wat(t, `(module
		(import "guardrail_v1" "read" (func $read (param i32 i32 i32 i32) (result i32)))
		(import "guardrail_v1" "block" (func $block (param i32 i32)))
		(import "guardrail_model_v1" "call" (func $call (param i32 i32 i32 i32)))
		(memory (export "memory") 1)
		(data (i32.const 0) "/text/reply{}")
		(func (export "check") (result i32)
			(call $call (i32.const 64) (call $read (i32.const 0) (i32.const 5) (i32.const 64) (i32.const 64)) (i32.const 11) (i32.const 2))
			(call $block (i32.const 64) (call $read (i32.const 5) (i32.const 6) (i32.const 64) (i32.const 999)))
			(i32.const 0)))`)
	server := modeltest.New(t, modeltest.Classifier(func(string) float64 { return 0.75 }))
	t.Setenv("GUARDRAIL_TEST_KEY", "hunter2\r\n")
	h := hosttest.Load(t, fmt.Sprintf(`
		models.mine = { kind = "classifier", url = %q, label = "toxic", api_key_env = "GUARDRAIL_TEST_KEY" }
		models.other = { kind = "classifier", url = %[1]q, label = "toxic" }
		[[input]]
		guard = "asks.wasm"
		grant = ["model:mine"]`, server.URL), hosttest.Files{"asks.wasm": wasm})
	for name, want := range map[string]string{
		"mine":    `{"flagged":true,"score":0.75,"category":"toxic","start":0,"end":4,"ms":`,
		"other":   `asked for the model other without grant = ["model:other"]`,
		"hunter2": "asked for a model that the policy does not declare",
	} {
		if d := h.Check(t.Context(), hosttest.Input(name)); !strings.HasPrefix(d.Reason, want) {
			t.Errorf("%s: %s", name, d.Reason)
		}
	}
	if sent := server.Requests(); len(sent) != 1 || sent[0].Header.Get("Authorization") != "Bearer hunter2" {
		t.Errorf("%+v", sent)
	}
}

func TestWaitingForAModelHoldsNoPlaceInThePool(t *testing.T) {
	// The server answers nobody until more checks are waiting than may run at once.
	checks := max(4, 2*runtime.GOMAXPROCS(0)) + 4
	var arrived, done sync.WaitGroup
	arrived.Add(checks)
	all := make(chan struct{})
	go func() { arrived.Wait(); close(all) }()
	server := modeltest.New(t, func(gjson.Result) any {
		arrived.Done()
		select {
		case <-all:
		case <-t.Context().Done():
		}
		return modeltest.Completion("safe")
	})
	h := hosttest.Load(t, fmt.Sprintf(`
		models.m = { kind = "llama-guard", url = %q, timeout = "1m" }
		[[input]]
		guard = "classify"
		config.tiers = [{ model = "m" }]`, server.URL), nil)
	for range checks {
		done.Go(func() {
			if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Pass {
				t.Errorf("%+v", d)
			}
		})
	}
	done.Wait()
}

func TestWaitingForAModelIsNotTheGuardsTime(t *testing.T) {
	server := modeltest.New(t, func(gjson.Result) any {
		time.Sleep(1200 * time.Millisecond)
		return modeltest.Completion("safe")
	})
	h := hosttest.Load(t, fmt.Sprintf(`
		models.m = { kind = "llama-guard", url = %q }
		[[input]]
		guard = "classify"
		timeout = "1s"
		config.tiers = [{ model = "m" }]`, server.URL), nil)
	if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Pass {
		t.Errorf("%+v", d)
	}
}
