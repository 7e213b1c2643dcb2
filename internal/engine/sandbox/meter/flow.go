package meter

// frame is an open block, loop or if, or the body itself.
type frame struct {
	op     byte
	sig    signature
	base   int  // operands beneath its own
	region int  // the region that the frame's end belongs to
	fork   flow // what reaches its start, and so an else arm
	joined flow // what branches to its end
}

// flow sums up the paths to one point in the code.
type flow struct {
	path  int // as in region
	known int // as in shape
}

func (a flow) join(b flow) flow { return flow{max(a.path, b.path), min(a.known, b.known)} }

var noFlow = flow{known: unreached}

func (f *function) here() flow     { return flow{f.region().path, f.known} }
func (f *function) resume(to flow) { f.region().path, f.known = to.path, to.known }

// stop follows an instruction that never falls through.
func (f *function) stop() { f.resume(noFlow) }

// region is the code that one charge pays for: a loop's body or the function's,
// less the loops inside. Control only moves forward there, so a pass through it
// costs at most its longest path. Charging for all its code instead would bill
// each jump in a Go function, which is one loop around a br_table, for the whole function.
type region struct {
	path    int // the fuel on the longest path to the current instruction
	longest int
	calls   bool // to the guest's own functions

	// For a loop:
	head   int   // its edit
	body   int   // the offset of its first instruction
	before tally // the function up to the loop
	params bool  // it takes operands
	nested bool  // it holds another loop
}

func (f *function) region() *region { return &f.regions[len(f.regions)-1] }

func (f *function) spend(fuel int) {
	g := f.region()
	g.path += fuel
	g.longest = max(g.longest, g.path)
}

func (f *function) open(op byte, at int) {
	r := f.r
	sig := f.blockType()
	if len(f.frames) > maxNesting {
		r.tooMany("nested blocks", uint64(len(f.frames)), maxNesting)
	}
	if op == opIf {
		f.operands(1, 0)
	}
	f.split(blockWeights[op])
	f.frames = append(f.frames, frame{
		op: op, sig: sig, base: max(f.height-sig.params, 0),
		region: len(f.regions) - 1, fork: f.here(), joined: noFlow,
	})
	if op == opLoop {
		f.region().nested = true
		f.regions = append(f.regions, region{head: len(f.edits), body: r.pos, before: f.tally, params: sig.params > 0})
		f.edit(at, editLoop, 0)
	}
}

func (f *function) blockType() signature {
	r := f.r
	switch {
	case r.left() == 0 || r.data[r.pos] == typeEmpty:
		r.byte()
	case r.data[r.pos]&0xc0 == 0x40:
		r.valueType()
		return signature{results: 1}
	default:
		i := r.signed(33)
		if i >= 0 && i < int64(len(f.types)) {
			return f.types[i]
		}
		r.fail("type index %d is out of range", i)
	}
	return signature{}
}

func (f *function) otherwise() {
	top := &f.frames[len(f.frames)-1]
	if top.op != opIf {
		f.r.fail("else without if")
	}
	f.height = top.base + top.sig.params
	f.split(0)
	top.op, top.joined = opElse, top.joined.join(f.here())
	f.resume(top.fork)
}

func (f *function) close() {
	top := f.frames[len(f.frames)-1]
	f.frames = f.frames[:len(f.frames)-1]
	f.height = top.base + top.sig.results
	f.split(0)
	switch top.op {
	case opLoop:
		f.closeLoop(f.region())
		f.regions = f.regions[:len(f.regions)-1]
	case opIf:
		f.resume(f.here().join(top.joined).join(top.fork))
	default:
		f.resume(f.here().join(top.joined))
	}
}

// closeLoop decides how the loop that has just ended pays.
func (f *function) closeLoop(g *region) {
	head := &f.edits[g.head]
	head.arg = g.longest
	f.prepaid += g.longest
	if g.params {
		head.at, head.kind = head.end, editCharge
		return
	}
	size := f.r.pos - g.body
	if g.nested || g.calls || size > maxUnrolledBody {
		return
	}
	if passes := min(unrolledFuel/g.longest, maxPasses); passes > 1 && f.copied < maxCopied {
		f.copied += (passes - 1) * size
		f.repeat(g.before, passes-1)
		head.kind, head.passes = editUnroll, uint8(passes)
		f.edit(f.r.pos-1, editUnrollEnd, 0)
	}
}

func (f *function) branch() {
	at := f.r.pos
	label := f.r.index("label", len(f.frames))
	target := &f.frames[len(f.frames)-1-label]
	f.passed += max(target.sig.params, target.sig.results)
	target.joined = target.joined.join(flow{f.regions[target.region].path, f.known})

	// Unrolling the innermost loop would put blocks between this branch and its target.
	inner := len(f.regions) - 1
	leaves := target.region < inner-1 || target.region < inner && target.op != opLoop
	if leaves && at-f.region().body <= maxUnrolledBody {
		f.edit(at, editLabel, label)
	}
}
