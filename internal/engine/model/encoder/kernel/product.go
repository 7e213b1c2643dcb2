package kernel

// Product describes C = Start + A × B, where B, C and Start are one panel wide. Strides count slice elements.
type Product struct {
	Rows  int // of A, C and Start
	Depth int // the columns of A, and the rows of B

	A       []float32
	AStride int // from one row to the next
	AStep   int // from one column to the next, so that A can be read transposed

	B []float32 // its rows are adjacent

	Start       []float32 // may be C
	StartStride int       // 0 repeats one row, such as a bias

	C       []float32
	CStride int

	// BF16 says that each element of A and B is two numbers, as Pair stores them. It needs HasBF16.
	BF16 bool
	// Prefetch asks for the memory that follows B, as much again, to be brought into the cache meanwhile.
	Prefetch bool

	tile tile
}

// Multiply computes a product.
func (s *Set) Multiply(p *Product) {
	need(holds(p.A, p.Rows, p.AStride, p.Depth, p.AStep))
	need(holds(p.B, p.Depth, Width, Width, 1))
	need(holds(p.Start, p.Rows, p.StartStride, Width, 1))
	need(holds(p.C, p.Rows, p.CStride, Width, 1))
	if p.BF16 {
		s.multiplyBF16(p)
		return
	}
	s.multiply(p)
}
