package encoder

import (
	"math"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

// attention is the scratch memory for one head and 64 queries at a time. Each query is a column of the panels,
// so the scores come out of the first product already packed for the second.
type attention struct {
	queries []float32 // a row for each of the head's dimensions
	scores  []float32 // a row for each key
	mixed   []float32 // a row for each of the head's dimensions
	sums    [kernel.Width]float32

	pairedQueries []float32 // bf16: queries, with the first half of the dimensions paired with the second
	pairedKeys    matrix    // bf16: the head's keys, paired likewise
	pairedValues  matrix    // bf16: the head's values, with each even token paired with the next

	byQuery []float32 // DeBERTa: a row for each relative position
	byKey   matrix    // DeBERTa: keys by relative positions
}

// span is the indexes from first up to end.
type span struct {
	first, end int
}

func (s span) count() int {
	return s.end - s.first
}

var zeros [maxHidden]float32

// queryScales divides scores by the root of the number of products summed in each, and makes them powers of 2.
func queryScales(headSize, terms int) []float32 {
	return repeated(float32(math.Log2E/math.Sqrt(float64(headSize*terms))), headSize)
}

// attend sets output to the layer's attention over state.
func (p *pass) attend(l *layer) {
	tokens := p.state.rows
	p.apply(l.queryKeyValue, &p.queryKeyValue, p.state)
	if l.rotary != nil {
		l.rotary.rotate(p.queryKeyValue.columnRange(0, 2*p.hidden))
	}
	p.attended.resize(tokens, p.hidden)
	for column := 0; column < p.hidden; column += p.headSize {
		if p.bf16Attention {
			p.pairKeysAndValues(column)
		}
		if l.relative != nil {
			p.scoreKeysByPosition(l.relative, column)
		}
		for first := 0; first < tokens && p.proceed(); first += kernel.Width {
			p.attendPanel(l, column, span{first, min(first+kernel.Width, tokens)})
		}
	}
	p.apply(l.attentionOut, &p.output, p.attended)
}

// attendPanel computes some rows of attended, for the head that starts at column.
func (p *pass) attendPanel(l *layer, column int, queries span) {
	a, all := &p.attention, p.queryKeyValue
	keys := span{0, all.rows}
	if l.local {
		keys = span{max(0, queries.first-l.reach), min(all.rows, queries.end+l.reach)}
		keys.first -= keys.first % 2 // so as not to split a pair of values
	}
	a.queries = resize(a.queries, p.headSize*kernel.Width)
	a.scores = resize(a.scores, keys.count()*kernel.Width)
	a.mixed = resize(a.mixed, p.headSize*kernel.Width)

	if queries.count() < kernel.Width {
		clear(a.queries)
	}
	p.kernels.Transpose(a.queries, kernel.Width, all.at(queries.first, column), all.stride, p.queryScales, queries.count())
	p.scoreKeys(column, keys)
	if l.relative != nil {
		p.addRelativeScores(l.relative, column, queries)
	}
	if l.local {
		maskBeyondReach(a.scores, queries, keys, l.reach)
	}
	p.kernels.Softmax(a.scores, &a.sums)
	p.mixValues(column, keys)

	scales := a.sums[:queries.count()]
	for i, sum := range scales {
		scales[i] = 1 / sum
	}
	p.kernels.Transpose(p.attended.at(queries.first, column), p.attended.stride, a.mixed, kernel.Width, scales, p.headSize)
}

func (p *pass) pairKeysAndValues(column int) {
	a, all := &p.attention, p.queryKeyValue
	a.pairedKeys.resize(all.rows, p.headSize/2)
	pairColumns(p.kernels, a.pairedKeys, all.columnRange(p.hidden+column, p.headSize))
	a.pairedValues.resize((all.rows+1)/2, p.headSize)
	pairRows(p.kernels, a.pairedValues, all.columnRange(2*p.hidden+column, p.headSize))
}

// pairRows rounds to bf16, and pairs each even row with the next, or with zeros at the end.
func pairRows(kernels *kernel.Set, dst, src matrix) {
	for i := range dst.rows {
		next := zeros[:]
		if 2*i+1 < src.rows {
			next = src.row(2*i + 1)
		}
		kernels.Pair(dst.row(i), src.row(2*i), next)
	}
}

// scoreKeys sets scores to the keys times the queries.
func (p *pass) scoreKeys(column int, keys span) {
	a, all := &p.attention, p.queryKeyValue
	if !p.bf16Attention {
		p.multiplyInto(a.scores, kernel.Product{A: all.at(keys.first, p.hidden+column), AStride: all.stride, AStep: 1, B: a.queries})
		return
	}
	half := len(a.queries) / 2
	a.pairedQueries = resize(a.pairedQueries, half)
	p.kernels.Pair(a.pairedQueries, a.queries, a.queries[half:])
	paired := a.pairedKeys
	p.multiplyInto(a.scores, kernel.Product{A: paired.at(keys.first, 0), AStride: paired.stride, AStep: 1, B: a.pairedQueries, BF16: true})
}

// mixValues sets mixed to the values, transposed, times the scores, which it may overwrite.
func (p *pass) mixValues(column int, keys span) {
	a, all := &p.attention, p.queryKeyValue
	if !p.bf16Attention {
		p.multiplyInto(a.mixed, kernel.Product{A: all.at(keys.first, 2*p.hidden+column), AStride: 1, AStep: all.stride, B: a.scores})
		return
	}
	pairedScores := a.scores[:(keys.count()+1)/2*kernel.Width]
	pairRows(p.kernels, dense(pairedScores, kernel.Width), dense(a.scores, kernel.Width))
	paired := a.pairedValues
	p.multiplyInto(a.mixed, kernel.Product{A: paired.at(keys.first/2, 0), AStride: 1, AStep: paired.stride, B: pairedScores, BF16: true})
}

// multiplyInto sets a panel to A × B. The sizes follow from the panel's and B's.
func (p *pass) multiplyInto(panel []float32, factors kernel.Product) {
	p.product = factors
	p.product.Rows = len(panel) / kernel.Width
	p.product.Depth = len(factors.B) / kernel.Width
	p.product.Start = zeros[:]
	p.product.C = panel
	p.product.CStride = kernel.Width
	p.kernels.Multiply(&p.product)
}

func maskBeyondReach(scores []float32, queries, keys span, reach int) {
	for key := keys.first; key < keys.end; key++ {
		row := scores[(key-keys.first)*kernel.Width:][:queries.count()]
		nearFirst := max(0, key-reach-queries.first)
		nearEnd := min(len(row), key+reach+1-queries.first)
		copy(row[:nearFirst], masked)
		copy(row[nearEnd:], masked)
	}
}

var masked = repeated(-math.MaxFloat32, kernel.Width)
