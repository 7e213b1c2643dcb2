// Package kernel has the inner loops of an encoder, in plain Go and in assembly for AVX-512, AVX2 and NEON.
//
// The plain form of each loop says what it means, and the others are tested against it. Assembly checks no bounds,
// so it is reached only through the methods of Set, which do, and which panic as an index out of range would.
// The scheduler cannot interrupt assembly, so a call does one tile, one row or one panel.
package kernel

// Width is the number of columns in a panel, the unit that products and Softmax work on.
const Width = 64

// Set is the loops for one kind of processor.
type Set struct {
	Name string

	multiply     func(*Product)
	multiplyBF16 func(*Product)
	pair         func(dst, low, high []float32)
	gelu         func(x []float32)
	softmax      func(x []float32, sums *[Width]float32)
	addNorm      func(dst, x, y, gain, bias []float32, epsilon float32)
	transpose    func(dst []float32, dstStride int, src []float32, srcStride int, scales []float32, rows int)
}

// Available returns the sets that this processor can run, fastest first. The last is plain Go.
func Available() []*Set {
	return append(accelerated(), &plain)
}

// HasBF16 reports whether the set can multiply bf16 numbers.
func (s *Set) HasBF16() bool {
	return s.multiplyBF16 != nil
}

// Assembly takes lengths that are multiples of these. Plain Go does what is left.
const (
	longVector  = 16
	shortVector = 8
)

// Pair rounds low[i] and high[i] to bf16, and stores them as the two halves of dst[i]. It needs HasBF16.
func (s *Set) Pair(dst, low, high []float32) {
	need(len(low) >= len(dst) && len(high) >= len(dst))
	bulk := len(dst) - len(dst)%longVector
	if bulk > 0 {
		s.pair(dst[:bulk], low, high)
	}
	pairGo(dst[bulk:], low[bulk:], high[bulk:])
}

// GELU applies the exact form of the function, the one with erf, in place.
func (s *Set) GELU(x []float32) {
	bulk := len(x) - len(x)%longVector
	if bulk > 0 {
		s.gelu(x[:bulk])
	}
	geluGo(x[bulk:])
}

// Softmax replaces each value of a panel by 2 to the power of its distance below its column's largest,
// and gives each column's sum. The caller divides, later, when there are fewer numbers.
func (s *Set) Softmax(panel []float32, sums *[Width]float32) {
	need(len(panel) > 0 && len(panel)%Width == 0 && sums != nil)
	s.softmax(panel, sums)
}

// AddNorm adds y to x, and then sets dst, which may be x, to the layer normalisation of x.
func (s *Set) AddNorm(dst, x, y, gain, bias []float32, epsilon float32) {
	need(len(x) > 0 && min(len(dst), len(y), len(gain), len(bias)) >= len(x))
	if len(x)%shortVector != 0 {
		addNormGo(dst, x, y, gain, bias, epsilon)
		return
	}
	s.addNorm(dst, x, y, gain, bias, epsilon)
}

// Transpose sets dst[column][row] to src[row][column] × scales[column], for as many columns as there are scales.
func (s *Set) Transpose(dst []float32, dstStride int, src []float32, srcStride int, scales []float32, rows int) {
	columns := len(scales)
	need(holds(src, rows, srcStride, columns, 1) && holds(dst, columns, dstStride, rows, 1))
	bulkRows := rows - rows%shortVector
	bulkColumns := columns - columns%shortVector
	if bulkRows > 0 && bulkColumns > 0 {
		s.transpose(dst, dstStride, src, srcStride, scales[:bulkColumns], bulkRows)
	}
	if bulkColumns < columns {
		transposeGo(dst[bulkColumns*dstStride:], dstStride, src[bulkColumns:], srcStride, scales[bulkColumns:], bulkRows)
	}
	if bulkRows < rows {
		transposeGo(dst[bulkRows:], dstStride, src[bulkRows*srcStride:], srcStride, scales, rows-bulkRows)
	}
}

// holds reports whether x has room for a matrix that is not empty.
func holds(x []float32, rows, rowStride, columns, columnStride int) bool {
	const overflowFree = 1 << 30
	if min(rows, columns) < 1 || min(rowStride, columnStride) < 0 {
		return false
	}
	if max(rows, rowStride, columns, columnStride) > overflowFree {
		return false
	}
	last := int64(rows-1)*int64(rowStride) + int64(columns-1)*int64(columnStride)
	return last < int64(len(x))
}

func need(inBounds bool) {
	if !inBounds {
		panic("kernel: a matrix does not fit its slice")
	}
}
