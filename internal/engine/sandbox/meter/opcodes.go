package meter

const (
	typeEmpty     = 0x40
	typeFunc      = 0x60
	typeExternref = 0x6f
	typeFuncref   = 0x70
	typeV128      = 0x7b
	typeI32       = 0x7f
)

const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstLoad    = 0x28
	opFirstStore   = 0x36
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32Eq        = 0x46
	opI32GtU       = 0x4b
	opI32GeS       = 0x4e
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Mul       = 0x6c
	opI32ShrU      = 0x76
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	prefixGC       = 0xfb
	prefixMisc     = 0xfc
	prefixSIMD     = 0xfd
	prefixAtomic   = 0xfe
)

// Opcodes after prefixMisc. The saturating conversions come first.
const (
	miscMemoryInit = 8 + iota
	miscDataDrop
	miscMemoryCopy
	miscMemoryFill
	miscTableInit
	miscElemDrop
	miscTableCopy
	miscTableGrow
	miscTableSize
	miscTableFill
)

const simdConst = 0x0c

const (
	featureExceptions    = "exception handling"
	featureExtendedConst = "extended constant expressions"
	featureGC            = "garbage collection or typed references"
	featureMemory64      = "memory64"
	featureMultiMemory   = "multi-memory"
	featureRelaxedSIMD   = "relaxed SIMD"
	featureTailCalls     = "tail calls"
	featureThreads       = "threads"
)

func (r *reader) unknownOpcode(op byte) {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		r.unsupported(featureExceptions)
	case 0x12, 0x13:
		r.unsupported(featureTailCalls)
	case 0x14, 0x15, 0xd3, 0xd4, 0xd5, 0xd6, prefixGC:
		r.unsupported(featureGC)
	case prefixAtomic:
		r.unsupported(featureThreads)
	default:
		r.fail("unknown opcode %#x", op)
	}
}

// literal reads the immediate of an instruction that pushes a constant.
func (r *reader) literal(op byte) {
	switch op {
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
	}
}

// opcodeSet takes inclusive ranges.
func opcodeSet(ranges [][2]int) (set [256]bool) {
	for _, r := range ranges {
		for op := r[0]; op <= r[1]; op++ {
			set[op] = true
		}
	}
	return set
}

var (
	unaryNumeric = opcodeSet([][2]int{
		{0x45, 0x45}, {0x50, 0x50}, {0x67, 0x69}, {0x79, 0x7b}, {0x8b, 0x91}, {0x99, 0x9f}, {0xa7, 0xc4},
	})
	// Integer division, and conversions between integers and floats.
	checkedNumeric = opcodeSet([][2]int{{0x6d, 0x70}, {0x7f, 0x82}, {0xa8, 0xab}, {0xae, 0xba}})

	unarySIMD = opcodeSet([][2]int{
		{0x00, 0x0a}, {0x0f, 0x16}, {0x18, 0x19}, {0x1b, 0x1b}, {0x1d, 0x1d}, {0x1f, 0x1f}, {0x21, 0x21},
		{0x4d, 0x4d}, {0x53, 0x53}, {0x5c, 0x64}, {0x67, 0x6a}, {0x74, 0x75}, {0x7a, 0x7a}, {0x7c, 0x81},
		{0x83, 0x84}, {0x87, 0x8a}, {0x94, 0x94}, {0xa0, 0xa4}, {0xa7, 0xaa}, {0xc0, 0xc4}, {0xc7, 0xca},
		{0xe0, 0xe3}, {0xec, 0xef}, {0xf8, 0xff},
	})
	unassignedSIMD = opcodeSet([][2]int{
		{0x9a, 0x9a}, {0xa2, 0xa2}, {0xa5, 0xa6}, {0xaf, 0xb0}, {0xb2, 0xb4}, {0xbb, 0xbb}, {0xc2, 0xc2},
		{0xc5, 0xc6}, {0xcf, 0xd0}, {0xd2, 0xd4}, {0xe2, 0xe2}, {0xee, 0xee},
	})
)

func numericOperands(op byte) int {
	if unaryNumeric[op] {
		return 1
	}
	return 2
}

func simdOperands(op byte) (pops, pushes int) {
	switch {
	case op == simdConst:
		return 0, 1
	case op == 0x0b, op >= 0x58 && op <= 0x5b: // stores
		return 2, 0
	case op == 0x52: // bitselect
		return 3, 1
	case unarySIMD[op]:
		return 1, 1
	}
	return 2, 1
}

func (r *reader) memoryArgument() {
	if r.u32() >= 64 { // an alignment with this bit announces a memory index
		r.unsupported(featureMultiMemory)
	}
	r.u32()
}

func (r *reader) memoryIndex() {
	if r.byte() != 0 {
		r.unsupported(featureMultiMemory)
	}
}

// simd reads the rest of an instruction that starts with prefixSIMD.
func (r *reader) simd() (pops, pushes int) {
	start := r.pos
	op := r.u32()
	// wazero takes the opcode to be one byte and runs the 0x01 that follows a
	// high one as a nop. It would read any other padding as instructions we never saw.
	if r.err == nil && r.pos-start != len(appendUnsigned(make([]byte, 0, 5), int(op))) {
		r.fail("SIMD opcode %#x is padded", op)
	}
	switch {
	case op <= 0x0b, op == 0x5c, op == 0x5d:
		r.memoryArgument()
	case op == simdConst, op == 0x0d:
		r.skip(16)
	case op >= 0x15 && op <= 0x22:
		r.skip(1)
	case op >= 0x54 && op <= 0x5b:
		r.memoryArgument()
		r.skip(1)
	case op >= 0x100 && op <= 0x113:
		r.unsupported(featureRelaxedSIMD)
	case op > 0xff || unassignedSIMD[op]:
		r.fail("unknown SIMD opcode %#x", op)
	}
	return simdOperands(byte(op))
}
