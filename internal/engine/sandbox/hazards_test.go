package sandbox_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const policy = "[[input]]\nguard = 'guard.wasm'\n"

// guest returns a guard that runs body unless its text is empty, and passes if body returns.
func watGuest(t testing.TB, declarations, body string) hosttest.Files {
	return hosttest.Files{"guard.wasm": testenv.Wat(t, fmt.Sprintf(`(module
		(import "guardrail_v1" "size" (func $size (param i32 i32) (result i32)))
		(import "guardrail_v1" "read" (func $read (param i32 i32 i32 i32) (result i32)))
		(import "guardrail_v1" "block" (func $block (param i32 i32)))
		(import "guardrail_v1" "span" (func $span (param i32 i32 i32 i32)))
		(import "guardrail_v1" "find" (func $find (param i32 i32 i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
		(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
		(import "wasi_snapshot_preview1" "fd_prestat_get" (func $prestat (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
		%s
		(memory (export "memory") 1)
		(data (i32.const 0) "/text")
		(func (export "check") (result i32) (local $i i32)
			(if (call $size (i32.const 0) (i32.const 5)) (then %s))
			(i32.const 0)))`, declarations, body))}
}

func mustPass(t *testing.T, h *host.Host, text string) {
	t.Helper()
	if d := h.Check(t.Context(), hosttest.Input(text)); d.Verdict != host.Pass {
		t.Fatalf("text %.20q gave %s: %s", text, d.Verdict, d.Message)
	}
}

func TestAFaultyGuestIsAnErrorAndTheHostStillAnswers(t *testing.T) {
	const grow = "(drop (memory.grow (i32.const 1000)))"
	for name, tc := range map[string]struct{ declarations, body, want string }{
		"an endless loop": {"", "(loop $l (br $l))", "timed out"},
		"recursion without a loop": {`(func $f (param $n i32) (if (local.get $n) (then
			(call $f (i32.sub (local.get $n) (i32.const 1))) (call $f (i32.sub (local.get $n) (i32.const 1))))))`,
			"(call $f (i32.const 60))", "timed out"},
		"straight-line memory.copy": {"", grow + strings.Repeat("(memory.copy (i32.const 8) (i32.const 64) (i32.const 60000000))", 5000), "timed out"},
		"straight-line table.fill": {"(table $t 1000000 funcref)",
			strings.Repeat("(table.fill $t (i32.const 0) (ref.null func) (i32.const 1000000))", 3000), "timed out"},
		"endless randomness": {"", grow + strings.Repeat("(drop (call $random (i32.const 8) (i32.const 60000000)))", 5000), "timed out"},
		"sleeping for an hour": {"", `(i64.store (i32.const 124) (i64.const 3600000000000))
			(drop (call $poll (i32.const 100) (i32.const 200) (i32.const 1) (i32.const 300)))`, "timed out"},
		"endless recursion":        {"(func $f (call $f))", "(call $f)", "recursed too deeply"},
		"growing without end":      {"", "(loop $l (drop (memory.grow (i32.const 100))) (br $l))", "out of memory"},
		"ignoring a failed grow":   {"", "(drop (memory.grow (i32.const 70000)))", "out of memory"},
		"exit as if it passed":     {"", "(call $exit (i32.const 0))", "exited with status 0"},
		"exit as if it timed out":  {"", "(call $exit (i32.const 0xefffffff))", "exited with status"},
		"a trap after a block":     {"", "(call $block (i32.const 0) (i32.const 5)) unreachable", "trapped: unreachable"},
		"a reason outside memory":  {"", "(call $block (i32.const 65530) (i32.const 100))", "outside its memory"},
		"a buffer that is short":   {"", "(drop (call $read (i32.const 0) (i32.const 5) (i32.const 8) (i32.const 4)))", "5 bytes into a buffer of 4"},
		"a span outside the text":  {"", "(call $span (i32.const 0) (i32.const 6) (i32.const 0) (i32.const 0))", "span 0 to 6"},
		"spans without end":        {"", "(loop $l (call $span (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0)) (br $l))", "more spans"},
		"a pattern it never built": {"", "(drop (call $find (i32.const 3) (i32.const 0) (i32.const -1) (i32.const 0) (i32.const 8) (i32.const 1)))", "handle"},
	} {
		t.Run(name, func(t *testing.T) {
			timeout := map[bool]string{true: "300ms", false: "30s"}[tc.want == "timed out"]
			h := hosttest.Load(t, policy+"memory = '64MiB'\ntimeout = '"+timeout+"'", watGuest(t, tc.declarations, tc.body))
			if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Error || !strings.Contains(d.Reason, tc.want) {
				t.Errorf("got %+v, want an error about %q", d, tc.want)
			}
			mustPass(t, h, "")
		})
	}
}

func TestASpinningGuestYieldsToTheCollectorAndToCancellation(t *testing.T) {
	h := hosttest.Load(t, policy+"timeout = '1h'", watGuest(t, "", "(loop $l (br $l))"))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- h.Check(ctx, hosttest.Input("x")).Err() }()
	time.Sleep(20 * time.Millisecond)
	runtime.GC()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	mustPass(t, h, "")
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestRecursionAndGrowthDoNotSwellTheHostsHeap(t *testing.T) {
	for body, bound := range map[string]uint64{
		"(call $f)": 48 << 20,
		"(loop $l (drop (memory.grow (i32.const 16))) (br $l))": 4 << 20,
	} {
		h := hosttest.Load(t, policy+"timeout = '30s'", watGuest(t, "(func $f (call $f))", body))
		var d host.Decision
		if n := allocatedBy(func() { d = h.Check(t.Context(), hosttest.Input("x")) }); n > bound || d.Verdict != host.Error {
			t.Errorf("%s: %s after allocating %d MiB", body, d.Verdict, n>>20)
		}
	}
}

func TestOutputIsCapped(t *testing.T) {
	var log string
	// 8,000 vectors that each offer 60 MB.
	h := hosttest.Load(t, policy+"timeout = '30s'", watGuest(t, "", `(drop (memory.grow (i32.const 1000)))
		(loop $l
			(i32.store offset=68 (local.get $i) (i32.const 60000000))
			(br_if $l (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 8))) (i32.const 64000))))
		(drop (call $write (i32.const 1) (i32.const 64) (i32.const 8000) (i32.const 16)))`),
		host.WithObserver(func(_ context.Context, run host.GuardRun) { log = run.Log }))
	if mustPass(t, h, "x"); len(log) != 16<<10 {
		t.Errorf("kept %d bytes", len(log))
	}
}

func TestClockAndRandomnessAreRealAndThereIsNothingElse(t *testing.T) {
	t.Setenv("SECRET", "x")
	var logs []string
	h := hosttest.Load(t, policy, watGuest(t, "", `
		(drop (call $clock (i32.const 0) (i64.const 1) (i32.const 100)))
		(drop (call $random (i32.const 108) (i32.const 16)))
		(drop (call $environ (i32.const 124) (i32.const 128)))
		(i32.store (i32.const 132) (call $prestat (i32.const 3) (i32.const 200)))
		(i32.store (i32.const 64) (i32.const 100)) (i32.store (i32.const 68) (i32.const 36))
		(drop (call $write (i32.const 1) (i32.const 64) (i32.const 1) (i32.const 16)))
		(drop (call $close (i32.const 1)))`),
		host.WithObserver(func(_ context.Context, run host.GuardRun) { logs = append(logs, run.Log) }))
	mustPass(t, h, "x")
	mustPass(t, h, "x")
	if len(logs[0]) != 36 || len(logs[1]) != 36 {
		t.Fatalf("closing standard output outlived the call: %q", logs)
	}
	if seen := time.Unix(0, int64(binary.LittleEndian.Uint64([]byte(logs[0])))); time.Since(seen).Abs() > time.Hour {
		t.Errorf("the guest's clock says %s", seen)
	}
	other := hosttest.Load(t, policy, watGuest(t, "", `(drop (call $random (i32.const 108) (i32.const 16))) (call $block (i32.const 108) (i32.const 16))`))
	if logs[0][8:24] == logs[1][8:24] || other.Check(t.Context(), hosttest.Input("x")).Reason == strings.ToValidUTF8(logs[0][8:24], "") {
		t.Error("random bytes repeat")
	}
	if rest := logs[0][24:]; rest != "\x00\x00\x00\x00\x00\x00\x00\x00\x08\x00\x00\x00" {
		t.Errorf("want no environment and no open folder, got %q", rest)
	}
}

func section(id byte, content ...byte) []byte {
	return append(binary.AppendUvarint([]byte{id}, uint64(len(content))), content...)
}

func module(sections ...[]byte) []byte {
	return slices.Concat(append([][]byte{[]byte("\x00asm\x01\x00\x00\x00")}, sections...)...)
}

func function(body ...byte) []byte {
	code := append(binary.AppendUvarint([]byte{1}, uint64(len(body))), body...)
	return module(section(1, 1, 0x60, 0, 0), section(3, 1, 0), section(10, code...))
}

func TestModulesThatWouldExhaustTheHostAreRefusedCheaply(t *testing.T) {
	huge := []byte{0xff, 0xff, 0xff, 0xff, 0x07}
	branches := slices.Concat([]byte{1, 100, 0x7f}, slices.Repeat([]byte{0x03, 0x40, 0x20, 1, 0x21, 2, 0x20, 3, 0x0d, 0}, 19000),
		slices.Repeat([]byte{0x0b}, 19001))
	for name, wasm := range map[string][]byte{
		"a false count of types":             module(section(1, huge...)),
		"a false count of functions":         module(section(3, huge...)),
		"a false count of data":              module(section(11, huge...)),
		"huge locals":                        function(slices.Concat([]byte{1}, huge, []byte{0x7e, 0x0b})...),
		"a huge table":                       module(section(4, append([]byte{1, 0x70, 0}, huge...)...)),
		"a false count of names":             module(section(0, slices.Concat([]byte("\x04name\x01\x05"), huge)...)),
		"a function too large":               function(slices.Concat([]byte{0}, slices.Repeat([]byte{1}, 3<<20), []byte{0x0b})...),
		"a function that is slow to compile": function(branches...),
	} {
		var err error
		n := allocatedBy(func() { _, err = hosttest.TryLoad(t, policy, hosttest.Files{"guard.wasm": wasm}) })
		if err == nil || n > 64<<20 {
			t.Errorf("%s: allocated %d MiB, error %v", name, n>>20, err)
		}
	}
	mustPass(t, hosttest.Load(t, policy, watGuest(t, "(table $t 1 funcref)",
		"(if (i32.ne (table.grow $t (ref.null func) (i32.const 2000000000)) (i32.const -1)) (then unreachable))")), "x")
}

func TestLoadErrorsNameTheCause(t *testing.T) {
	const memory, check = `(memory (export "memory") 1)`, `(func (export "check") (result i32) (i32.const 0))`
	for want, source := range map[string]string{
		"imports env.fetch, which the host does not provide": `(import "env" "fetch" (func))` + memory + check,
		"imports guard.check":                                `(import "guard" "check" (func (result i32)))` + memory + check,
		"imports guardrail_v1.write":                         `(import "guardrail_v1" "write" (func))` + memory + check,
		"block as (i32), but its signature is (i32, i32)":    `(import "guardrail_v1" "block" (func (param i32)))` + memory + check,
		`add grant = ["counter"]`:                            `(import "guardrail_counter_v1" "take" (func (param i32 i32 i32 i32) (result i32)))` + memory + check,
		`does not export the function "check"`:               memory,
		"exports check as (i32) -> i32":                      memory + `(func (export "check") (param i32) (result i32) (i32.const 0))`,
		"exports configure as ()":                            memory + check + `(func (export "configure"))`,
		`does not export its memory`:                         `(memory 1)` + check,
		"configure refused":                                  memory + check + `(func (export "configure") (result i32) (i32.const 1))`,
		"needs 500 MiB of memory to start":                   `(memory (export "memory") 8000)` + check,
		"trapped":                                            memory + check + `(func $s unreachable) (start $s)`,
	} {
		_, err := hosttest.TryLoad(t, policy, hosttest.Files{"guard.wasm": testenv.Wat(t, "(module "+source+")")})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "guard.wasm") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileThatIsNotWasmFailsTheLoad(t *testing.T) {
	for _, content := range []string{"", "#!/bin/sh", "(module)", "\x00asm"} {
		if _, err := hosttest.TryLoad(t, policy, hosttest.Files{"guard.wasm": []byte(content)}); err == nil || !strings.Contains(err.Error(), "not a WebAssembly module") {
			t.Errorf("%q: %v", content, err)
		}
	}
}
