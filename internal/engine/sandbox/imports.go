package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// A hostFunction is an import. Its arguments arrive on the stack, and its result replaces the first.
type hostFunction struct {
	params, results []api.ValueType
	run             func(g caller, stack []uint64)
}

// A caller is the instance that called an import.
type caller struct {
	*instance
	api.Module
}

// Call checks the deadline first: an import can cost far more than the fuel that the call to it burns.
func (f hostFunction) Call(ctx context.Context, module api.Module, stack []uint64) {
	inst := ctx.Value(instanceKey{}).(*instance)
	inst.Must(inst.Call.Proceed())
	f.run(caller{inst, module}, stack)
	inst.Call.Repay()
}

func i32s(params, results int, run func(g caller, stack []uint64)) hostFunction {
	i32 := []api.ValueType{api.ValueTypeI32}
	return hostFunction{slices.Repeat(i32, params), slices.Repeat(i32, results), run}
}

func hostFunctions(module string) map[string]hostFunction {
	switch module {
	case abi.Module:
		return core
	case abi.CounterModule:
		return map[string]hostFunction{"take": i32s(4, 1, caller.take)}
	case abi.ModelModule:
		return map[string]hostFunction{"call": i32s(4, 0, caller.model)}
	case meter.ImportModule:
		return map[string]hostFunction{meter.ImportName: i32s(1, 0, func(g caller, s []uint64) { g.Tick(s[0]) })}
	case wasi_snapshot_preview1.ModuleName:
		return wasi()
	}
	return nil
}

var core = map[string]hostFunction{
	"size":    i32s(2, 1, caller.size),
	"read":    i32s(4, 1, caller.read),
	"kind":    i32s(2, 1, caller.kind),
	"count":   i32s(2, 1, caller.count),
	"compile": i32s(3, 1, caller.compile),
	"find":    i32s(6, 1, caller.find),
	"fold":    i32s(4, 1, caller.fold),
	"block":   i32s(2, 0, func(g caller, s []uint64) { g.Call.Block(g.bytes(s[0], s[1])) }),
	"ask":     i32s(2, 0, func(g caller, s []uint64) { g.Call.Ask(g.bytes(s[0], s[1])) }),
	"fail":    i32s(2, 0, func(g caller, s []uint64) { g.Must(g.Call.Fail(g.bytes(s[0], s[1]))) }),
	"log":     i32s(2, 0, func(g caller, s []uint64) { g.Call.LogLine(g.bytes(s[0], s[1])) }),
	"span": i32s(4, 0, func(g caller, s []uint64) {
		g.Must(g.Call.Span(signed(s[0]), signed(s[1]), g.bytes(s[2], s[3])))
	}),
	"detail": i32s(4, 0, func(g caller, s []uint64) {
		g.Must(g.Call.Detail(g.bytes(s[0], s[1]), g.bytes(s[2], s[3])))
	}),
}

func signed(v uint64) int { return int(api.DecodeI32(v)) }

var errOutOfBounds = errors.New("passed the host a buffer that lies outside its memory")

// bytes returns a view of the guest's memory, which is never nil.
func (g caller) bytes(pointer, length uint64) []byte {
	if uint32(length) == 0 {
		return []byte{}
	}
	view, ok := g.Memory().Read(uint32(pointer), uint32(length))
	if !ok {
		g.Must(errOutOfBounds)
	}
	return view
}

// maxCopied bounds what a guest can make the host copy at once.
const maxCopied = 4 * abi.MaxRequestBytes

func (g caller) bounded(pointer, length uint64) []byte {
	if uint32(length) > maxCopied {
		g.Must(fmt.Errorf("passed the host more than %d MiB at once", maxCopied>>20))
	}
	return g.bytes(pointer, length)
}

func (g caller) string(pointer, length uint64) string {
	view := g.bounded(pointer, length)
	g.Must(g.Call.Borrow(len(view)))
	return string(view)
}

func (g caller) value(s []uint64) []byte {
	value, err := g.Call.Read(g.string(s[0], s[1]))
	g.Must(err)
	return value
}

func (g caller) size(s []uint64) {
	if value := g.value(s); value != nil {
		s[0] = uint64(len(value))
	} else {
		s[0] = api.EncodeI32(-1)
	}
}

func (g caller) read(s []uint64) {
	value, buf := g.value(s), g.bytes(s[2], s[3])
	switch {
	case value == nil:
		s[0] = api.EncodeI32(-1)
	case len(value) > len(buf):
		g.Must(fmt.Errorf("read a value of %d bytes into a buffer of %d", len(value), len(buf)))
	default:
		s[0] = uint64(copy(buf, value))
	}
}

func (g caller) kind(s []uint64) {
	v, err := g.Call.Lookup(g.string(s[0], s[1]))
	g.Must(err)
	s[0] = uint64(v.Kind())
}

func (g caller) count(s []uint64) {
	v, err := g.Call.Lookup(g.string(s[0], s[1]))
	g.Must(err)
	s[0] = api.EncodeI32(int32(v.Count()))
}

func (g caller) compile(s []uint64) {
	handle, err := g.Call.Compile(&g.patterns, g.string(s[0], s[1]), abi.Syntax(signed(s[2])))
	g.Must(err)
	s[0] = uint64(handle)
}

func (g caller) find(s []uint64) {
	const pair = 8
	var text []byte
	if signed(s[2]) != -1 {
		text = g.bounded(s[1], s[2])
	}
	skip, limit := signed(s[3]), signed(s[5])
	if skip < 0 || limit < 1 || limit > maxCopied {
		g.Must(errors.New("find needs a skip of zero or more, and room for at least one match"))
	}
	out := g.bytes(s[4], uint64(limit)*pair)
	found, err := g.Call.Find(g.patterns, signed(s[0]), text, skip, limit)
	g.Must(err)
	for i, r := range found {
		binary.LittleEndian.PutUint32(out[i*pair:], uint32(r.Start))
		binary.LittleEndian.PutUint32(out[i*pair+4:], uint32(r.End))
	}
	s[0] = uint64(len(found))
}

func (g caller) fold(s []uint64) {
	size, err := g.Call.Fold(g.bytes(s[2], s[3]), g.bounded(s[0], s[1]))
	g.Must(err)
	s[0] = uint64(size)
}

func (g caller) take(s []uint64) {
	taken, err := g.Call.Take(g.string(s[0], s[1]), signed(s[2]), time.Duration(uint32(s[3]))*time.Millisecond)
	g.Must(err)
	if s[0] = 0; taken {
		s[0] = 1
	}
}

func (g caller) model(s []uint64) {
	g.Must(g.Call.Model(g.string(s[0], s[1]), g.bounded(s[2], s[3])))
}
