package meter

// function scans one body at a time and notes where to inject code.
type function struct {
	*module
	shape
	r *reader

	index       int
	sig         signature
	start, code int  // offsets of the local declarations and the first instruction
	variables   int  // parameters and locals
	calls       bool // to the guest's own functions, so it can recurse
	frames      []frame
	regions     []region
	edits       []edit
	copied      int // bytes that unrolling has added
	prepaid     int // the fuel for one pass of every loop
}

func (f *function) scan(index int) {
	r := f.r
	f.index, f.sig, f.start = index, f.signature(f.funcs[index]), r.pos
	f.calls, f.copied, f.prepaid = false, 0, 0
	f.declareLocals()
	f.code = r.pos
	f.reset(f.variables)
	f.frames = append(f.frames[:0], frame{op: opBlock, sig: signature{results: f.sig.results}})
	f.regions = append(f.regions[:0], region{})
	f.edits = f.edits[:0]
	for len(f.frames) > 0 && r.err == nil {
		if g := f.region(); g.path >= maxRun {
			f.edit(r.pos, editCharge, g.path)
			g.path = 0
		}
		f.spend(1)
		f.instructions++
		f.instruction()
	}
	f.checkCompileTime()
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
	case opNop, opRefIsNull:
	case opDrop:
		f.operands(1, 0)
	case opSelect:
		f.operands(3, 1)
	case opUnreachable:
		f.stop()
	case opBlock, opLoop, opIf:
		f.open(op, at)
	case opElse:
		f.otherwise()
	case opEnd:
		f.close()
	case opBr:
		f.branch()
		f.stop()
	case opBrIf:
		f.operands(1, 0)
		f.branch()
		f.split(weightBranch)
	case opBrTable:
		r.each(r.count("branch targets", maxFunctionSize)+1, func(int) {
			f.branch()
			f.split(weightTarget)
		})
		f.stop()
	case opReturn:
		f.edit(at, editReturn, len(f.frames)-1)
		f.split(weightTarget)
		f.stop()
	case opCall:
		f.directCall(at)
	case opCallIndirect:
		f.operands(1, 0)
		f.checks += 3
		f.call(f.signature(r.index("type", len(f.types))), costCall)
		f.calls, f.region().calls = true, true
		r.u32()
	case opSelectTyped:
		if r.byte() != 1 {
			r.fail("select must name one type")
		}
		r.valueType()
		f.operands(3, 1)
	case opLocalGet, opLocalSet, opLocalTee:
		if local := r.index("local", f.variables); r.err == nil {
			f.access(op, local)
		}
	case opGlobalGet:
		r.index("global", f.globals)
		f.operands(0, 1)
		f.globalReads++
	case opGlobalSet:
		r.index("global", f.globals)
		f.operands(1, 0)
	case opTableGet:
		r.u32()
		f.checked(1, 1)
	case opTableSet:
		r.u32()
		f.checked(2, 0)
		f.stateful = true
	case opMemorySize:
		r.memoryIndex()
		f.operands(0, 1)
	case opMemoryGrow:
		r.memoryIndex()
		f.callBefore(r.pos, helperGrown)
		f.call(signature{params: 1, results: 1}, costHost)
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull:
		r.literal(op)
		f.operands(0, 1)
	case opRefFunc:
		f.callBefore(at, helperReference)
		f.call(signature{}, costHost)
		f.edit(at, editRefFunc, f.funcIndex(r))
		f.call(signature{results: 1}, costHost)
	case prefixMisc:
		f.misc(at)
	case prefixSIMD:
		f.vectors = true
		f.checked(r.simd())
	default:
		switch {
		case op >= opFirstNumeric && op <= opLastNumeric:
			if f.operands(numericOperands(op), 1); checkedNumeric[op] {
				f.checked(0, 0)
			}
		case op >= opFirstLoad && op < opFirstStore:
			r.memoryArgument()
			f.checked(1, 1)
		case op >= opFirstStore && op < opMemorySize:
			r.memoryArgument()
			f.checked(2, 0)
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
	f.operands(callee.params, 0)
	f.spill(f.height)
	f.operands(0, callee.results)
	f.callSites++
	f.passed += callee.params + callee.results
}

// checked counts an instruction that compiles to several, such as an access and its bounds check.
func (f *function) checked(pops, pushes int) {
	f.spend(costChecked)
	f.operands(pops, pushes)
	f.checks++
	f.known = min(f.known, unreached-1) + 1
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
		f.bulk(signature{params: 3}, costCall)
	case miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		if op == miscTableInit || op == miscTableCopy {
			r.u32()
		}
		r.u32()
		f.callBefore(at, helperEntries)
		if op == miscTableGrow {
			f.callBefore(at, helperTableGrow)
			f.call(signature{params: 1, results: 1}, costHost)
			f.bulk(signature{params: 2, results: 1}, costHost)
		} else {
			f.bulk(signature{params: 3}, costHost)
		}
		f.stateful = true
	case miscDataDrop, miscElemDrop:
		r.u32()
		f.stateful = true
	case miscTableSize:
		r.u32()
		f.operands(0, 1)
	default:
		if op > miscTableFill {
			r.fail("unknown opcode 0xfc %#x", op)
		}
		f.checked(1, 1)
	}
}

func (f *function) bulk(sig signature, cost int) {
	f.call(sig, cost)
	f.split(weightBulk)
	f.checks += 4
}
