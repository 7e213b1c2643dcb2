#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these instructions on four floats. They take registers' numbers, and set d = n op m.
#define VECTOR(opcode, m, n, d) WORD $(opcode|(m<<16)|(n<<5)|d)
#define ADD4(m, n, d) VECTOR(0x4e20d400, m, n, d)
#define SUB4(m, n, d) VECTOR(0x4ea0d400, m, n, d)
#define MUL4(m, n, d) VECTOR(0x6e20dc00, m, n, d)
#define DIV4(m, n, d) VECTOR(0x6e20fc00, m, n, d)
#define MAX4(m, n, d) VECTOR(0x4e20f400, m, n, d)
#define MIN4(m, n, d) VECTOR(0x4ea0f400, m, n, d)
#define ADD_PAIRS4(m, n, d) VECTOR(0x6e20d400, m, n, d)
#define ROUND_TO_INT4(n, d) VECTOR(0x4e21a800, 0, n, d)
#define TO_FLOAT4(n, d) VECTOR(0x4e21d800, 0, n, d)

// A tile is done in strips of columns. R0 points to the tile, and R10 to R15 into A's rows.
#define STEP R1
#define STRIP R2
#define PANEL R3
#define STEPS R4
#define ROW R5
#define STRIDE R6

#define FIRST_ROW(field, stride) \
	MOVD field(R0), ROW; \
	ADD  STRIP, ROW; \
	MOVD stride(R0), STRIDE

#define START_STRIP \
	MOVD tile_aStep(R0), STEP; \
	MOVD tile_depth(R0), STEPS; \
	MOVD tile_b(R0), PANEL; \
	ADD  STRIP, PANEL; \
	MOVD tile_aStride(R0), STRIDE; \
	MOVD tile_a(R0), R10; \
	ADD  STRIDE, R10, R11; \
	ADD  STRIDE, R11, R12; \
	ADD  STRIDE, R12, R13; \
	ADD  STRIDE, R13, R14; \
	ADD  STRIDE, R14, R15; \
	FIRST_ROW(tile_start, tile_startStride)

#define NEXT_STRIP(bytes, loop) \
	ADD $bytes, STRIP; \
	CMP $256, STRIP; \
	BNE loop

#define START_ROW(a, b, c, d) VLD1.P (ROW)(STRIDE), [a.S4, b.S4, c.S4, d.S4]
#define FINISH_ROW(a, b, c, d) VST1.P [a.S4, b.S4, c.S4, d.S4], (ROW)(STRIDE)

#define TWO_ROWS(F) \
	F(V0, V1, V2, V3); \
	F(V4, V5, V6, V7)

#define SIX_ROWS(F) \
	TWO_ROWS(F); \
	F(V8, V9, V10, V11); \
	F(V12, V13, V14, V15); \
	F(V16, V17, V18, V19); \
	F(V20, V21, V22, V23)

#define MULTIPLY(row, element, a, b, c, d) \
	VLD1R.P (row)(STEP), [element.S4]; \
	VFMLA   V24.S4, element.S4, a.S4; \
	VFMLA   V25.S4, element.S4, b.S4; \
	VFMLA   V26.S4, element.S4, c.S4; \
	VFMLA   V27.S4, element.S4, d.S4

#define MULTIPLY_TWO_ROWS \
	VLD1 (PANEL), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	MULTIPLY(R10, V28, V0, V1, V2, V3); \
	MULTIPLY(R11, V29, V4, V5, V6, V7)

#define NEXT_STEP(loop) \
	ADD  $256, PANEL; \
	SUBS $1, STEPS; \
	BNE  loop

TEXT ·sixRowsNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD $0, STRIP

strip:
	START_STRIP
	SIX_ROWS(START_ROW)

step:
	MULTIPLY_TWO_ROWS
	MULTIPLY(R12, V30, V8, V9, V10, V11)
	MULTIPLY(R13, V31, V12, V13, V14, V15)
	MULTIPLY(R14, V28, V16, V17, V18, V19)
	MULTIPLY(R15, V29, V20, V21, V22, V23)
	NEXT_STEP(step)

	FIRST_ROW(tile_c, tile_cStride)
	SIX_ROWS(FINISH_ROW)
	NEXT_STRIP(64, strip)
	RET

TEXT ·twoRowsNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD $0, STRIP

strip:
	START_STRIP
	TWO_ROWS(START_ROW)

step:
	MULTIPLY_TWO_ROWS
	NEXT_STEP(step)

	FIRST_ROW(tile_c, tile_cStride)
	TWO_ROWS(FINISH_ROW)
	NEXT_STRIP(64, strip)
	RET

// sum = sum × x + coefficient
#define HORNER(coefficient, x, sum) \
	VMOV  coefficient.B16, V15.B16; \
	VFMLA x.S4, sum.S4, V15.S4; \
	VMOV  V15.B16, sum.B16

#define NEXT_CONSTANTS(a, b, c, d) VLD4R.P 16(R7), [a.S4, b.S4, c.S4, d.S4]

TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	MOVD $·constants+coefficients_rootHalf(SB), R7
	NEXT_CONSTANTS(V16, V17, V18, V19) // rootHalf, erfMost, erfLeast, half
	NEXT_CONSTANTS(V20, V21, V22, V23) // numerator in V20 to V26, denominator in V27 to V31
	NEXT_CONSTANTS(V24, V25, V26, V27)
	NEXT_CONSTANTS(V28, V29, V30, V31)

vector:
	VLD1   (R0), [V0.S4]
	MUL4(16, 0, 1)
	MIN4(17, 1, 1)
	MAX4(18, 1, 1)
	MUL4(1, 1, 2)
	VMOV   V20.B16, V3.B16
	HORNER(V21, V2, V3)
	HORNER(V22, V2, V3)
	HORNER(V23, V2, V3)
	HORNER(V24, V2, V3)
	HORNER(V25, V2, V3)
	HORNER(V26, V2, V3)
	VMOV   V27.B16, V4.B16
	HORNER(V28, V2, V4)
	HORNER(V29, V2, V4)
	HORNER(V30, V2, V4)
	HORNER(V31, V2, V4)
	MUL4(1, 3, 3)
	DIV4(4, 3, 3) // erf
	MUL4(19, 0, 0)
	VFMLA  V3.S4, V0.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R1
	BNE    vector
	RET

// The power's whole part is added to the result's exponent. largest and sum are registers' numbers.
#define POWER(largest, sum) \
	VLD1   (ROW), [V8.S4]; \
	SUB4(largest, 8, 8); \
	MAX4(16, 8, 8); \
	ROUND_TO_INT4(8, 9); \
	TO_FLOAT4(9, 10); \
	SUB4(10, 8, 8); \
	VMOV   V17.B16, V10.B16; \
	HORNER(V18, V8, V10); \
	HORNER(V19, V8, V10); \
	HORNER(V20, V8, V10); \
	HORNER(V21, V8, V10); \
	HORNER(V22, V8, V10); \
	VSHL   $23, V9.S4, V9.S4; \
	VADD   V9.S4, V10.S4, V10.S4; \
	VST1.P [V10.S4], 16(ROW); \
	ADD4(10, sum, sum)

TEXT ·softmaxNEON(SB), NOSPLIT, $0-32
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	MOVD  sums+24(FP), R3
	ADD   R1<<2, R0, R1
	MOVD  $·constants+coefficients_lowest(SB), R7
	NEXT_CONSTANTS(V16, V17, V18, V19) // lowest, and power in V17 to V22
	VLD3R (R7), [V20.S4, V21.S4, V22.S4]
	MOVD  $0, STRIP

strip:
	ADD  STRIP, R0, ROW
	VLD1 (ROW), [V0.S4, V1.S4, V2.S4, V3.S4]

largest:
	VLD1 (ROW), [V4.S4, V5.S4, V6.S4, V7.S4]
	MAX4(4, 0, 0)
	MAX4(5, 1, 1)
	MAX4(6, 2, 2)
	MAX4(7, 3, 3)
	ADD  $256, ROW
	CMP  R1, ROW
	BLO  largest

	VMOVI $0, V4.B16
	VMOVI $0, V5.B16
	VMOVI $0, V6.B16
	VMOVI $0, V7.B16
	ADD   STRIP, R0, ROW

powers:
	POWER(0, 4)
	POWER(1, 5)
	POWER(2, 6)
	POWER(3, 7)
	ADD $192, ROW
	CMP R1, ROW
	BLO powers

	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R3)
	NEXT_STRIP(64, strip)
	RET

// The first lane becomes the sum of the lanes, over the length in F3.
#define AVERAGE(number, scalar) \
	ADD_PAIRS4(number, number, number); \
	ADD_PAIRS4(number, number, number); \
	FDIVS F3, scalar

#define NEXT_VECTOR(loop) \
	CMP  R2, ROW; \
	BLO  loop; \
	MOVD R1, ROW

TEXT ·addNormNEON(SB), NOSPLIT, $0-124
	MOVD   dst_base+0(FP), R0
	MOVD   x_base+24(FP), R1
	MOVD   x_len+32(FP), R2
	MOVD   y_base+48(FP), R3
	MOVD   gain_base+72(FP), R4
	MOVD   bias_base+96(FP), R6
	FMOVS  epsilon+120(FP), F4
	SCVTFS R2, F3
	ADD    R2<<2, R1, R2
	VMOVI  $0, V0.B16
	VMOVI  $0, V1.B16
	MOVD   R1, ROW

mean:
	VLD1   (ROW), [V2.S4]
	VLD1.P 16(R3), [V5.S4]
	ADD4(5, 2, 2)
	VST1.P [V2.S4], 16(ROW)
	ADD4(2, 0, 0)
	NEXT_VECTOR(mean)
	AVERAGE(0, F0)
	VDUP   V0.S[0], V0.S4

variance:
	VLD1.P 16(ROW), [V2.S4]
	SUB4(0, 2, 2)
	VFMLA  V2.S4, V2.S4, V1.S4
	NEXT_VECTOR(variance)
	AVERAGE(1, F1)
	FADDS  F4, F1
	FSQRTS F1, F1
	FMOVS  $1.0, F2
	FDIVS  F1, F2
	VDUP   V2.S[0], V1.S4

scale:
	VLD1.P 16(ROW), [V2.S4]
	VLD1.P 16(R4), [V5.S4]
	VLD1.P 16(R6), [V6.S4]
	SUB4(0, 2, 2)
	MUL4(1, 2, 2)
	VFMLA  V5.S4, V2.S4, V6.S4
	VST1.P [V6.S4], 16(R0)
	NEXT_VECTOR(scale)
	RET

#define READ_SCALED(vector, number) \
	VLD1.P (R10)(R3), [vector.S4]; \
	MUL4(16, number, number)

#define WRITE_JOINED(JOIN, left, right) \
	JOIN   right.D2, left.D2, V0.D2; \
	VST1.P [V0.S4], (R11)(R1)

TEXT ·transposeNEON(SB), NOSPLIT, $0-96
	MOVD dst_base+0(FP), R0
	MOVD dstStride+24(FP), R1
	MOVD src_base+32(FP), R2
	MOVD srcStride+56(FP), R3
	MOVD scales_base+64(FP), R4
	MOVD scales_len+72(FP), R5
	MOVD rows+88(FP), R6
	LSL  $2, R1
	LSL  $2, R3

columns:
	VLD1.P 16(R4), [V16.S4]
	MOVD   R2, R10
	MOVD   $0, R7

block:
	READ_SCALED(V0, 0)
	READ_SCALED(V1, 1)
	READ_SCALED(V2, 2)
	READ_SCALED(V3, 3)
	VZIP1 V1.S4, V0.S4, V4.S4
	VZIP2 V1.S4, V0.S4, V5.S4
	VZIP1 V3.S4, V2.S4, V6.S4
	VZIP2 V3.S4, V2.S4, V7.S4
	ADD   R7<<2, R0, R11
	WRITE_JOINED(VZIP1, V4, V6)
	WRITE_JOINED(VZIP2, V4, V6)
	WRITE_JOINED(VZIP1, V5, V7)
	WRITE_JOINED(VZIP2, V5, V7)
	ADD   $4, R7
	CMP   R6, R7
	BLT   block

	ADD  $16, R2
	ADD  R1<<2, R0
	SUBS $4, R5
	BNE  columns
	RET
