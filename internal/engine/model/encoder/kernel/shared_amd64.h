#define CONSTANT(name, i) ·constants+(name+4*i)(SB)

// A tile's registers. DI points to the tile.
#define A AX
#define B BX
#define STEPS CX
#define ROW DX
#define STRIDE R8
#define STRIDE3 R9
#define STRIDE5 R10
#define STEP R11
#define AHEAD R12

#define READ_TILE \
	MOVQ tile_a(DI), A; \
	MOVQ tile_b(DI), B; \
	MOVQ tile_depth(DI), STEPS; \
	MOVQ tile_aStep(DI), STEP; \
	MOVQ tile_aStride(DI), STRIDE; \
	LEAQ (STRIDE)(STRIDE*2), STRIDE3; \
	LEAQ (STRIDE)(STRIDE*4), STRIDE5; \
	MOVQ tile_ahead(DI), AHEAD; \
	ADDQ B, AHEAD

// A prefetch never faults, so AHEAD may pass the end of the weights.
#define NEXT_STEP(loop) \
	PREFETCHT1 (AHEAD); \
	ADDQ $64, AHEAD; \
	ADDQ STEP, A; \
	ADDQ $256, B; \
	DECQ STEPS; \
	JNZ  loop
