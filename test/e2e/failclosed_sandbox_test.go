package e2e_test

// sandboxFailures are guards that would pass, after making the host hold more than their memory.
func sandboxFailures() map[string]failure {
	const entry = "guard = 'g.wasm'\ntimeout = '20s'\nmemory = '1MiB'"
	times := func(n, body string) string {
		return `(loop $l ` + body + ` (br_if $l (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const ` + n + `))))`
	}
	const declarations = `(memory (export "memory") 16) (table $t 0 funcref) (func $f) (elem declare func $f)`
	check := func(body string) failure {
		return failure{entry: entry, wat: `
			(import "guardrail_v1" "compile" (func $compile (param i32 i32 i32) (result i32)))
			(import "guardrail_v1" "find" (func $find (param i32 i32 i32 i32 i32 i32) (result i32)))
			(import "guardrail_v1" "fold" (func $fold (param i32 i32 i32 i32) (result i32)))
			(import "guardrail_v1" "span" (func $span (param i32 i32 i32 i32)))
			(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
			` + declarations + `
			(func (export "check") (result i32) (local $i i32)
				(memory.fill (i32.const 0) (i32.const 97) (i32.const 1000000)) ` + body + ` (i32.const 0))`}
	}
	plugin := func(body string) failure {
		// It answers with the JSON string "", which passes.
		return failure{entry: entry + "\nengine = 'extism'", wat: `
			(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
			(import "extism:host/env" "store_u64" (func $store (param i64 i64)))
			(import "extism:host/env" "output_set" (func $output (param i64 i64)))
			` + declarations + `
			(func (export "check") (result i32) (local $i i32) (local $p i64) ` + body + `
				(call $store (local.tee $p (call $alloc (i64.const 8))) (i64.const 0x2222))
				(call $output (local.get $p) (i64.const 2)) (i32.const 0))`}
	}
	const (
		growTable  = "(drop (table.grow $t (ref.null func) (i32.const 1000000)))"
		newPattern = "(drop (call $compile (i32.const 0) (i32.add (local.get $i) (i32.const 500)) (i32.const 1)))"
		poll       = `(memory.fill (i32.const 0) (i32.const 0) (i32.const 1000000))
			(drop (call $poll (i32.const 0) (i32.const 500000) (i32.const 10000) (i32.const 0)))`
		wordList = `(memory.fill (i32.const 1) (i32.const 10) (i32.const 999999))
			(drop (call $compile (i32.const 0) (i32.const 1000000) (i32.const 2)))`
		lateMatch = `(drop (call $find (call $compile (i32.const 0) (i32.const 1) (i32.const 1))
			(i32.const 0) (i32.const 500000) (i32.const 499999) (i32.const 0) (i32.const 1)))`
	)
	references := times("1000000", "(drop (ref.func $f))")
	slowFold := check(times("1000000", "(drop (call $fold (i32.const 0) (i32.const 1000000) (i32.const 0) (i32.const 0)))"))
	slowFold.entry = "guard = 'g.wasm'\ntimeout = '100ms'"
	return map[string]failure{
		"too many references":       check(references),
		"too large a table":         check(growTable),
		"too many events to poll":   check(poll),
		"too many patterns":         check(times("1000", newPattern)),
		"too large a word list":     check(wordList),
		"too many matches":          check(lateMatch),
		"too many spans":            check(times("60000", "(call $span (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0))")),
		"folding past the deadline": slowFold,
		"a plug-in's references":    plugin(references),
		"a plug-in's table":         plugin(growTable),
	}
}
