package meter

import (
	"math"
	"slices"
)

// The figures in this file describe wazero 1.12's compiler on amd64. They were fitted
// to generated worst cases and checked against Go, Rust, clang and Haskell output.

// Weights of whatever starts a basic block, the injected code included.
const (
	weightTarget = 1 // one of a br_table's, or a return
	weightBranch = 4
	weightBulk   = 6
)

var blockWeights = [...]int{opBlock: 2, opIf: 4, opLoop: 12}

const (
	registers = 8             // operands that fit in registers
	unreached = math.MaxInt32 // shape.known where control cannot arrive
)

// tally counts what makes a function slow to compile or its frame large.
type tally struct {
	instructions int
	checks       int // instructions that come with a check, such as loads
	callSites    int
	passed       int // values handed to calls and branches
	blocks       int // by weight
	carried      int // operands that outlive a block, times its weight
	recalled     int // bounds checks that are remembered across a block, times its weight
	sets         int // writes to locals
	spills       int // operands that cannot stay in a register
}

// repeat counts everything since before another n times.
func (t *tally) repeat(before tally, n int) {
	t.instructions += n * (t.instructions - before.instructions)
	t.checks += n * (t.checks - before.checks)
	t.callSites += n * (t.callSites - before.callSites)
	t.passed += n * (t.passed - before.passed)
	t.blocks += n * (t.blocks - before.blocks + weightBranch)
	t.carried += n * (t.carried - before.carried)
	t.recalled += n * (t.recalled - before.recalled)
	t.sets += n * (t.sets - before.sets)
	t.spills += n * (t.spills - before.spills)
}

// shape follows a function's values closely enough to tally them.
type shape struct {
	tally
	height, highest int // of the operand stack
	spilled         int // operands at its bottom that are already counted as spills
	known           int // checks made on every path to here
	globalReads     int
	vectors         bool

	// A local is wide if it is read outside the basic block that set it.
	// Unoptimized code has thousands of locals, but few wide ones.
	wide  int
	block int32
	setIn []int32 // for each local, the block, or -1 once it is wide
}

func (s *shape) reset(variables int) {
	setIn := slices.Grow(s.setIn[:0], variables)[:variables]
	clear(setIn)
	*s = shape{block: 1, setIn: setIn}
}

func (s *shape) operands(pops, pushes int) {
	s.height = max(s.height-pops, 0)
	s.spilled = min(s.spilled, s.height)
	if s.height += pushes; s.height > registers {
		s.highest = max(s.highest, s.height)
		s.spill(s.height - registers)
	}
}

// spill counts the lowest n operands.
func (s *shape) spill(n int) {
	if n > s.spilled {
		s.spills += n - s.spilled
		s.spilled = n
	}
}

// split starts a basic block.
func (s *shape) split(weight int) {
	s.block++
	s.blocks += weight
	s.carried += weight * s.height
	if s.known < unreached {
		s.recalled += weight * s.known
	}
}

func (s *shape) access(op byte, local int) {
	setIn := &s.setIn[local]
	if op == opLocalGet {
		s.operands(0, 1)
		if *setIn >= 0 && *setIn != s.block {
			*setIn = -1
			s.wide++
		}
		return
	}
	if op == opLocalSet {
		s.operands(1, 0)
	}
	s.sets++
	if *setIn >= 0 {
		*setIn = s.block
	}
}

// frameSize estimates the native stack that a call to the function takes. wazero gives
// every spilled value a slot of its own, so a frame grows with the code, not only the locals.
// Real frames average two thirds of this. One crafted to be far larger still meets
// wazero's own ceiling.
func (f *function) frameSize() int {
	slots := 8*(f.wide+f.spills) + 4*f.sets + 2*f.passed
	if f.vectors {
		slots *= 2
	}
	// Fuel is paid ahead, so a deep stack could run all its functions' tails without a tick.
	return max(64+slots, (f.prepaid+f.regions[0].longest)/4)
}

// compileTime estimates in nanoseconds how long wazero takes over the function.
// It cannot be interrupted, and is worse than linear in blocks and in what lives across them.
func (f *function) compileTime() float64 {
	n := func(count int) float64 { return float64(count) }
	// wazero treats a global as a variable, and reloads each mutable one after every call.
	wide := n(f.wide + min(f.globals, f.globalReads))
	linear := 8000 + 1000*n(f.instructions) + 8000*n(f.checks) + 2000*n(f.passed) + 3000*n(f.callSites) +
		10*n(f.globals) + 600*n(f.mutable)*n(f.callSites)
	crossing := n(f.blocks)*(2*n(f.blocks)+wide*(400+6*wide)) + 80*n(f.carried) + 20*n(f.recalled)
	return linear + crossing + 10*n(f.highest)*n(f.highest)
}

// checkCompileTime refuses a function that is too slow to compile, alone or with those before it.
func (f *function) checkCompileTime() {
	const remedy = "split up large functions, or build with optimization"
	ns := f.compileTime()
	f.overdraft += ns - compileTimePerByte*float64(f.r.pos-f.start)
	switch {
	case ns > maxCompileTime || f.checks+f.callSites > maxChecks:
		f.r.fail("function %d is too complex to compile; %s", f.index, remedy)
	case f.overdraft > maxCompileTime:
		f.r.fail("the code up to function %d is too complex to compile for its size; %s", f.index, remedy)
	}
}
