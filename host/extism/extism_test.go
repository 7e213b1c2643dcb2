package extism_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/extism"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const policy = "[[input]]\nguard = 'plugin.wasm'\nengine = 'extism'\n"

// plugin wraps the body of check. Its $answer sends the given text, which also lies at address 0.
func plugin(t *testing.T, text, body, extra string) hosttest.Files {
	var data strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&data, `\%02x`, b)
	}
	return hosttest.Files{"plugin.wasm": testenv.Wat(t, fmt.Sprintf(`(module
		(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "free" (func $free (param i64)))
		(import "extism:host/env" "store_u8" (func $store (param i64 i32)))
		(import "extism:host/env" "store_u64" (func $store64 (param i64 i64)))
		(import "extism:host/env" "load_u8" (func $load (param i64) (result i32)))
		(import "extism:host/env" "input_length" (func $input_length (result i64)))
		(import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
		(import "extism:host/env" "error_set" (func $error_set (param i64)))
		(import "extism:host/env" "var_get" (func $var_get (param i64) (result i64)))
		(import "extism:host/env" "var_set" (func $var_set (param i64 i64)))
		(import "extism:host/env" "http_request" (func $http (param i64 i64) (result i64)))
		(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
		(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
		%s
		(memory (export "memory") 1)
		(data (i32.const 0) "%s")
		(func $text (result i64) (local $block i64) (local $i i32)
			(local.set $block (call $alloc (i64.const %d)))
			(loop $copy (if (i32.lt_u (local.get $i) (i32.const %[3]d)) (then
				(call $store (i64.add (local.get $block) (i64.extend_i32_u (local.get $i))) (i32.load8_u (local.get $i)))
				(local.set $i (i32.add (local.get $i) (i32.const 1)))
				(br $copy))))
			(local.get $block))
		(func $answer (call $output_set (call $text) (i64.const %[3]d)))
		(func (export "check") (result i32) (local $p i64) %s (i32.const 0)))`, extra, &data, len(text), body))}
}

func TestAnswers(t *testing.T) {
	for answer, want := range map[string]host.Verdict{
		`false`: host.Pass, `null`: host.Pass, `""`: host.Pass, `{"blocked": false}`: host.Pass,
		`{"blocked": false, "reason": "fine", "score": 1}`: host.Pass,
		`true`: host.Block, `"no"`: host.Block, `"false"`: host.Block, `{"blocked": true}`: host.Block,
		`{"blocked": true, "needs_approval": true}`:  host.Block,
		`{"spans": [{"start": 0, "end": 1}]}`:        host.Block,
		`{"needs_approval": true, "reason": "look"}`: host.Ask,
		``: host.Error, `0`: host.Error, `[]`: host.Error, `ok`: host.Error, `{}`: host.Error, `{"block": true}`: host.Error,
		`{"blocked": "no"}`: host.Error, `{"blocked": true, "blocked": false}`: host.Error,
		`{"blocked": true, "spans": [{"start": 0, "end": 99}]}`: host.Error,
	} {
		h := hosttest.Load(t, policy, plugin(t, answer, "(call $answer)", ""))
		if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != want {
			t.Errorf("answer %s gave %+v, want %s", answer, d, want)
		}
	}
}

func TestAPluginThatSaysPassButMisbehavesIsAnError(t *testing.T) {
	for name, tc := range map[string]struct{ body, want string }{
		"a non-zero status":  {"(return (i32.const 1))", "status 1"},
		"exit with zero":     {"(call $exit (i32.const 0))", "exited"},
		"a reported error":   {"(call $error_set (call $text))", "reported an error"},
		"a trap":             {"unreachable", "trapped"},
		"an endless loop":    {"(loop $l (br $l))", "timed out"},
		"endless host calls": {"(loop $l (call $free (call $alloc (i64.const 9))) (br $l))", "timed out"},
		"growing its memory": {"(drop (memory.grow (i32.const 200)))", "out of memory"},
		"growing the kernel": {"(drop (call $alloc (i64.const 9000000)))", "out of memory"},
		"an HTTP request":    {"(drop (call $http (call $text) (i64.const 0)))", "no network"},
		"overwriting the kernel's list of blocks": {
			"(call $store64 (i64.sub (call $alloc (i64.const 8)) (i64.const 12)) (i64.const -12))", "wrote outside",
		},
		"writing to a freed block": {
			"(call $free (local.tee $p (call $alloc (i64.const 8)))) (call $store (local.get $p) (i32.const 1))", "wrote outside",
		},
	} {
		t.Run(name, func(t *testing.T) {
			timeout := map[bool]string{true: "100ms", false: "20s"}[tc.want == "timed out"]
			h := hosttest.Load(t, policy+"memory = '4MiB'\ntimeout = '"+timeout+"'", plugin(t, "false", "(call $answer)"+tc.body, ""))
			for range 2 {
				if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Error || !strings.Contains(d.Reason, tc.want) {
					t.Fatalf("got %+v, want an error about %q", d, tc.want)
				}
			}
		})
	}
}

func TestInputTooBigForThePluginIsAnErrorNotAnEmptyInput(t *testing.T) {
	h := hosttest.Load(t, policy+"memory = '2MiB'", plugin(t, "false", "(call $answer)", ""))
	if d := h.Check(t.Context(), hosttest.Input(strings.Repeat("x", 3<<20))); !strings.Contains(d.Reason, "out of memory") {
		t.Errorf("a large input gave %s %s", d.Verdict, d.Reason)
	}
	if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Pass {
		t.Errorf("a small input afterwards gave %+v", d)
	}
}

func TestNoCallSeesAnothersMemoryVariablesOrInput(t *testing.T) {
	h := hosttest.Load(t, policy, plugin(t, "false", `
		(if (i32.load (i32.const 900)) (then unreachable))
		(i32.store (i32.const 900) (i32.const 1))
		(if (i64.ne (call $var_get (call $text)) (i64.const 0)) (then unreachable))
		(call $var_set (call $text) (call $text))
		(if (i32.and (i64.lt_u (call $input_length) (i64.const 1000)) (i32.ne (call $load (i64.const 5000)) (i32.const 0))) (then unreachable))
		(call $answer)`, ""))
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			if d := h.Check(t.Context(), hosttest.Input(strings.Repeat("x", i%2*9000))); d.Verdict != host.Pass {
				t.Errorf("call %d: %s", i, d.Message)
			}
		})
	}
	wg.Wait()
}

func TestGuestOutputGoesToItsLogWhateverTheEnvironmentSays(t *testing.T) {
	t.Setenv("EXTISM_ENABLE_WASI_OUTPUT", "1")
	var log string
	h := hosttest.Load(t, policy, plugin(t, "false", `
		(i64.store (i32.const 100) (i64.const 0x500000000))
		(drop (call $write (i32.const 1) (i32.const 100) (i32.const 1) (i32.const 200)))
		(call $answer)`, ""), host.WithObserver(func(_ context.Context, run host.GuardRun) { log = run.Log }))
	if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Pass || log != "false" {
		t.Errorf("decision %+v, log %q", d, log)
	}
}

func TestLoadErrors(t *testing.T) {
	for name, tc := range map[string]struct{ keys, extra, want string }{
		"another instance as an import": {"", `(import "main_1" "check" (func (result i32)))`, "main_1.check"},
		"a host function":               {"", `(import "extism:host/user" "fetch" (func))`, "extism:host/user.fetch"},
		"a start function that traps":   {"", `(func $s unreachable) (start $s)`, "trapped"},
		"reuse":                         {"reuse = true", "", `"reuse"`},
	} {
		_, err := hosttest.TryLoad(t, policy+tc.keys, plugin(t, "", "", tc.extra))
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
	_, err := hosttest.TryLoad(t, "[[input]]\nguard = 'plugin.wasm'", plugin(t, "", "", ""))
	if err == nil || !strings.Contains(err.Error(), `engine = "extism"`) {
		t.Errorf("without the engine: %v", err)
	}
}

func TestAnEndlessStartFunctionIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	files := fstest.MapFS{
		"p.toml":      {Data: []byte(policy)},
		"plugin.wasm": {Data: plugin(t, "", "", `(func $s (loop $l (br $l))) (start $s)`)["plugin.wasm"]},
	}
	if _, err := host.LoadFS(ctx, files, "p.toml"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestRustPDK(t *testing.T) {
	files := hosttest.Files{"plugin.wasm": testenv.ExtismRustPlugin(t)}
	h := hosttest.Load(t, policy+"config = { word = '月亮' }", files)
	for range 2 {
		_, err := h.Input(t.Context(), []host.Message{{Role: "user", Content: "看月亮"}}, host.RunContext{Tenant: "acme"})
		if err == nil || err.Error() != `input guardrail: a listed word, for tenant "acme"` {
			t.Errorf("got %v", err)
		}
	}
	if d := h.Check(t.Context(), hosttest.Input(strings.Repeat("sun ", 1<<16))); d.Verdict != host.Pass {
		t.Errorf("clean text: %s", d.Message)
	}
	h = hosttest.Load(t, policy+"action = 'redact'", files)
	if got, err := h.Input(t.Context(), []host.Message{{Role: "user", Content: "🎉 moon!"}}, host.RunContext{}); err != nil || got[0].Content != "🎉 [WORD]!" {
		t.Errorf("redaction gave %v, %v", got, err)
	}
}

func TestAssemblyScriptPDK(t *testing.T) {
	modules := os.Getenv("GUARDRAIL_NODE_MODULES")
	if _, err := os.Stat(filepath.Join(modules, "@extism", "as-pdk")); err != nil {
		testenv.Missing(t, "@extism/as-pdk in $GUARDRAIL_NODE_MODULES; see .ci/toolchains")
	}
	out := filepath.Join(t.TempDir(), "plugin.wasm")
	cmd := exec.Command(testenv.Need(t, "asc"), "testdata/assemblyscript/plugin.ts", "--path", modules, "--use", "abort=", "-O", "-o", out)
	h := hosttest.Load(t, policy+"config = { word = 'moon' }", hosttest.Files{"plugin.wasm": testenv.Built(t, cmd, out)})
	for text, want := range map[string]string{"the moon": "a listed word", "the sun": ""} {
		if d := h.Check(t.Context(), hosttest.Input(text)); d.Reason != want {
			t.Errorf("%s: got %+v", text, d)
		}
	}
}

func TestWhatTheHostHoldsCountsAgainstThePlugIn(t *testing.T) {
	const poll = `(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))`
	manyValues := `{"blocked": false, "padding": [` + strings.Repeat("[],", 20_000) + `0]}`
	for name, tc := range map[string]struct{ answer, body, extra, want string }{
		"references":    {"false", "(loop $l (drop (ref.func $f)) (br $l))", "(func $f) (elem declare func $f)", "out of memory"},
		"a table":       {"false", "(drop (table.grow $t (ref.null func) (i32.const 1000000)))", "(table $t 0 funcref)", "out of memory"},
		"both memories": {"false", "(drop (memory.grow (i32.const 60))) (drop (call $alloc (i64.const 3000000)))", "", "out of memory"},
		"its answer":    {manyValues, "(drop (memory.grow (i32.const 60)))", "", "out of memory"},
		"events":        {"false", "(drop (call $poll (i32.const 8) (i32.const 8) (i32.const 1200) (i32.const 8)))", poll, "more than 1024 events"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Load(t, policy+"memory = '4MiB'\ntimeout = '30s'", plugin(t, tc.answer, tc.body+"(call $answer)", tc.extra))
			if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Error || !strings.Contains(d.Reason, tc.want) {
				t.Errorf("got %+v", d)
			}
		})
	}
}

// wazero makes room for every descriptor up to the new number.
func TestAPlugInCannotRenumberAFile(t *testing.T) {
	const renumber = `(import "wasi_snapshot_preview1" "fd_renumber" (func $renumber (param i32 i32) (result i32)))`
	h := hosttest.Load(t, policy, plugin(t, "false",
		"(if (i32.eqz (call $renumber (i32.const 1) (i32.const 1000000))) (then unreachable)) (call $answer)", renumber))
	if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Pass {
		t.Errorf("got %+v", d)
	}
}
