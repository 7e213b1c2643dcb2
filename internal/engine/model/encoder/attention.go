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

var zeros [kernel.Width]float32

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
	}
	a.queries = resize(a.queries, p.headSize*kernel.Width)
	a.scores = resize(a.scores, keys.count()*kernel.Width)
	a.mixed = resize(a.mixed, p.headSize*kernel.Width)

	if queries.count() < kernel.Width {
		clear(a.queries)
	}
	p.kernels.Transpose(a.queries, kernel.Width, all.at(queries.first, column), all.stride, p.queryScales, queries.count())
	p.multiplyPanel(a.scores, all.at(keys.first, p.hidden+column), all.stride, 1, a.queries)
	if l.relative != nil {
		p.addRelativeScores(l.relative, column, queries)
	}
	if l.local {
		maskBeyondReach(a.scores, queries, keys, l.reach)
	}
	p.kernels.Softmax(a.scores, &a.sums)
	p.multiplyPanel(a.mixed, all.at(keys.first, 2*p.hidden+column), 1, all.stride, a.scores)

	scales := a.sums[:queries.count()]
	for i, sum := range scales {
		scales[i] = 1 / sum
	}
	p.kernels.Transpose(p.attended.at(queries.first, column), p.attended.stride, a.mixed, kernel.Width, scales, p.headSize)
}

// multiplyPanel sets the panel c to a × b.
func (p *pass) multiplyPanel(c, a []float32, aStride, aStep int, b []float32) {
	p.product = kernel.Product{
		Rows:    len(c) / kernel.Width,
		Depth:   len(b) / kernel.Width,
		A:       a,
		AStride: aStride,
		AStep:   aStep,
		B:       b,
		Start:   zeros[:],
		C:       c,
		CStride: kernel.Width,
	}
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
