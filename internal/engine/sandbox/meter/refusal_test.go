package meter

import (
	"slices"
	"strings"
	"testing"
)

type refusal struct {
	name string
	wasm []byte
	want string
}

func raw(sections ...byte) []byte { return append([]byte(header), sections...) }

func only(id byte, items ...code) []byte { return parts{id: items}.binary() }

func many(n int, item code) []code { return slices.Repeat([]code{item}, n) }

func body(c ...code) []byte { return program(0, c...).binary() }

func malformedModules() []refusal {
	const huge = "\xff\xff\xff\xff\x0f"
	falseCount := func(id byte) []byte { return append(raw(id, 5), huge...) }
	cases := []refusal{
		{"empty", nil, "not a WebAssembly module"},
		{"ELF", []byte("\x7fELF\x02\x01\x01\x00"), "not a WebAssembly module"},
		{"WAT", []byte("\n (module)"), "looks like WAT"},
		{"WAT comment", []byte(";; guard\n(module)"), "looks like WAT"},
		{"short header", []byte(header[:6]), "cut short"},
		{"version", []byte("\x00asm\x02\x00\x00\x00"), "unknown WebAssembly binary version"},
		{"unknown section", raw(14, 0), "unknown section 14"},
		{"repeated section", raw(1, 1, 0, 1, 1, 0), "repeated or out of order"},
		{"misplaced section", raw(3, 1, 0, 1, 1, 0), "repeated or out of order"},
		{"section past the end", raw(1, 9, 0), "only 1 bytes remain"},
		{"section with spare bytes", raw(1, 2, 0, 0), "left over"},
		{"custom section's name", raw(0, 2, 1, 0xff), "not UTF-8"},
		{"long integer", raw(1, 6, 0x80, 0x80, 0x80, 0x80, 0x80, 0), "integer is too large"},
		{"no code", parts{sectionType: {funcType(0, 0)}, sectionFunction: {{0}}}.binary(), "section 10 is missing"},
		{"spare body", program(0).add(sectionCode, code{2, 0, opEnd}).binary(), "2 function bodies for 1"},
		{"open block", body(code{opBlock, typeEmpty}), "unexpected end"},
		{"code after the end", body(get(0), code{opEnd, opNop}), "left over"},
		{"stray else", body(code{opElse}), "else without if"},
		{"unknown opcode", body(code{0x27}), "unknown opcode 0x27"},
		{"unknown 0xfc opcode", body(code{prefixMisc, 18}), "unknown opcode 0xfc"},
		{"unknown SIMD opcode", body(with(prefixSIMD, 0x9a)), "unknown SIMD opcode"},
		{"padded SIMD opcode", body(code{prefixSIMD, 0x8e, 0}), "padded"},
		{"false br_table count", body(code{opBrTable}, code(huge)), "bytes remain"},
		{"false element count", only(sectionElement, append(code{1, 0}, huge...)), "bytes remain"},
		{"false data size", only(sectionData, append(code{1}, huge...)), "bytes remain"},
	}
	for _, id := range []byte{1, 2, 3, 4, 6, 7, 9, 10, 11} {
		cases = append(cases, refusal{"false count", falseCount(id), "declares 4294967295"})
	}
	return cases
}

func newerFeatures() []refusal {
	return []refusal{
		{"component", []byte("\x00asm\x0d\x00\x01\x00"), "components"},
		{"shared memory", only(sectionMemory, code{3, 1, 1}), featureThreads},
		{"atomic", body(code{prefixAtomic, 3, 0}), featureThreads},
		{"struct type", only(sectionType, code{0x5f, 0}), featureGC},
		{"typed reference", only(sectionType, code{typeFunc, 1, 0x63, 0, 0}), featureGC},
		{"call_ref", body(code{0x14, 0}), featureGC},
		{"tag", only(sectionTag, code{0, 0}), featureExceptions},
		{"try_table", body(code{0x1f, typeEmpty, 0, opEnd}), featureExceptions},
		{"return_call", body(code{0x12, 0}), featureTailCalls},
		{"64-bit memory", only(sectionMemory, code{4, 1}), featureMemory64},
		{"two memories", only(sectionMemory, code{0, 1}, code{0, 1}), featureMultiMemory},
		{"load from a second memory", body(code{opI32Load, 0x42, 1, 0}), featureMultiMemory},
		{"grow a second memory", body(code{opMemoryGrow, 1}), featureMultiMemory},
		{"relaxed SIMD", body(with(prefixSIMD, 0x100)), featureRelaxedSIMD},
		{"constant arithmetic", only(sectionGlobal, code{typeI32, 0}.i32(1).i32(1).op(opI32Add, opEnd)), featureExtendedConst},
	}
}

// Each index is one past the guest's own, which is where something is injected.
func reachesForTheMeter() []refusal {
	ok := func() parts { return program(0, get(0)) }
	offset := i32(0).op(opEnd)
	return []refusal{
		{"global.set", body(i32(0), with(opGlobalSet, 0)), "global index 0"},
		{"global.get", body(with(opGlobalGet, 0)), "global index 0"},
		{"local", body(get(1)), "local index 1"},
		{"call", body(with(opCall, 1)), "function index 1"},
		{"ref.func", body(with(opRefFunc, 1)), "function index 1"},
		{"call_indirect", body(code{opCallIndirect, 1, 0}), "type index 1"},
		{"block type", body(code{opBlock, 1, opEnd}), "type index 1"},
		{"br", body(with(opBr, 1)), "label index 1"},
		{"br_if", body(with(opBrIf, 1)), "label index 1"},
		{"br_table", body(code{opBrTable, 1, 1, 0}), "label index 1"},
		{"br_table's default", body(code{opBrTable, 1, 0, 1}), "label index 1"},
		{"function's type", ok().function(1, 0).binary(), "type index 1"},
		{"import's type", ok().add(sectionImport, importOf("a", "b", kindFunction, 1)).binary(), "type index 1"},
		{"exported global", ok().export("g", kindGlobal, 0).binary(), "global index 0"},
		{"exported function", ok().export("f", kindFunction, 1).binary(), "function index 1"},
		{"start", ok().add(sectionStart, number(1)).binary(), "function index 1"},
		{"element", ok().add(sectionElement, slices.Concat(code{0}, offset, code{1, 1})).binary(), "function index 1"},
		{"element expression", ok().add(sectionElement, code{5, typeFuncref, 1, opRefFunc, 1, opEnd}).binary(), "function index 1"},
		{"data offset", ok().add(sectionData, code{0, opGlobalGet, 0, opEnd, 0}).binary(), "reads a global"},
		{"import of tick", ok().add(sectionImport, importOf(ImportModule, ImportName, kindFunction, 0)).binary(), "reserved"},
		{"export name", ok().export(exportPrefix+"stack", kindFunction, 0).binary(), "reserved"},
		{"imported table", only(sectionImport, importOf("env", "t", kindTable, typeFuncref, 0, 0)), `table "env.t"`},
		{"imported memory", only(sectionImport, importOf("env", "m", kindMemory, 0, 1)), `memory "env.m"`},
		{"imported global", only(sectionImport, importOf("env", "g", kindGlobal, typeI32, 0)), `global "env.g"`},
	}
}

func oversizedModules() []refusal {
	functions := func(n, locals int, c ...code) []byte {
		p := program(0)
		for range n {
			p.function(0, locals, c...)
		}
		return p.binary()
	}
	var readAll code
	for local := range 1000 {
		readAll = append(readAll, get(local).op(opDrop)...)
	}
	elements := slices.Concat(code{1, 0}, number(maxElements/2+1), make(code, maxElements/2+1))
	return []refusal{
		{"module", append(raw(), make([]byte, maxModuleSize)...), "module is too large"},
		{"types", only(sectionType, many(maxTypes+1, funcType(0, 0))...), "too many types"},
		{"parameters", only(sectionType, funcType(maxParams+1, 0)), "too many parameters"},
		{"results", only(sectionType, funcType(0, maxResults+1)), "too many results"},
		{"wide types", only(sectionType, many(maxTypes, funcType(maxParams, 0))...), "parameters and results in all"},
		{"imports", only(sectionImport, many(maxImports+1, code{0})...), "too many imports"},
		{"functions", only(sectionFunction, many(maxFunctions+1, code{0})...), "too many functions"},
		{"tables", only(sectionTable, many(maxTables+1, code{0})...), "too many tables"},
		{"table", only(sectionTable, code{typeFuncref}.with(0, maxTableSize+1)), "too many table entries"},
		{"tables together", only(sectionTable, many(2, code{typeFuncref}.with(0, maxTableSize))...), "too many table entries"},
		{"globals", only(sectionGlobal, many(maxGlobals+1, code{0})...), "too many globals"},
		{"exports", only(sectionExport, many(maxExports+1, code{0})...), "too many exports"},
		{"name", program(0).export(strings.Repeat("a", maxNameSize+1), kindFunction, 0).binary(), "bytes in a name"},
		{"elements", program(0).add(sectionElement, elements, elements).binary(), "too many elements"},
		{"data count", only(sectionDataCount, number(maxSegments+1)), "too many data segments"},
		{"function", body(repeat(maxFunctionSize, code{opNop})), "too many bytes in a function"},
		{"locals", program(1<<32 - 1).binary(), "too many locals in a function"},
		{"locals together", functions(maxTotalLocals/maxLocals+1, maxLocals), "too many locals in all"},
		{"nesting", body(repeat(maxNesting+1, code{opBlock, typeEmpty})), "too many nested blocks"},
		{"branches", body(repeat(20_000, get(0), with(opBrIf, 0))), "function 0 is too complex"},
		{"loops", body(repeat(10_000, block(opLoop))), "function 0 is too complex"},
		{"loads", body(get(0), repeat(maxChecks+1, code{opI32Load, 0, 0})), "function 0 is too complex"},
		{"operands", body(repeat(50_000, get(0))), "function 0 is too complex"},
		{"locals across blocks", program(1000, repeat(1000, get(0), block(opIf)), readAll).binary(), "function 0 is too complex"},
		{"globals across calls", program(0, repeat(5000, with(opCall, 0))).add(sectionGlobal, many(5000, i32Global())...).binary(), "function 0 is too complex"},
		{"slow functions together", functions(10, 0, repeat(8000, get(0), with(opBrIf, 0))), "too complex to compile for its size"},
	}
}

func TestRewriteRefuses(t *testing.T) {
	for group, cases := range map[string][]refusal{
		"malformed": malformedModules(),
		"feature":   newerFeatures(),
		"reach":     reachesForTheMeter(),
		"size":      oversizedModules(),
	} {
		for _, c := range cases {
			t.Run(group+"/"+c.name, func(t *testing.T) {
				if _, err := Rewrite(c.wasm); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got error %v, want one with %q", err, c.want)
				}
			})
		}
	}
}
