#include "go_asm.h"
#include "textflag.h"
#include "shared_amd64.h"

// A row of a panel is four registers. A tile's sums are in Z0 to Z23, B's row in Z24 to Z27, and A's element in Z28.
#define TWO_ROWS(F) \
	F(Z0, Z1, Z2, Z3); \
	F(Z4, Z5, Z6, Z7)

#define SIX_ROWS(F) \
	TWO_ROWS(F); \
	F(Z8, Z9, Z10, Z11); \
	F(Z12, Z13, Z14, Z15); \
	F(Z16, Z17, Z18, Z19); \
	F(Z20, Z21, Z22, Z23)

#define LOAD(from, a, b, c, d) \
	VMOVUPS (from), a; \
	VMOVUPS 64(from), b; \
	VMOVUPS 128(from), c; \
	VMOVUPS 192(from), d

#define STORE(to, a, b, c, d) \
	VMOVUPS a, (to); \
	VMOVUPS b, 64(to); \
	VMOVUPS c, 128(to); \
	VMOVUPS d, 192(to)

#define START_ROW(a, b, c, d) \
	LOAD(ROW, a, b, c, d); \
	ADDQ tile_startStride(DI), ROW

#define FINISH_ROW(a, b, c, d) \
	STORE(ROW, a, b, c, d); \
	ADDQ tile_cStride(DI), ROW

#define START(ROWS) \
	READ_TILE; \
	MOVQ tile_start(DI), ROW; \
	ROWS(START_ROW)

#define FINISH(ROWS) \
	MOVQ tile_c(DI), ROW; \
	ROWS(FINISH_ROW); \
	VZEROUPPER

#define MULTIPLY(element, a, b, c, d) \
	VBROADCASTSS element, Z28; \
	VFMADD231PS  Z24, Z28, a; \
	VFMADD231PS  Z25, Z28, b; \
	VFMADD231PS  Z26, Z28, c; \
	VFMADD231PS  Z27, Z28, d

TEXT ·sixRowsAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START(SIX_ROWS)
	PCALIGN $64

step:
	LOAD(B, Z24, Z25, Z26, Z27)
	MULTIPLY((A), Z0, Z1, Z2, Z3)
	MULTIPLY((A)(STRIDE*1), Z4, Z5, Z6, Z7)
	MULTIPLY((A)(STRIDE*2), Z8, Z9, Z10, Z11)
	MULTIPLY((A)(STRIDE3*1), Z12, Z13, Z14, Z15)
	MULTIPLY((A)(STRIDE*4), Z16, Z17, Z18, Z19)
	MULTIPLY((A)(STRIDE5*1), Z20, Z21, Z22, Z23)
	NEXT_STEP(step)
	FINISH(SIX_ROWS)
	RET

TEXT ·twoRowsAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START(TWO_ROWS)

step:
	LOAD(B, Z24, Z25, Z26, Z27)
	MULTIPLY((A), Z0, Z1, Z2, Z3)
	MULTIPLY((A)(STRIDE*1), Z4, Z5, Z6, Z7)
	NEXT_STEP(step)
	FINISH(TWO_ROWS)
	RET

// Go's assembler lacks VDPBF16PS Z(24+j), Z28, Z(sum).
#define DOT_PAIRS(j, sum) \
	BYTE $0x62; \
	BYTE $(0x92^((sum&8)<<4)^(sum&16)); \
	BYTE $0x1e; \
	BYTE $0x40; \
	BYTE $0x52; \
	BYTE $(0xc0+((sum&7)<<3)+j)

#define MULTIPLY_PAIRS(element, a, b, c, d) \
	VPBROADCASTD element, Z28; \
	DOT_PAIRS(0, a); \
	DOT_PAIRS(1, b); \
	DOT_PAIRS(2, c); \
	DOT_PAIRS(3, d)

TEXT ·sixRowsBF16(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START(SIX_ROWS)
	PCALIGN $64

step:
	LOAD(B, Z24, Z25, Z26, Z27)
	MULTIPLY_PAIRS((A), 0, 1, 2, 3)
	MULTIPLY_PAIRS((A)(STRIDE*1), 4, 5, 6, 7)
	MULTIPLY_PAIRS((A)(STRIDE*2), 8, 9, 10, 11)
	MULTIPLY_PAIRS((A)(STRIDE3*1), 12, 13, 14, 15)
	MULTIPLY_PAIRS((A)(STRIDE*4), 16, 17, 18, 19)
	MULTIPLY_PAIRS((A)(STRIDE5*1), 20, 21, 22, 23)
	NEXT_STEP(step)
	FINISH(SIX_ROWS)
	RET

TEXT ·twoRowsBF16(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START(TWO_ROWS)

step:
	LOAD(B, Z24, Z25, Z26, Z27)
	MULTIPLY_PAIRS((A), 0, 1, 2, 3)
	MULTIPLY_PAIRS((A)(STRIDE*1), 4, 5, 6, 7)
	NEXT_STEP(step)
	FINISH(TWO_ROWS)
	RET

TEXT ·pairAVX512(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         low_base+24(FP), AX
	MOVQ         high_base+48(FP), BX
	MOVL         $0x8000, DX
	VPBROADCASTD DX, Z2
	MOVL         $0xffff0000, DX
	VPBROADCASTD DX, Z3
	XORQ         DX, DX

vector:
	VPADDD  (AX)(DX*4), Z2, Z0
	VPADDD  (BX)(DX*4), Z2, Z1
	VPSRLD  $16, Z0, Z0
	VPANDD  Z3, Z1, Z1
	VPORD   Z1, Z0, Z0
	VMOVUPS Z0, (DI)(DX*4)
	ADDQ    $16, DX
	CMPQ    DX, CX
	JLT     vector
	VZEROUPPER
	RET

// sum = sum × x + a coefficient
#define HORNER(name, i, x, sum) VFMADD213PS.BCST CONSTANT(name, i), x, sum

TEXT ·geluAVX512(SB), NOSPLIT, $0-24
	MOVQ x_base+0(FP), AX
	MOVQ x_len+8(FP), CX

vector:
	VMOVUPS      (AX), Z0
	VMULPS.BCST  CONSTANT(coefficients_rootHalf, 0), Z0, Z1
	VMINPS.BCST  CONSTANT(coefficients_erfMost, 0), Z1, Z1
	VMAXPS.BCST  CONSTANT(coefficients_erfLeast, 0), Z1, Z1
	VMULPS       Z1, Z1, Z2
	VBROADCASTSS CONSTANT(coefficients_numerator, 0), Z3
	HORNER(coefficients_numerator, 1, Z2, Z3)
	HORNER(coefficients_numerator, 2, Z2, Z3)
	HORNER(coefficients_numerator, 3, Z2, Z3)
	HORNER(coefficients_numerator, 4, Z2, Z3)
	HORNER(coefficients_numerator, 5, Z2, Z3)
	HORNER(coefficients_numerator, 6, Z2, Z3)
	VBROADCASTSS CONSTANT(coefficients_denominator, 0), Z4
	HORNER(coefficients_denominator, 1, Z2, Z4)
	HORNER(coefficients_denominator, 2, Z2, Z4)
	HORNER(coefficients_denominator, 3, Z2, Z4)
	HORNER(coefficients_denominator, 4, Z2, Z4)
	VMULPS       Z1, Z3, Z3
	VDIVPS       Z4, Z3, Z3                             // erf
	VMULPS.BCST  CONSTANT(coefficients_half, 0), Z0, Z0
	VFMADD213PS  Z0, Z0, Z3
	VMOVUPS      Z3, (AX)
	ADDQ         $64, AX
	SUBQ         $16, CX
	JNZ          vector
	VZEROUPPER
	RET

// VMAXPS gives its first operand when either is NaN, so this order keeps a NaN.
#define POWER(offset, largest, sum) \
	VMOVUPS      offset(DX), Z8; \
	VSUBPS       largest, Z8, Z8; \
	VMAXPS       Z8, Z11, Z8; \
	VRNDSCALEPS  $0, Z8, Z9; \
	VSUBPS       Z9, Z8, Z8; \
	VBROADCASTSS CONSTANT(coefficients_power, 0), Z10; \
	HORNER(coefficients_power, 1, Z8, Z10); \
	HORNER(coefficients_power, 2, Z8, Z10); \
	HORNER(coefficients_power, 3, Z8, Z10); \
	HORNER(coefficients_power, 4, Z8, Z10); \
	HORNER(coefficients_power, 5, Z8, Z10); \
	VSCALEFPS    Z9, Z10, Z10; \
	VMOVUPS      Z10, offset(DX); \
	VADDPS       Z10, sum, sum

TEXT ·softmaxAVX512(SB), NOSPLIT, $0-32
	MOVQ x_base+0(FP), AX
	MOVQ x_len+8(FP), CX
	MOVQ sums+24(FP), BX
	LEAQ (AX)(CX*4), CX
	MOVQ AX, DX
	LOAD(AX, Z0, Z1, Z2, Z3)

largest:
	VMAXPS (DX), Z0, Z0
	VMAXPS 64(DX), Z1, Z1
	VMAXPS 128(DX), Z2, Z2
	VMAXPS 192(DX), Z3, Z3
	ADDQ   $256, DX
	CMPQ   DX, CX
	JNE    largest

	VPXORD       Z4, Z4, Z4
	VPXORD       Z5, Z5, Z5
	VPXORD       Z6, Z6, Z6
	VPXORD       Z7, Z7, Z7
	VBROADCASTSS CONSTANT(coefficients_lowest, 0), Z11
	MOVQ         AX, DX

powers:
	POWER(0, Z0, Z4)
	POWER(64, Z1, Z5)
	POWER(128, Z2, Z6)
	POWER(192, Z3, Z7)
	ADDQ $256, DX
	CMPQ DX, CX
	JNE  powers
	STORE(BX, Z4, Z5, Z6, Z7)
	VZEROUPPER
	RET
