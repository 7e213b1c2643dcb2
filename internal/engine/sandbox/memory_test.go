package sandbox_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/quota"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

const (
	smallPolicy = policy + "memory = '8MiB'\ntimeout = '60s'\n"

	patternImports = `
		(import "guardrail_v1" "compile" (func $compile (param i32 i32 i32) (result i32)))
		(import "guardrail_v1" "fold" (func $fold (param i32 i32 i32 i32) (result i32)))
		(data (i32.const 16) "a{900}")`
	references = "(func $f) (elem declare func $f)"

	// letters leaves 4,000,000 of "a" at 65536, and ligatures as many bytes of ㌃, which folding makes three times longer.
	letters   = "(drop (memory.grow (i32.const 64))) (memory.fill (i32.const 65536) (i32.const 97) (i32.const 4000000))"
	ligatures = letters + `(loop $l (i32.store offset=65536 (local.get $i) (i32.const 0x838ce3))
		(br_if $l (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 3))) (i32.const 3999999))))`
	// newPattern compiles a{900} and a number of digits that depends on $i.
	newPattern = `(memory.fill (i32.const 22) (i32.const 49) (i32.const 2000))
		(drop (call $compile (i32.const 16) (i32.add (local.get $i) (i32.const 6)) (i32.const 1)))`
)

func times(n int, body string) string {
	return fmt.Sprintf("(loop $l %s (br_if $l (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const %d))))", body, n)
}

func TestWhatTheHostHoldsCountsAgainstTheGuard(t *testing.T) {
	const findA = "(drop (call $find (call $compile (i32.const 16) (i32.const 1) (i32.const 0)) %s (i32.const 100) (i32.const 1)))"
	for name, tc := range map[string]struct{ declarations, body string }{
		"references": {references, times(30_000_000, "(drop (ref.func $f))")},
		"a table":    {"(table $t 0 funcref)", times(1000, "(drop (table.grow $t (ref.null func) (i32.const 1000)))")},
		"patterns":   {patternImports, times(1000, newPattern)},
		"a word list": {patternImports, letters + `(memory.fill (i32.const 65537) (i32.const 10) (i32.const 3999999))
			(drop (call $compile (i32.const 65536) (i32.const 4000000) (i32.const 2)))`},
		"matches in the request":  {patternImports, fmt.Sprintf(findA, "(i32.const 0) (i32.const -1) (i32.const 2000000)")},
		"matches in its own text": {patternImports, letters + fmt.Sprintf(findA, "(i32.const 65536) (i32.const 4000000) (i32.const 3000000)")},
		"its own text, folded":    {patternImports, ligatures + fmt.Sprintf(findA, "(i32.const 65536) (i32.const 3000000) (i32.const 0)")},
		"spans":                   {"", times(2_000_000, "(call $span (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0))")},
		"a path":                  {"", "(drop (memory.grow (i32.const 120))) (drop (call $size (i32.const 0) (i32.const 7000000)))"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Load(t, smallPolicy, watGuest(t, tc.declarations, tc.body))
			request := hosttest.Input(strings.Repeat("a", 2<<20))
			var d host.Decision
			n := allocatedBy(func() { d = h.Check(t.Context(), request) })
			if d.Verdict != host.Error || !strings.Contains(d.Reason, "ran out of memory; its limit is 8.0 MiB") {
				t.Errorf("got %s: %s", d.Verdict, d.Message)
			}
			// This counts the garbage too: go-re2 makes some 40 bytes of it for each match.
			if n > 96<<20 {
				t.Errorf("allocated %d MiB", n>>20)
			}
			mustPass(t, h, "")
		})
	}
}

func TestTablesCountFromTheStart(t *testing.T) {
	_, err := hosttest.TryLoad(t, smallPolicy, watGuest(t, "(table 1000000 funcref)", ""))
	if err == nil || !strings.Contains(err.Error(), "its tables and globals need 15 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestFoldHoldsNoMoreThanFitsTheBuffer(t *testing.T) {
	h := hosttest.Load(t, smallPolicy, watGuest(t, patternImports, ligatures+`
		(if (i32.ne (call $fold (i32.const 65536) (i32.const 3000000) (i32.const 100) (i32.const 1000)) (i32.const 9000000))
			(then unreachable))`))
	if n := allocatedBy(func() { mustPass(t, h, "x") }); n > 4<<20 {
		t.Errorf("allocated %d MiB", n>>20)
	}
}

func TestWhatOneCallHeldIsNotHeldAgainstTheNext(t *testing.T) {
	const lengthAsI = "(local.set $i (call $size (i32.const 0) (i32.const 5)))"
	// Each makes the host hold about a third of what it may.
	for name, tc := range map[string]struct{ declarations, body string }{
		"references":    {references, times(15_000, "(drop (ref.func $f))")},
		"spans":         {"", times(10_000, "(call $span (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0))")},
		"a new pattern": {patternImports, lengthAsI + newPattern},
	} {
		for _, reuse := range []string{"", "reuse = true"} {
			t.Run(name+" "+reuse, func(t *testing.T) {
				h := hosttest.Load(t, policy+"memory = '1MiB'\ntimeout = '60s'\n"+reuse, watGuest(t, tc.declarations, tc.body))
				for i := range 10 {
					mustPass(t, h, strings.Repeat("x", i+1))
				}
			})
		}
	}
}

// With ample caches these patterns would take more than RE2's whole heap.
func TestOneGuardsPatternsLeaveRoomForAnothers(t *testing.T) {
	configure := `(func (export "configure") (result i32) (local $i i32) ` + times(1000, newPattern) + ` (i32.const 0))`
	_, err := hosttest.TryLoad(t, policy, watGuest(t, patternImports+configure, ""))
	if err == nil || !strings.Contains(err.Error(), "ran out of memory; its limit is 256 MiB") {
		t.Errorf("got %v", err)
	}
	mustPass(t, hosttest.Load(t, "[[input]]\nguard = 'regex'\nconfig.deny = ['later[0-9]+']", nil), "x")
}

func TestGuardsCanShareAQuotaAndGiveItAllBack(t *testing.T) {
	const room = 3 << 20
	errShared := errors.New("the shared quota is used up")
	shared := quota.New(nil, room, errShared)
	configure := `(func (export "configure") (result i32) (drop (memory.grow (i32.const 31))) (i32.const 0))`
	module, err := sandbox.Compile(t.Context(), sandbox.SourceOf(watGuest(t, configure, "")["guard.wasm"]), "")
	if err != nil {
		t.Fatal(err)
	}
	defer module.Close()
	start := func() (*sandbox.Pool, error) {
		c := &guest.Call{Env: &guest.Env{}, Context: t.Context(), Timeout: time.Minute}
		return module.NewPool(c, sandbox.Limits{Memory: 8 << 20, Quotas: sandbox.Quotas{Memory: shared}})
	}
	first, err := start()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := start(); !errors.Is(err, errShared) {
		t.Errorf("a second guard of 2 MiB: %v", err)
	}
	first.Close()
	if left := shared.Left(math.MaxInt64); left != room {
		t.Errorf("%d bytes were not given back", room-left)
	}
}
