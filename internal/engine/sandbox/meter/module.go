package meter

import "slices"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// module is what the sections read so far have declared, and the output.
// Its counts are the guest's own and leave out what is injected.
type module struct {
	out []byte

	types    []signature
	newTypes int   // injected after the guest's
	funcs    []int // the type of each function, imports first
	imports  int
	globals  int
	mutable  int   // how many globals are
	restored []int // the mutable numeric globals

	typeValues, locals, elements int     // totals
	entries, segments            int     // likewise
	overdraft                    float64 // estimated compile time beyond compileTimePerByte

	globalNames []string
	importNames [][2]string
	stateful    bool
	numbersData bool // it has a data count, without which no instruction can name a data segment
}

type signature struct {
	params, results int
	block           int // a block type with these results and no parameters
}

// section rewrites one kind of section by appending its new content to out.
type section struct {
	id      byte
	rewrite func(m *module, r *reader, out []byte) []byte
	always  bool // something is injected here, so it is written even if the guest has none
}

// sections is in the order the format demands.
var sections = []section{
	{sectionType, (*module).typeSection, true},
	{sectionImport, (*module).importSection, true},
	{sectionFunction, (*module).functionSection, true},
	{sectionTable, (*module).tableSection, false},
	{sectionMemory, (*module).memorySection, false},
	{sectionGlobal, (*module).globalSection, true},
	{sectionExport, (*module).exportSection, true},
	{sectionStart, (*module).startSection, false},
	{sectionElement, (*module).elementSection, false},
	{sectionDataCount, (*module).dataCountSection, false},
	{sectionCode, (*module).codeSection, true},
	{sectionData, (*module).dataSection, false},
}

func (m *module) rewrite(r *reader) {
	pending := sections
	for r.left() > 0 {
		id := r.byte()
		at := slices.IndexFunc(pending, func(s section) bool { return s.id == id })
		switch {
		case id == sectionCustom:
			r.sized("bytes in a section", maxModuleSize, func() {
				r.name()
				r.skip(r.left())
			})
		case id == sectionTag:
			r.unsupported(featureExceptions)
		case id > sectionTag:
			r.fail("unknown section %d", id)
		case at < 0:
			r.fail("section %d is repeated or out of order", id)
		default:
			m.writeAbsent(r, pending[:at])
			r.sized("bytes in a section", maxModuleSize, func() { m.write(r, pending[at]) })
			pending = pending[at+1:]
		}
	}
	m.writeAbsent(r, pending)
}

func (m *module) writeAbsent(r *reader, absent []section) {
	for _, s := range absent {
		if s.always && r.err == nil {
			empty := &reader{data: []byte{0}}
			m.write(empty, s)
			if empty.err != nil {
				r.fail("section %d is missing", s.id)
			}
		}
	}
}

func (m *module) write(r *reader, s section) {
	m.out = append(m.out, s.id)
	start := len(m.out)
	m.out = s.rewrite(m, r, m.out)
	m.out = slices.Insert(m.out, start, appendUnsigned(nil, len(m.out)-start)...)
}

// funcIndex reads a function index and returns it renumbered: tick is the last
// import, which moves every defined function up by one.
func (m *module) funcIndex(r *reader) int {
	return m.renumber(r.index("function", len(m.funcs)))
}

func (m *module) renumber(function int) int {
	if function >= m.imports {
		return function + 1
	}
	return function
}

// signature is zero for the index that a failed read returns when there are no types.
func (m *module) signature(typeIndex int) signature {
	if typeIndex >= len(m.types) {
		return signature{}
	}
	return m.types[typeIndex]
}
