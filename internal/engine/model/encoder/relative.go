package encoder

import (
	"math"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

// relativePositions is DeBERTa's two further terms of a score: the query times the distance as a key,
// and the key times the distance as a query. The projections do not depend on the text, so they are made at load.
type relativePositions struct {
	// buckets has the relative position of each distance, query minus key, with 0 in the middle. It never decreases.
	buckets []int32
	keys    matrix    // a row for each relative position
	queries []*linear // for each head, an output for each relative position
}

func readRelativePositions(w *weights, n *network) {
	embeddings := readRelativeEmbeddings(w)
	buckets := relativeBuckets(w.config)
	queryName, keyName := "pos_query_proj", "pos_key_proj"
	if w.SharedProjections {
		queryName, keyName = "query_proj", "key_proj"
	}
	p := &pass{Model: &Model{kernels: w.kernels}}
	for i := range n.layers {
		self := bertLayerPrefix(w, i) + "attention.self."
		query := w.exactLinear(w.Hidden, w.Hidden, true, self+queryName)
		key := w.exactLinear(w.Hidden, w.Hidden, true, self+keyName)
		if w.err != nil {
			return
		}
		r := &relativePositions{buckets: buckets}
		p.apply(key, &r.keys, embeddings)
		p.apply(query, &p.output, embeddings)
		for j := range p.output.data {
			p.output.data[j] *= n.queryScales[0]
		}
		for column := 0; column < n.hidden; column += n.headSize {
			r.queries = append(r.queries, newLinear(w.kernels, p.output.columnRange(column, n.headSize), nil, false))
		}
		n.layers[i].relative = r
	}
}

func readRelativeEmbeddings(w *weights) matrix {
	rows := 2 * w.relativeSpan()
	embeddings := dense(w.table(w.prefix+"encoder.rel_embeddings", rows), w.Hidden)
	if w.RelativeNorm == "none" {
		return embeddings
	}
	n := w.norm(w.prefix+"encoder.LayerNorm", true)
	if w.err != nil {
		return matrix{}
	}
	for i := range rows {
		w.kernels.AddNorm(embeddings.row(i), embeddings.row(i), zeros[:], n.gain, n.bias, n.epsilon)
	}
	return embeddings
}

func relativeBuckets(c *config) []int32 {
	var buckets []int32
	for distance := 1 - c.tokens(); distance < c.tokens(); distance++ {
		bucket := logBucket(c, max(distance, -distance))
		if distance < 0 {
			bucket = -bucket
		}
		buckets = append(buckets, int32(min(max(bucket+c.relativeSpan(), 0), 2*c.relativeSpan()-1)))
	}
	return buckets
}

// logBucket gives near distances a bucket each, and far ones ever wider buckets. It rounds to fp32 where PyTorch does.
func logBucket(c *config, distance int) int {
	near := c.Buckets / 2
	if c.Buckets <= 0 || distance <= near {
		return distance
	}
	log := func(distance int) float32 { return float32(math.Log(float64(float32(distance) / float32(near)))) }
	return near + int(math.Ceil(float64(log(distance)/log(c.maxDistance()-1)*float32(near-1))))
}

// from returns the buckets of a distance and of those above it.
func (r *relativePositions) from(distance int) []int32 {
	return r.buckets[len(r.buckets)/2+distance:]
}

// scoreKeysByPosition fills the part of byKey that a text of this length reads, for the head that starts at column.
func (p *pass) scoreKeysByPosition(r *relativePositions, column int) {
	keys := p.queryKeyValue.columnRange(p.hidden+column, p.headSize)
	queries := r.queries[column/p.headSize]
	byKey := &p.attention.byKey
	byKey.resize(keys.rows, queries.outputs)
	for first := 0; first < keys.rows; first += relativeBlockRows {
		block := keys.rowRange(first, relativeBlockRows)
		lowest := int(r.from(-(first + block.rows - 1))[0])
		highest := int(r.from(keys.rows - 1 - first)[0])
		p.applyBlock(queries, byKey.rowRange(first, block.rows), block, span{lowest - lowest%kernel.Width, highest + 1})
	}
}

// A small block of keys reaches fewer relative positions.
const relativeBlockRows = 48

func (p *pass) addRelativeScores(r *relativePositions, column int, queries span) {
	a, tokens := &p.attention, p.state.rows
	lowest := int(r.from(queries.first - (tokens - 1))[0])
	highest := int(r.from(queries.end - 1)[0])
	a.byQuery = resize(a.byQuery, r.keys.rows*kernel.Width)
	used := a.byQuery[lowest*kernel.Width : (highest+1)*kernel.Width]
	p.multiplyInto(used, kernel.Product{A: r.keys.at(lowest, column), AStride: r.keys.stride, AStep: 1, B: a.queries})
	byQuery := a.byQuery
	for key := range tokens {
		scores := a.scores[key*kernel.Width:][:queries.count()]
		byKey := a.byKey.row(key)
		for i, bucket := range r.from(queries.first - key)[:len(scores)] {
			scores[i] += byQuery[int(bucket)*kernel.Width+i] + byKey[bucket]
		}
	}
}
