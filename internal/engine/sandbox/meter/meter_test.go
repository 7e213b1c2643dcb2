package meter

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

func metered(t *testing.T, p parts) (*host, api.Module) {
	t.Helper()
	h := newHost(t, wazero.NewRuntimeConfig())
	return h, h.start(t, mustRewrite(t, p.binary()).Binary)
}

func TestHostCanStopEndlessWork(t *testing.T) {
	twice := slices.Concat(get(0).op(opI32Eqz), block(opIf, i32(0).op(opReturn)),
		repeat(2, get(0).i32(1).op(opI32Sub, opCall, 0)), code{opI32Add})
	for name, p := range map[string]parts{
		"loop":                 program(0, block(opLoop, with(opBr, 0)), get(0)),
		"br_table":             program(0, block(opLoop, get(0).op(opBrTable, 0, 0)), get(0)),
		"loop with an operand": program(0, get(0), code{opLoop, 0, opBr, 0, opEnd}),
		"outer loop":           program(0, block(opLoop, block(opLoop, with(opBr, 1))), get(0)),
		"recursion":            program(0, twice),
		"recursion in a loop":  program(0, block(opLoop, twice, code{opReturn}), get(0)),
	} {
		t.Run(name, func(t *testing.T) {
			h, instance := metered(t, p)
			h.stopAt = 3
			if _, err := call(instance, "run", 60); !errors.Is(err, errStopped) {
				t.Errorf("got %v, want %v", err, errStopped)
			}
		})
	}
}

func TestStartFunctionIsMetered(t *testing.T) {
	p := program(0, get(0)).add(sectionType, funcType(0, 0)).
		function(1, 0, block(opLoop, with(opBr, 0))).add(sectionStart, number(1))
	h := newHost(t, wazero.NewRuntimeConfig())
	h.stopAt = 1
	if _, err := h.instantiate(mustRewrite(t, p.binary()).Binary); !errors.Is(err, errStopped) {
		t.Errorf("got %v, want %v", err, errStopped)
	}
}

func TestTicksKeepUpWithWork(t *testing.T) {
	const rounds, page = 2000, 1 << 16
	long := slices.Concat(get(1), repeat(5000, i32(1).op(opI32Add)), set(1))
	looping := func(c ...code) parts { return program(1, countDown(0, c...), get(1)) }
	bulk := func(operand code, length int, op ...byte) parts {
		p := looping(i32(0), operand, i32(length), append(code{prefixMisc}, op...))
		p[sectionTable] = []code{code{typeFuncref}.with(0, page)}
		return p.add(sectionDataCount, number(1)).add(sectionData, appendSized(code{1}, make([]byte, page))).
			add(sectionElement, appendSized(code{1, 0}, make([]byte, page)))
	}
	for name, c := range map[string]struct {
		module parts
		fuel   int // in each round
	}{
		"long loop":         {looping(long), 10_000},
		"long leaf":         {looping(get(1).op(opCall, 1), set(1)).function(0, 1, long, get(1)), 10_000},
		"long else arm":     {looping(i32(0), block(opIf, code{opElse}, long)), 10_000},
		"after a branch":    {looping(block(opBlock, with(opBr, 0), long), long), 10_000},
		"unrolled loop":     {looping(i32(2000), set(1), countDown(1)), 10_000},
		"tail of recursion": {program(1, get(0), block(opIf, get(0).i32(1).op(opI32Sub, opCall, 0), set(1)), long, get(1)), 10_000},
		"memory.fill":       {bulk(i32(0), page, miscMemoryFill, 0), page >> bytesPerFuelLog2},
		"memory.copy":       {bulk(i32(0), page, miscMemoryCopy, 0, 0), page >> bytesPerFuelLog2},
		"memory.init":       {bulk(i32(0), page, miscMemoryInit, 0, 0), page >> bytesPerFuelLog2},
		"table.fill":        {bulk(code{opRefNull, typeFuncref}, 10_000, miscTableFill, 0), 10_000},
		"table.copy":        {bulk(i32(0), 10_000, miscTableCopy, 0, 0), 10_000},
		"table.init":        {bulk(i32(0), 10_000, miscTableInit, 0, 0), 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			h, instance := metered(t, c.module)
			if _, err := call(instance, "run", rounds); err != nil {
				t.Fatal(err)
			}
			if got, want := h.ticks[Tick], rounds*c.fuel/fuelPerTick; got < want-1 || got > 2*want {
				t.Errorf("%d ticks, want about %d", got, want)
			}
		})
	}
}

func TestHugeLengthDoesNotAddFuel(t *testing.T) {
	h, instance := metered(t, program(0, code{opRefNull, typeFuncref}, get(0), code{prefixMisc, miscTableGrow, 0}))
	if _, err := call(instance, "run", 1<<32-1); err != nil || h.ticks[Tick] != 1 {
		t.Errorf("got %d ticks and error %v, want one tick", h.ticks[Tick], err)
	}
}

func TestEndlessRecursionStopsWhileTheStackIsSmall(t *testing.T) {
	const live = 500
	load := i32(0).op(opI32Load, 0, 0)
	recurse := get(0).op(opCall, 0)
	var save, restore code
	for i := 1; i <= live; i++ {
		save = slices.Concat(save, load, set(i))
		restore = slices.Concat(restore, get(i).op(opI32Add))
	}
	for name, p := range map[string]parts{
		"direct":   program(0, recurse),
		"indirect": program(0, get(0).i32(0).op(opCallIndirect, 0, 0)).add(sectionElement, code{0}.i32(0).op(opEnd, 1, 0)),
		"locals":   program(live, save, recurse, restore),
		"operands": program(0, repeat(live, load), recurse, repeat(live, code{opI32Add})),
		"vectors": program(0, repeat(live, i32(0).op(prefixSIMD, 0, 0, 0)), recurse, set(0),
			repeat(live-1, code{prefixSIMD, 0x51}), code{prefixSIMD, 0x53}),
		"reused operands": program(0, repeat(live/5, repeat(5, load), recurse, repeat(5, code{opI32Add}), set(0)), get(0)),
	} {
		t.Run(name, func(t *testing.T) {
			h, instance := metered(t, p)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := call(instance, "run", 0)
			runtime.ReadMemStats(&after)
			if err == nil || h.ticks[TooDeep] != 1 {
				t.Errorf("got %d TooDeep and error %v, want one and a trap", h.ticks[TooDeep], err)
			}
			// wazero doubles the stack, so the last is half of all it allocated.
			if stack := (after.TotalAlloc - before.TotalAlloc) / 2; stack > 16<<20 {
				t.Errorf("the stack grew to %d MiB", stack>>20)
			}
		})
	}
}

func TestOrdinaryRecursionGoesDeep(t *testing.T) {
	_, instance := metered(t, program(0, get(0).op(opI32Eqz), block(opIf, i32(0).op(opReturn)),
		get(0).i32(1).op(opI32Sub, opCall, 0).i32(1).op(opI32Add)))
	for range 3 {
		if got, err := call(instance, "run", 50_000); err != nil || got[0] != 50_000 {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}

func TestFailedGrowIsReportedAndTheGuestGoesOn(t *testing.T) {
	h, instance := metered(t, program(0, get(0).op(opMemoryGrow, 0)))
	for failures, want := range []int32{1, -1} {
		got, err := call(instance, "run", 1)
		if err != nil || api.DecodeI32(got[0]) != want || h.ticks[GrowFailed] != failures {
			t.Errorf("got %v, %v and %d GrowFailed; want %d and %d", got, err, h.ticks[GrowFailed], want, failures)
		}
	}
}

func TestTablesGetAMaximum(t *testing.T) {
	_, instance := metered(t, program(0, code{opRefNull, typeFuncref}, get(0), code{prefixMisc, miscTableGrow, 0}))
	for by, want := range map[uint64]int32{maxTableSize: -1, 1: 8} {
		if got, err := call(instance, "run", by); err != nil || api.DecodeI32(got[0]) != want {
			t.Errorf("grow by %d: got %v, %v; want %d", by, got, err, want)
		}
	}
}

func TestGlobalsRestoreAnInstance(t *testing.T) {
	p := program(0, code{}.add(1, 1), get(0), block(opIf, get(0).op(opCall, 0, opDrop)), with(opGlobalGet, 1)).
		add(sectionGlobal, code{typeI32, 0}.i32(0).op(opEnd), i32Global(), code{typeI64, 1, opI64Const, 0, opEnd})
	m := mustRewrite(t, p.binary())
	if len(m.Globals) != 3 || m.Stateful {
		t.Fatalf("Globals = %q, Stateful = %t; want two of the guest's and the depth counter", m.Globals, m.Stateful)
	}
	instance := newHost(t, wazero.NewRuntimeConfig()).start(t, m.Binary)
	saved := map[api.MutableGlobal]uint64{}
	for _, name := range m.Globals {
		global := instance.ExportedGlobal(name).(api.MutableGlobal)
		saved[global] = global.Get()
	}
	if _, err := call(instance, "run", 1); err == nil {
		t.Fatal("endless recursion returned")
	}
	for global, v := range saved {
		global.Set(v)
	}
	if got, err := call(instance, "run", 0); err != nil || got[0] != 1 {
		t.Errorf("got %v, %v; want 1", got, err)
	}
}

func TestStateful(t *testing.T) {
	vector := func(mutable byte) code {
		return slices.Concat(code{typeV128, mutable, prefixSIMD, simdConst}, make(code, 16), code{opEnd})
	}
	for want, modules := range map[bool][][]byte{
		true: {
			body(code{opTableSet, 0}), body(code{prefixMisc, miscTableGrow, 0}), body(code{prefixMisc, miscTableFill, 0}),
			body(code{prefixMisc, miscTableCopy, 0, 0}), body(code{prefixMisc, miscTableInit, 0, 0}),
			body(code{prefixMisc, miscElemDrop, 0}), body(code{prefixMisc, miscDataDrop, 0}),
			only(sectionGlobal, vector(1)), only(sectionGlobal, code{typeFuncref, 1, opRefNull, typeFuncref, opEnd}),
		},
		false: {
			raw(), body(code{opTableGet, 0}), body(code{prefixMisc, miscTableSize, 0}),
			body(code{prefixMisc, miscMemoryInit, 0, 0}), only(sectionGlobal, vector(0), i32Global()),
		},
	} {
		for _, wasm := range modules {
			if mustRewrite(t, wasm).Stateful != want {
				t.Errorf("Stateful is not %t for %x", want, wasm)
			}
		}
	}
}

func TestCustomSectionsAreDropped(t *testing.T) {
	wasm := body(get(0))
	named := append(slices.Clone(wasm), "\x00\x0a\x04name\xff\xff\xff\xff\x0f"...)
	if !bytes.Equal(mustRewrite(t, named).Binary, mustRewrite(t, wasm).Binary) {
		t.Error("a custom section changed the output")
	}
}

func TestVersionChangesWithTheOutput(t *testing.T) {
	// A new digest needs a new Version, or caches would serve stale code.
	golden := map[string]string{
		"2": "8379af207c5c0274be18cff6",
		"3": "33dc6970ccac18bf119c5d75",
	}
	digest := sha256.New()
	for _, wasm := range append(samples(), program(0, i32(0)).add(sectionData, segment(0, "a"), segment(2, "b")).binary()) {
		m := mustRewrite(t, wasm)
		digest.Write(fmt.Append(m.Binary, m.Globals, m.Stateful))
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:12]); got != golden[Version] {
		t.Errorf("the output's digest is now %s; change Version and record it", got)
	}
}
