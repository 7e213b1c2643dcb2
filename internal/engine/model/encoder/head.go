package encoder

import (
	"math"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

// head turns hidden states into logits.
type head struct {
	// mean gives a sequence head the mean of the tokens' states, where it would have the first token's.
	mean bool

	dense      *linear // nil in some token heads
	activate   func(*kernel.Set, []float32)
	norm       *norm // nil except in ModernBERT
	classifier *linear
}

func tanh(_ *kernel.Set, x []float32) {
	for i, v := range x {
		x[i] = float32(math.Tanh(float64(v)))
	}
}

// classify returns the logits for state, which it may overwrite.
func (p *pass) classify() []float32 {
	h, x := &p.head, p.state
	if p.info.Head == HeadSequence {
		if h.mean {
			averageIntoFirstRow(x)
		}
		x = x.rowRange(0, 1)
	}
	if h.dense != nil {
		p.apply(h.dense, &p.output, x)
		for i := range x.rows {
			h.activate(p.kernels, p.output.row(i))
			if h.norm != nil {
				p.normalise(h.norm, p.output.row(i), p.output.row(i), zeros[:])
			}
		}
		x = p.output
	}
	p.apply(h.classifier, &p.inner, x)
	return p.inner.values()
}

func averageIntoFirstRow(x matrix) {
	first := x.row(0)
	for i := 1; i < x.rows; i++ {
		add(first, x.row(i))
	}
	for j := range first {
		first[j] /= float32(x.rows)
	}
}
