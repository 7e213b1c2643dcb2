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
func (r *reader) simd() {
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
}

var unassignedSIMD = [256]bool{
	0x9a: true, 0xa2: true, 0xa5: true, 0xa6: true, 0xaf: true, 0xb0: true, 0xb2: true,
	0xb3: true, 0xb4: true, 0xbb: true, 0xc2: true, 0xc5: true, 0xc6: true, 0xcf: true,
	0xd0: true, 0xd2: true, 0xd3: true, 0xd4: true, 0xe2: true, 0xee: true,
}
