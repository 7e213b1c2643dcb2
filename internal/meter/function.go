package meter

// function scans one body at a time and notes where to inject code.
type function struct {
	*module
	r *reader

	sig         signature
	start, code int // offsets of the local declarations and the first instruction
	variables   int // parameters and locals
	calls       bool
	frames      []frame
	regions     []region
	edits       []edit
	copied      int // bytes that unrolling has added
}

func (f *function) scan(sig signature) {
	r := f.r
	f.sig, f.start, f.calls, f.copied = sig, r.pos, false, 0
	f.declareLocals()
	f.code = r.pos
	f.frames = append(f.frames[:0], frame{op: opBlock})
	f.regions = append(f.regions[:0], region{})
	f.edits = f.edits[:0]
	for len(f.frames) > 0 && r.err == nil {
		if g := f.region(); g.path >= maxRun {
			f.edit(r.pos, editCharge, g.path)
			g.path = 0
		}
		f.spend(1)
		f.instruction()
	}
}

func (f *function) declareLocals() {
	r := f.r
	var n uint64
	r.each(r.count("local declarations", maxLocals), func(int) {
		if n += uint64(r.u32()); n > maxLocals {
			r.tooMany("locals in a function", n, maxLocals)
			n = 0
		}
		r.valueType()
	})
	f.variables = f.sig.params + int(n)
	if f.locals += f.variables; f.locals > maxTotalLocals {
		r.tooMany("locals in all", uint64(f.locals), maxTotalLocals)
	}
}

// edit replaces the bytes from at up to the reader's position.
func (f *function) edit(at int, kind editKind, arg int) {
	f.edits = append(f.edits, edit{at: at, end: f.r.pos, kind: kind, arg: arg})
}

// callBefore puts a call to a helper in front of the instruction at the offset.
func (f *function) callBefore(at, helper int) {
	f.edits = append(f.edits, edit{at: at, end: at, kind: editCall, arg: f.helper(helper)})
}

func (f *function) instruction() {
	r := f.r
	at := r.pos
	switch op := r.byte(); op {
	case opNop, opDrop, opSelect, opRefIsNull:
	case opUnreachable:
		f.region().path = 0
	case opBlock, opLoop, opIf:
		f.open(op, at)
	case opElse:
		f.otherwise()
	case opEnd:
		f.close()
	case opBr:
		f.branch()
		f.region().path = 0
	case opBrIf:
		f.branch()
	case opBrTable:
		r.each(r.count("branch targets", maxFunctionSize)+1, func(int) { f.branch() })
		f.region().path = 0
	case opReturn:
		f.edit(at, editReturn, len(f.frames)-1)
		f.region().path = 0
	case opCall:
		f.directCall(at)
	case opCallIndirect:
		f.call(f.signature(r.index("type", len(f.types))), costCall)
		f.calls, f.region().calls = true, true
		r.u32()
	case opSelectTyped:
		if r.byte() != 1 {
			r.fail("select must name one type")
		}
		r.valueType()
	case opLocalGet, opLocalSet, opLocalTee:
		r.index("local", f.variables)
	case opGlobalGet, opGlobalSet:
		r.index("global", f.globals)
	case opTableGet:
		r.u32()
	case opTableSet:
		r.u32()
		f.stateful = true
	case opMemorySize:
		r.memoryIndex()
	case opMemoryGrow:
		r.memoryIndex()
		f.callBefore(r.pos, helperGrown)
		f.spend(costHost)
	case opI32Const:
		r.signed(32)
	case opI64Const:
		r.signed(64)
	case opF32Const:
		r.skip(4)
	case opF64Const:
		r.skip(8)
	case opRefNull:
		r.refType()
	case opRefFunc:
		f.edit(at, editRefFunc, f.funcIndex(r))
		f.spend(costHost)
	case prefixMisc:
		f.misc(at)
	case prefixSIMD:
		r.simd()
		f.spend(costMemory)
	default:
		switch {
		case op >= opFirstNumeric && op <= opLastNumeric:
		case op >= opFirstLoad && op < opMemorySize:
			r.memoryArgument()
			f.spend(costMemory)
		default:
			r.unknownOpcode(op)
		}
	}
}

func (f *function) directCall(at int) {
	callee := f.r.index("function", len(f.funcs))
	if f.r.err != nil {
		return
	}
	cost := costHost
	if callee >= f.imports {
		cost, f.calls, f.region().calls = costCall, true, true
		f.edit(at, editCall, f.renumber(callee))
	}
	f.call(f.signature(f.funcs[callee]), cost)
}

func (f *function) call(callee signature, cost int) {
	f.spend(cost + callee.params + callee.results)
}

// misc reads the rest of an instruction that starts with prefixMisc.
// Every bulk operation takes its length last, so a helper can see it on top of the stack.
func (f *function) misc(at int) {
	r := f.r
	op := r.u32()
	switch op {
	case miscMemoryInit, miscMemoryCopy, miscMemoryFill:
		if op == miscMemoryInit {
			r.u32()
		}
		if op == miscMemoryCopy {
			r.memoryIndex()
		}
		r.memoryIndex()
		f.callBefore(at, helperBytes)
		f.spend(costCall)
	case miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		if op == miscTableInit || op == miscTableCopy {
			r.u32()
		}
		r.u32()
		f.callBefore(at, helperEntries)
		f.spend(costHost)
		f.stateful = true
	case miscDataDrop, miscElemDrop:
		r.u32()
		f.stateful = true
	case miscTableSize:
		r.u32()
	default:
		if op > miscTableFill {
			r.fail("unknown opcode 0xfc %#x", op)
		}
	}
}

// frameSize estimates the native stack that a call to the function takes.
func (f *function) frameSize() int {
	return 64 + 8*f.variables + (f.r.pos-f.code)/4
}
