package meter

import (
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
)

// samples are valid modules that between them have every section and every kind of edit.
// Changing them changes the golden digest.
func samples() [][]byte {
	offset := i32(0).op(opEnd)
	everySection := parts{
		sectionType:   {funcType(1, 1), funcType(0, 0), funcType(1, 2)},
		sectionImport: {importOf("env", "f", kindFunction, 0)},
		sectionTable:  {{typeFuncref, 0, 4}, {typeExternref, 1, 0, 9}},
		sectionMemory: {{0, 1}},
		sectionGlobal: {i32Global(), {typeFuncref, 0, opRefFunc, 1, opEnd}},
		sectionStart:  {{2}},
		sectionElement: {
			slices.Concat(code{0}, offset, code{2, 0, 1}),
			{1, 0, 1, 1},
			slices.Concat(code{2, 0}, offset, code{0, 1, 2}),
			{3, 0, 1, 3},
			slices.Concat(code{4}, offset, code{1, opRefFunc, 1, opEnd}),
			{5, typeFuncref, 1, opRefNull, typeFuncref, opEnd},
			slices.Concat(code{6, 0}, offset, code{typeFuncref, 1, opRefFunc, 0, opEnd}),
			{7, typeFuncref, 1, opRefFunc, 2, opEnd},
		},
		sectionDataCount: {{3}},
		sectionData:      {slices.Concat(code{0}, offset, code{1, 'a'}), {1, 1, 'b'}, slices.Concat(code{2, 0}, offset, code{0})},
	}.
		function(0, 1, get(0).op(opCall, 0, opCall, 3, opCallIndirect, 0, 0)).
		function(1, 0, code{opRefFunc, 3, opDrop}, repeat(3, i32(0)), code{prefixMisc, miscTableInit, 1, 0}).
		function(2, 0, get(0).op(opCall, 1), get(0), code{opReturn}).
		export("f", kindFunction, 1).export("t", kindTable, 0).export("m", kindMemory, 0).export("g", kindGlobal, 0)
	return [][]byte{
		raw(),
		everySection.binary(),
		body(block(opBlock, countDown(0, get(0).op(opBrIf, 1), get(0), block(opIf, get(0).op(opReturn)))), get(0)),
		body(countDown(0, block(opBlock, countDown(0, get(0).op(opBrTable, 2, 0, 1, 2))), get(0).op(opCall, 0, opDrop)), get(0)),
		body(get(0), code{opLoop, 0}, get(0).op(opBrIf, 0, opEnd)),
		body(repeat(3, get(0)), code{prefixMisc, miscMemoryFill, 0}, get(0).op(opMemoryGrow, 0)),
		body(get(0).op(prefixSIMD, 0, 0, 0).with(prefixSIMD, 0xa0).op(prefixSIMD, 0x1b, 1, opCall, 0)),
		body(get(0), repeat(maxRun/3, code{opI32Load, 0, 0})),
		program(1, repeat(12, get(0)), code{opCall, 0}, set(1), repeat(10, code{opI32Add})).binary(),
	}
}

func FuzzRewrite(f *testing.F) {
	h := newHost(f, wazero.NewRuntimeConfigInterpreter())
	for _, wasm := range samples() {
		if err := h.validate(wasm); err != nil {
			f.Fatalf("sample %x: %v", wasm, err)
		}
		f.Add(wasm)
	}
	for _, c := range slices.Concat(malformedModules(), newerFeatures(), reachesForTheMeter()) {
		f.Add(c.wasm)
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		m, err := Rewrite(wasm)
		if err != nil {
			return
		}
		before, after := h.validate(withoutCustomSections(wasm)), h.validate(m.Binary)
		if (before == nil) != (after == nil) {
			t.Errorf("validation before: %v; after: %v", before, after)
		}
	})
}

// withoutCustomSections spares wazero what Rewrite drops unread, such as a name section with false counts.
func withoutCustomSections(wasm []byte) []byte {
	out := raw()
	for r := (&reader{data: wasm, pos: len(header)}); r.left() > 0; {
		start := r.pos
		id := r.byte()
		if r.skip(int(r.u32())); id != sectionCustom {
			out = append(out, r.since(start)...)
		}
	}
	return out
}
