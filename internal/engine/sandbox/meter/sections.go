package meter

import (
	"strconv"
	"strings"
)

const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
	kindTag
)

var kindNames = [...]string{"function", "table", "memory", "global", "tag"}

// exportPrefix starts every injected export's name.
const exportPrefix = ImportModule + "."

func (m *module) typeSection(r *reader, out []byte) []byte {
	n := r.count("types", maxTypes)
	start := r.pos
	injected := []byte(helperTypes)
	m.newTypes = helperTypeCount
	r.each(n, func(int) {
		switch form := r.byte(); form {
		case typeFunc:
		case 0x4e, 0x4f, 0x50, 0x5e, 0x5f:
			r.unsupported(featureGC)
		default:
			r.fail("unknown type form %#x", form)
		}
		params := valueTypes(r, "parameters", maxParams)
		results := valueTypes(r, "results", maxResults)
		if m.typeValues += len(params) + len(results); m.typeValues > maxTypeValues {
			r.tooMany("parameters and results in all", uint64(m.typeValues), maxTypeValues)
		}
		sig := signature{params: len(params), results: len(results)}
		// As a signed integer, a block type is negative unless it is a type index.
		switch len(results) {
		case 0:
			sig.block = typeEmpty - 0x80
		case 1:
			sig.block = int(results[0]) - 0x80
		default:
			sig.block = n + m.newTypes
			injected = appendSized(append(injected, typeFunc, 0), results)
			m.newTypes++
		}
		m.types = append(m.types, sig)
	})
	out = appendUnsigned(out, n+m.newTypes)
	return append(append(out, r.since(start)...), injected...)
}

func valueTypes(r *reader, what string, limit int) []byte {
	n := r.count(what, limit)
	start := r.pos
	r.each(n, func(int) { r.valueType() })
	return r.since(start)
}

func (m *module) importSection(r *reader, out []byte) []byte {
	m.imports = r.count("imports", maxImports)
	start := r.pos
	r.each(m.imports, func(int) {
		from, name, kind := r.name(), r.name(), r.byte()
		switch {
		case from == ImportModule:
			r.fail("imports %q, but %s is reserved for the host", from+"."+name, ImportModule)
		case kind > kindTag:
			r.fail("unknown import kind %d", kind)
		case kind != kindFunction:
			r.fail("imports the %s %q, but only functions can be imported", kindNames[kind], from+"."+name)
		}
		m.funcs = append(m.funcs, r.index("type", len(m.types)))
		m.importNames = append(m.importNames, [2]string{from, name})
	})
	out = append(appendUnsigned(out, m.imports+1), r.since(start)...)
	out = appendSized(appendSized(out, ImportModule), ImportName)
	return appendUnsigned(append(out, kindFunction), len(m.types)+tickType)
}

func (m *module) functionSection(r *reader, out []byte) []byte {
	n := r.count("functions", maxFunctions)
	start := r.pos
	r.each(n, func(int) { m.funcs = append(m.funcs, r.index("type", len(m.types))) })
	out = append(appendUnsigned(out, n+len(helpers)), r.since(start)...)
	for _, h := range helpers {
		out = appendUnsigned(out, len(m.types)+h.signature)
	}
	return out
}

func (m *module) tableSection(r *reader, out []byte) []byte {
	n := r.count("tables", maxTables)
	out = appendUnsigned(out, n)
	r.each(n, func(int) {
		share := maxTableSize / n
		element := r.refType()
		least, most := sizeLimits(r)
		if least > uint32(share) {
			r.tooMany("table entries", uint64(least), share)
		}
		m.entries += int(least)
		out = appendUnsigned(append(out, element, 1), int(least))
		out = appendUnsigned(out, int(min(most, uint32(share))))
	})
	return out
}

func (m *module) memorySection(r *reader, out []byte) []byte {
	start := r.pos
	switch r.u32() {
	case 0:
	case 1:
		sizeLimits(r)
	default:
		r.unsupported(featureMultiMemory)
	}
	return append(out, r.since(start)...)
}

func sizeLimits(r *reader) (least, most uint32) {
	switch flags := r.byte(); flags {
	case 0:
		return r.u32(), 1<<32 - 1
	case 1:
		return r.u32(), r.u32()
	case 2, 3:
		r.unsupported(featureThreads)
	case 4, 5, 6, 7:
		r.unsupported(featureMemory64)
	default:
		r.fail("unknown limits flags %#x", flags)
	}
	return 0, 0
}

func (m *module) globalSection(r *reader, out []byte) []byte {
	m.globals = r.count("globals", maxGlobals)
	out = appendUnsigned(out, m.globals+2)
	r.each(m.globals, func(i int) {
		t, mutable := r.valueType(), r.byte()
		switch {
		case mutable == 0:
		case mutable > 1:
			r.fail("unknown global flags %#x", mutable)
		case t > typeV128:
			m.restored = append(m.restored, i)
		default:
			m.stateful = true
		}
		m.mutable += int(mutable)
		out = m.constant(r, append(out, t, mutable))
	})
	for _, initial := range []int{fuelPerTick, stackSize} {
		out = code(append(out, typeI32, 1)).i32(initial).op(opEnd)
	}
	return out
}

func (m *module) exportSection(r *reader, out []byte) []byte {
	n := r.count("exports", maxExports)
	out = appendUnsigned(out, n+len(m.restored)+1)
	r.each(n, func(int) {
		name, kind := r.name(), r.byte()
		if strings.HasPrefix(name, exportPrefix) {
			r.fail("exports %q, but names that start with %q are reserved for the host", name, exportPrefix)
		}
		var index int
		switch kind {
		case kindFunction:
			index = m.funcIndex(r)
		case kindGlobal:
			index = r.index("global", m.globals)
		case kindTable, kindMemory:
			index = r.index(kindNames[kind], maxTables)
		case kindTag:
			r.unsupported(featureExceptions)
		default:
			r.fail("unknown export kind %d", kind)
		}
		out = appendUnsigned(append(appendSized(out, name), kind), index)
	})
	export := func(name string, global int) {
		m.globalNames = append(m.globalNames, exportPrefix+name)
		out = appendUnsigned(append(appendSized(out, exportPrefix+name), kindGlobal), global)
	}
	for _, global := range m.restored {
		export(strconv.Itoa(global), global)
	}
	export("stack", m.stack())
	return out
}

func (m *module) startSection(r *reader, out []byte) []byte {
	return appendUnsigned(out, m.funcIndex(r))
}

func (m *module) elementSection(r *reader, out []byte) []byte {
	const (
		inactive    = 1 << iota
		namesTable  // if active
		expressions // rather than function indexes
	)
	n := r.count("element segments", maxSegments)
	m.segments += n
	out = appendUnsigned(out, n)
	r.each(n, func(int) {
		flags := r.u32()
		if flags > inactive|namesTable|expressions {
			r.fail("unknown element segment flags %#x", flags)
		}
		out = append(out, byte(flags))
		if flags&inactive == 0 {
			if flags&namesTable != 0 {
				out = appendUnsigned(out, r.index("table", maxTables))
			}
			out = m.constant(r, out)
		}
		switch {
		case flags&(inactive|namesTable) == 0:
		case flags&expressions != 0:
			out = append(out, r.refType())
		default:
			out = append(out, r.byte())
		}
		size := r.count("elements", maxElements)
		if m.elements += size; m.elements > maxElements {
			r.tooMany("elements", uint64(m.elements), maxElements)
		}
		out = appendUnsigned(out, size)
		r.each(size, func(int) {
			if flags&expressions != 0 {
				out = m.constant(r, out)
			} else {
				out = appendUnsigned(out, m.funcIndex(r))
			}
		})
	})
	return out
}

func (m *module) codeSection(r *reader, out []byte) []byte {
	n := r.count("function bodies", maxFunctions)
	if declared := len(m.funcs) - m.imports; n != declared {
		r.fail("has %d function bodies for %d functions", n, declared)
	}
	out = appendUnsigned(out, n+len(helpers))
	f := &function{module: m, r: r}
	var body code
	r.each(n, func(i int) {
		r.sized("bytes in a function", maxFunctionSize, func() {
			if f.scan(m.imports + i); r.err == nil {
				body = f.emit(body[:0])
				out = appendSized(out, []byte(body))
			}
		})
	})
	for _, h := range helpers {
		out = appendSized(out, []byte(h.body(m, code{0}).op(opEnd)))
	}
	return out
}

// constant copies a constant expression.
func (m *module) constant(r *reader, out []byte) []byte {
	start := r.pos
	switch op := r.byte(); op {
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull:
		r.literal(op)
	case opRefFunc:
		out = appendUnsigned(append(out, op), m.funcIndex(r))
		start = r.pos
	case opGlobalGet:
		r.fail("a constant expression reads a global, which only an imported one allows")
	case prefixSIMD:
		if r.u32() != simdConst {
			r.fail("SIMD instruction is not a constant")
		}
		r.skip(16)
	case prefixGC:
		r.unsupported(featureGC)
	default:
		r.fail("opcode %#x is not a constant", op)
	}
	if r.byte() != opEnd {
		r.unsupported(featureExtendedConst)
	}
	return append(out, r.since(start)...)
}
