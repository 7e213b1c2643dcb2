package meter

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

const (
	typeI64 = 0x7e

	opI32Eqz   = 0x45
	opI32LtS   = 0x48
	opI32Load  = 0x28
	opI32Store = 0x36
	opI32DivU  = 0x6e
	opI32And   = 0x71
	opI32Xor   = 0x73
)

// parts is a module under construction: the items of each section, by id.
type parts map[byte][]code

func (p parts) binary() []byte {
	out := []byte(header)
	for _, id := range []byte{1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11} {
		items, ok := p[id]
		switch {
		case !ok:
		case id == sectionStart || id == sectionDataCount:
			out = appendSized(append(out, id), []byte(items[0]))
		default:
			out = appendSized(append(out, id), []byte(vector(items...)))
		}
	}
	return out
}

func (p parts) add(id byte, items ...code) parts {
	p[id] = append(p[id], items...)
	return p
}

// function adds a function with some i32 locals.
func (p parts) function(typeIndex, locals int, body ...code) parts {
	declared := append(vector(append(number(locals), typeI32)), slices.Concat(body...)...)
	return p.add(sectionFunction, number(typeIndex)).add(sectionCode, appendSized(nil, []byte(declared.op(opEnd))))
}

func (p parts) export(name string, kind byte, index int) parts {
	return p.add(sectionExport, code(appendSized(nil, name)).with(kind, index))
}

// program has a page of memory, a table, and function 0, "run", of type 0, (i32) -> (i32).
func program(locals int, body ...code) parts {
	return parts{
		sectionType:   {funcType(1, 1)},
		sectionTable:  {{typeFuncref, 0, 8}},
		sectionMemory: {{1, 1, 2}},
	}.function(0, locals, body...).export("run", kindFunction, 0)
}

func number(n int) code            { return appendUnsigned(nil, n) }
func vector(items ...code) code    { return append(number(len(items)), slices.Concat(items...)...) }
func repeat(n int, c ...code) code { return bytes.Repeat(slices.Concat(c...), n) }
func i32(v int) code               { return code{}.i32(v) }
func with(op byte, n int) code     { return code{}.with(op, n) }
func get(local int) code           { return with(opLocalGet, local) }
func set(local int) code           { return with(opLocalSet, local) }
func i32Global() code              { return code{typeI32, 1}.i32(0).op(opEnd) }

func funcType(params, results int) code {
	ints := func(n int) code { return append(number(n), repeat(n, code{typeI32})...) }
	return slices.Concat(code{typeFunc}, ints(params), ints(results))
}

func importOf(from, name string, description ...byte) code {
	return append(appendSized(appendSized(nil, from), name), description...)
}

func block(op byte, body ...code) code {
	return slices.Concat(code{op, typeEmpty}, slices.Concat(body...), code{opEnd})
}

// countDown repeats body until the local reaches zero.
func countDown(local int, body ...code) code {
	return block(opLoop, slices.Concat(body...), get(local).i32(1).op(opI32Sub).with(opLocalTee, local).with(opBrIf, 0))
}

var errStopped = errors.New("stopped by the host")

// host counts calls to tick, and stops the guest at the stopAt-th Tick.
type host struct {
	wazero.Runtime
	ticks  [Allocating + 1]int
	stopAt int
}

func newHost(tb testing.TB, config wazero.RuntimeConfig) *host {
	tb.Helper()
	ctx := context.Background()
	h := &host{Runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	tb.Cleanup(func() { _ = h.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, h)
	tick := api.GoFunc(func(_ context.Context, stack []uint64) {
		why := api.DecodeI32(stack[0])
		if h.ticks[min(why, Allocating)]++; why == Tick && h.ticks[Tick] == h.stopAt {
			panic(errStopped)
		}
	})
	_, err := h.NewHostModuleBuilder(ImportModule).NewFunctionBuilder().
		WithGoFunction(tick, []api.ValueType{api.ValueTypeI32}, nil).Export(ImportName).Instantiate(ctx)
	if err != nil {
		tb.Fatal(err)
	}
	return h
}

// fataler is what testing.TB and rapid.T share.
type fataler interface {
	Helper()
	Fatal(args ...any)
}

func (h *host) instantiate(wasm []byte) (api.Module, error) {
	return h.InstantiateWithConfig(context.Background(), wasm, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize"))
}

func (h *host) start(t fataler, wasm []byte) api.Module {
	t.Helper()
	instance, err := h.instantiate(wasm)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

func (h *host) validate(wasm []byte) error {
	compiled, err := h.CompileModule(context.Background(), wasm)
	if err != nil {
		return err
	}
	return compiled.Close(context.Background())
}

func call(instance api.Module, name string, args ...uint64) ([]uint64, error) {
	return instance.ExportedFunction(name).Call(context.Background(), args...)
}

func mustRewrite(t fataler, wasm []byte) Module {
	t.Helper()
	m, err := Rewrite(wasm)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
