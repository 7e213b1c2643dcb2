#include "go_asm.h"
#include "textflag.h"
#include "shared_amd64.h"

// With 16 registers, a tile is done in strips of columns. STRIP is a strip's offset in bytes.
#define STRIP SI

#define START_STRIP \
	READ_TILE; \
	ADDQ STRIP, B; \
	MOVQ tile_start(DI), ROW

#define NEXT_STRIP(bytes, loop) \
	ADDQ $bytes, STRIP; \
	CMPQ STRIP, $256; \
	JNE  loop

#define LOAD(offset, a, b) \
	VMOVUPS offset(ROW)(STRIP*1), a; \
	VMOVUPS (offset+32)(ROW)(STRIP*1), b

#define STORE(offset, a, b) \
	VMOVUPS a, offset(ROW)(STRIP*1); \
	VMOVUPS b, (offset+32)(ROW)(STRIP*1)

#define START_ROW(a, b) \
	LOAD(0, a, b); \
	ADDQ tile_startStride(DI), ROW

#define FINISH_ROW(a, b) \
	STORE(0, a, b); \
	ADDQ tile_cStride(DI), ROW

#define SIX_ROWS(F) \
	F(Y0, Y1); \
	F(Y2, Y3); \
	F(Y4, Y5); \
	F(Y6, Y7); \
	F(Y8, Y9); \
	F(Y10, Y11)

#define MULTIPLY(element, a, b) \
	VBROADCASTSS element, Y14; \
	VFMADD231PS  Y12, Y14, a; \
	VFMADD231PS  Y13, Y14, b

TEXT ·sixRowsAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	XORQ STRIP, STRIP

strip:
	START_STRIP
	SIX_ROWS(START_ROW)
	PCALIGN $64

step:
	VMOVUPS (B), Y12
	VMOVUPS 32(B), Y13
	MULTIPLY((A), Y0, Y1)
	MULTIPLY((A)(STRIDE*1), Y2, Y3)
	MULTIPLY((A)(STRIDE*2), Y4, Y5)
	MULTIPLY((A)(STRIDE3*1), Y6, Y7)
	MULTIPLY((A)(STRIDE*4), Y8, Y9)
	MULTIPLY((A)(STRIDE5*1), Y10, Y11)
	NEXT_STEP(step)

	MOVQ tile_c(DI), ROW
	SIX_ROWS(FINISH_ROW)
	NEXT_STRIP(64, strip)
	VZEROUPPER
	RET

#define MULTIPLY_COLUMNS(offset, upper, lower) \
	VMOVUPS     offset(B), Y12; \
	VFMADD231PS Y12, Y13, upper; \
	VFMADD231PS Y12, Y14, lower

TEXT ·twoRowsAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	XORQ STRIP, STRIP

strip:
	START_STRIP
	LOAD(64, Y2, Y3)
	START_ROW(Y0, Y1)
	LOAD(64, Y6, Y7)
	LOAD(0, Y4, Y5)

step:
	VBROADCASTSS (A), Y13
	VBROADCASTSS (A)(STRIDE*1), Y14
	MULTIPLY_COLUMNS(0, Y0, Y4)
	MULTIPLY_COLUMNS(32, Y1, Y5)
	MULTIPLY_COLUMNS(64, Y2, Y6)
	MULTIPLY_COLUMNS(96, Y3, Y7)
	NEXT_STEP(step)

	MOVQ tile_c(DI), ROW
	STORE(64, Y2, Y3)
	FINISH_ROW(Y0, Y1)
	STORE(64, Y6, Y7)
	STORE(0, Y4, Y5)
	NEXT_STRIP(128, strip)
	VZEROUPPER
	RET

// sum = sum × x + a coefficient
#define HORNER(name, i, x, sum) \
	VBROADCASTSS CONSTANT(name, i), Y14; \
	VFMADD213PS  Y14, x, sum

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ         x_base+0(FP), AX
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS CONSTANT(coefficients_rootHalf, 0), Y5
	VBROADCASTSS CONSTANT(coefficients_erfMost, 0), Y6
	VBROADCASTSS CONSTANT(coefficients_erfLeast, 0), Y7
	VBROADCASTSS CONSTANT(coefficients_half, 0), Y8

vector:
	VMOVUPS      (AX), Y0
	VMULPS       Y5, Y0, Y1
	VMINPS       Y6, Y1, Y1
	VMAXPS       Y7, Y1, Y1
	VMULPS       Y1, Y1, Y2
	VBROADCASTSS CONSTANT(coefficients_numerator, 0), Y3
	HORNER(coefficients_numerator, 1, Y2, Y3)
	HORNER(coefficients_numerator, 2, Y2, Y3)
	HORNER(coefficients_numerator, 3, Y2, Y3)
	HORNER(coefficients_numerator, 4, Y2, Y3)
	HORNER(coefficients_numerator, 5, Y2, Y3)
	HORNER(coefficients_numerator, 6, Y2, Y3)
	VBROADCASTSS CONSTANT(coefficients_denominator, 0), Y4
	HORNER(coefficients_denominator, 1, Y2, Y4)
	HORNER(coefficients_denominator, 2, Y2, Y4)
	HORNER(coefficients_denominator, 3, Y2, Y4)
	HORNER(coefficients_denominator, 4, Y2, Y4)
	VMULPS       Y1, Y3, Y3
	VDIVPS       Y4, Y3, Y3 // erf
	VMULPS       Y8, Y0, Y0
	VFMADD213PS  Y0, Y0, Y3
	VMOVUPS      Y3, (AX)
	ADDQ         $32, AX
	SUBQ         $8, CX
	JNZ          vector
	VZEROUPPER
	RET

// The power's whole part is added to the result's exponent. VMAXPS keeps a NaN in its first operand.
#define POWER(offset, largest, sum) \
	VMOVUPS      offset(ROW)(STRIP*1), Y8; \
	VSUBPS       largest, Y8, Y8; \
	VMAXPS       Y8, Y11, Y8; \
	VCVTPS2DQ    Y8, Y9; \
	VCVTDQ2PS    Y9, Y10; \
	VSUBPS       Y10, Y8, Y8; \
	VBROADCASTSS CONSTANT(coefficients_power, 0), Y10; \
	HORNER(coefficients_power, 1, Y8, Y10); \
	HORNER(coefficients_power, 2, Y8, Y10); \
	HORNER(coefficients_power, 3, Y8, Y10); \
	HORNER(coefficients_power, 4, Y8, Y10); \
	HORNER(coefficients_power, 5, Y8, Y10); \
	VPSLLD       $23, Y9, Y9; \
	VPADDD       Y9, Y10, Y10; \
	VMOVUPS      Y10, offset(ROW)(STRIP*1); \
	VADDPS       Y10, sum, sum

TEXT ·softmaxAVX2(SB), NOSPLIT, $0-32
	MOVQ         x_base+0(FP), AX
	MOVQ         x_len+8(FP), CX
	LEAQ         (AX)(CX*4), CX
	VBROADCASTSS CONSTANT(coefficients_lowest, 0), Y11
	XORQ         STRIP, STRIP

strip:
	MOVQ AX, ROW
	LOAD(0, Y0, Y1)

largest:
	VMAXPS (ROW)(STRIP*1), Y0, Y0
	VMAXPS 32(ROW)(STRIP*1), Y1, Y1
	ADDQ   $256, ROW
	CMPQ   ROW, CX
	JNE    largest

	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	MOVQ   AX, ROW

powers:
	POWER(0, Y0, Y2)
	POWER(32, Y1, Y3)
	ADDQ $256, ROW
	CMPQ ROW, CX
	JNE  powers

	MOVQ sums+24(FP), ROW
	STORE(0, Y2, Y3)
	NEXT_STRIP(64, strip)
	VZEROUPPER
	RET

// Every lane becomes the sum of the lanes, over the length in Y3.
#define AVERAGE(y) \
	VPERM2F128 $1, y, y, Y14; \
	VADDPS     Y14, y, y; \
	VHADDPS    y, y, y; \
	VHADDPS    y, y, y; \
	VDIVPS     Y3, y, y

#define NEXT_VECTOR(loop) \
	ADDQ $8, DX; \
	CMPQ DX, CX; \
	JLT  loop; \
	XORQ DX, DX

TEXT ·addNormAVX2(SB), NOSPLIT, $0-124
	MOVQ         dst_base+0(FP), DI
	MOVQ         x_base+24(FP), AX
	MOVQ         x_len+32(FP), CX
	MOVQ         y_base+48(FP), BX
	MOVQ         gain_base+72(FP), R8
	MOVQ         bias_base+96(FP), R9
	VBROADCASTSS epsilon+120(FP), Y4
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	VCVTSI2SSQ   CX, X0, X3
	VBROADCASTSS X3, Y3
	XORQ         DX, DX

mean:
	VMOVUPS (AX)(DX*4), Y2
	VADDPS  (BX)(DX*4), Y2, Y2
	VMOVUPS Y2, (AX)(DX*4)
	VADDPS  Y2, Y0, Y0
	NEXT_VECTOR(mean)
	AVERAGE(Y0)

variance:
	VSUBPS (AX)(DX*4), Y0, Y2
	VMULPS Y2, Y2, Y2
	VADDPS Y2, Y1, Y1
	NEXT_VECTOR(variance)
	AVERAGE(Y1)
	VADDPS  Y4, Y1, Y1
	VSQRTPS Y1, Y1
	VDIVPS  Y3, Y3, Y2 // 1
	VDIVPS  Y1, Y2, Y1

scale:
	VMOVUPS     (AX)(DX*4), Y2
	VSUBPS      Y0, Y2, Y2
	VMULPS      Y1, Y2, Y2
	VMOVUPS     (R8)(DX*4), Y5
	VFMADD213PS (R9)(DX*4), Y5, Y2
	VMOVUPS     Y2, (DI)(DX*4)
	NEXT_VECTOR(scale)
	VZEROUPPER
	RET

#define READ_SCALED(y) \
	VMULPS (R10), Y12, y; \
	ADDQ   R9, R10

// Each half of the four registers is transposed as 4×4.
#define TRANSPOSE_HALVES(a, b, c, d) \
	VUNPCKLPS b, a, Y8; \
	VUNPCKHPS b, a, Y9; \
	VUNPCKLPS d, c, Y10; \
	VUNPCKHPS d, c, Y11; \
	VUNPCKLPD Y10, Y8, a; \
	VUNPCKHPD Y10, Y8, b; \
	VUNPCKLPD Y11, Y9, c; \
	VUNPCKHPD Y11, Y9, d

#define WRITE_HALVES(which, upper, lower) \
	VPERM2F128 $which, lower, upper, Y8; \
	VMOVUPS    Y8, (R11); \
	ADDQ       R8, R11

#define WRITE_FOUR_ROWS(which) \
	WRITE_HALVES(which, Y0, Y4); \
	WRITE_HALVES(which, Y1, Y5); \
	WRITE_HALVES(which, Y2, Y6); \
	WRITE_HALVES(which, Y3, Y7)

TEXT ·transposeAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dstStride+24(FP), R8
	MOVQ src_base+32(FP), SI
	MOVQ srcStride+56(FP), R9
	MOVQ scales_base+64(FP), BX
	MOVQ scales_len+72(FP), AX
	MOVQ rows+88(FP), CX
	SHLQ $2, R8
	SHLQ $2, R9
	XORQ DX, DX

columns:
	VMOVUPS (BX), Y12
	MOVQ    SI, R10

block:
	READ_SCALED(Y0)
	READ_SCALED(Y1)
	READ_SCALED(Y2)
	READ_SCALED(Y3)
	READ_SCALED(Y4)
	READ_SCALED(Y5)
	READ_SCALED(Y6)
	READ_SCALED(Y7)
	TRANSPOSE_HALVES(Y0, Y1, Y2, Y3)
	TRANSPOSE_HALVES(Y4, Y5, Y6, Y7)
	LEAQ (DI)(DX*4), R11
	WRITE_FOUR_ROWS(0x20)
	WRITE_FOUR_ROWS(0x31)
	NEXT_VECTOR(block)

	ADDQ $32, SI
	ADDQ $32, BX
	LEAQ (DI)(R8*8), DI
	SUBQ $8, AX
	JNZ  columns
	VZEROUPPER
	RET
