package encoder

import "github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"

// A product is computed in blocks, so that what it reads many times stays in the cache.
const (
	blockRows  = 258
	blockDepth = 768
)

// linear is a weight matrix and a bias.
type linear struct {
	outputs int
	depth   int // the inputs, or half as many when they are paired
	// bf16 says that input i shares an element with input depth+i.
	bf16 bool
	// panels has, for each block of the depth in turn, a panel for each 64 outputs: the order in which they are used.
	panels []float32
	bias   []float32
}

// newLinear packs weights that have one row for each output. It may overwrite them.
func newLinear(kernels *kernel.Set, weights matrix, bias []float32, bf16 bool) *linear {
	l := &linear{outputs: weights.rows, depth: weights.columns, bf16: bf16 && weights.columns%2 == 0}
	if l.bf16 {
		l.depth /= 2
		pairColumns(kernels, weights.columnRange(0, l.depth), weights)
	}
	width := roundUp(l.outputs, kernel.Width)
	l.bias = make([]float32, width)
	copy(l.bias, bias)
	l.panels = make([]float32, width*l.depth)
	for k := 0; k < l.depth; k += blockDepth {
		depth := min(blockDepth, l.depth-k)
		for output := range l.outputs {
			column := l.panel(k, output-output%kernel.Width)[output%kernel.Width:]
			for i, weight := range weights.row(output)[k : k+depth] {
				column[i*kernel.Width] = weight
			}
		}
	}
	return l
}

// panel returns the weights from the start of a block of the depth and of a panel of the outputs.
func (l *linear) panel(k, output int) []float32 {
	return l.panels[k*len(l.bias)+output*min(blockDepth, l.depth-k):]
}

// pairColumns rounds to bf16, and pairs the first half of each row with the second.
func pairColumns(kernels *kernel.Set, dst, src matrix) {
	for i := range src.rows {
		row := src.row(i)
		kernels.Pair(dst.row(i), row, row[dst.columns:])
	}
}

// apply resizes y, and sets each of its rows to l's output for that row of x.
func (p *pass) apply(l *linear, y *matrix, x matrix) {
	y.resize(x.rows, l.outputs)
	p.applyInto(l, *y, x)
}

func (p *pass) applyInto(l *linear, y, x matrix) {
	for first := 0; first < x.rows; first += blockRows {
		block := x.rowRange(first, blockRows)
		if l.bf16 {
			p.paired.resize(block.rows, l.depth)
			pairColumns(p.kernels, p.paired, block)
			block = p.paired
		}
		p.applyBlock(l, y.rowRange(first, blockRows), block, span{0, l.outputs})
	}
}

// applyBlock computes a range of the outputs, which starts at a panel.
func (p *pass) applyBlock(l *linear, y, x matrix, outputs span) {
	product := &p.product
	*product = kernel.Product{Rows: x.rows, AStride: x.stride, AStep: 1, CStride: y.stride, BF16: l.bf16, Prefetch: true}
	for k := 0; k < l.depth; k += blockDepth {
		product.A = x.at(0, k)
		product.Depth = min(blockDepth, l.depth-k)
		for output := outputs.first; output < outputs.end && p.proceed(); output += kernel.Width {
			product.B = l.panel(k, output)
			product.C = y.at(0, output)
			product.Start, product.StartStride = l.bias[output:], 0
			if k > 0 {
				product.Start, product.StartStride = product.C, y.stride
			}
			p.kernels.Multiply(product)
		}
	}
}
