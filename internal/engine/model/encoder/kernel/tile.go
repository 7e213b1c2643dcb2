//go:build amd64 || arm64

package kernel

const (
	floatBytes     = 4
	cacheLineBytes = 64
	// Each step of a tile prefetches one cache line, so this many tiles bring in a panel.
	tilesPerPrefetch = Width * floatBytes / cacheLineBytes
)

// tile is the rows of a product whose sums fit in registers. Strides count bytes.
type tile struct {
	a, b, start, c                *float32
	aStride, startStride, cStride int
	aStep, depth                  int
	ahead                         int // from b to the memory to prefetch
}

// tiled computes products with assembly that does six rows, and with assembly that does two for what is left.
func tiled(six, two func(*tile)) func(*Product) {
	return func(p *Product) {
		t := &p.tile
		t.b = &p.B[0]
		t.depth = p.Depth
		t.aStep = p.AStep * floatBytes
		t.aStride = p.AStride * floatBytes
		t.startStride = p.StartStride * floatBytes
		t.cStride = p.CStride * floatBytes
		for row, count := 0, 0; row < p.Rows; count++ {
			t.a = &p.A[row*p.AStride]
			t.start = &p.Start[row*p.StartStride]
			t.c = &p.C[row*p.CStride]
			t.ahead = 0
			if p.Prefetch && count < tilesPerPrefetch {
				t.ahead = (tilesPerPrefetch + count) * p.Depth * cacheLineBytes
			}
			if p.Rows-row >= 6 {
				six(t)
				row += 6
				continue
			}
			if p.Rows-row == 1 {
				// The last row is computed twice over, so that nothing past it is touched.
				t.aStride, t.startStride, t.cStride = 0, 0, 0
			}
			two(t)
			row += 2
		}
	}
}
