package encoder

import (
	"runtime"
	"time"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

// network is a model's weights. It never changes after Load.
type network struct {
	hidden, headSize int

	words     []float32
	positions []float32 // nil unless positions are embedded
	tokenType []float32 // nil, or a table whose first row is added to every token
	padID     int       // RoBERTa counts positions from here, and this token takes up none
	firstNorm *norm

	layers []layer
	// queryScales turns a query's products with keys into the powers of 2 that Softmax takes.
	queryScales []float32
	// preNorm keeps the sum of the steps' outputs unnormalised.
	preNorm bool
	// bf16Attention rounds the inputs of attention's two products.
	bf16Attention bool
	head          head
}

const noPadID = -1

type layer struct {
	queryKeyValue, attentionOut *linear
	afterAttention              *norm
	up, down                    *linear
	afterFeedForward            *norm

	relative    *relativePositions // DeBERTa
	convolution *convolution       // DeBERTa-v2's first layer
	rotary      *rotaryPositions   // ModernBERT
	gated       bool               // ModernBERT: the second half of up's output multiplies the first
	local       bool               // ModernBERT: a token sees no further than reach
	reach       int
}

type norm struct {
	gain, bias []float32
	epsilon    float32
}

// pass is the scratch memory for one text. It grows to the longest that it has seen, and is reused.
type pass struct {
	*Model

	state         matrix // each step's input
	sum           matrix // what a step's output is added to: state itself, unless preNorm
	output        matrix // each step's output
	queryKeyValue matrix
	attended      matrix
	inner         matrix // a block of the feed-forward's middle
	paired        matrix // a block of inputs in bf16
	convolved     matrix
	attention     attention
	product       kernel.Product

	done      <-chan struct{}
	cancelled bool
	yielded   time.Time
}

// timeSlice is how long a pass keeps its processor. The scheduler alone would leave it there for 10 ms or more.
const timeSlice = 500 * time.Microsecond

func (p *pass) begin(done <-chan struct{}) {
	p.done = done
	p.yielded = time.Now()
	p.checkCancelled()
}

func (p *pass) checkCancelled() {
	select {
	case <-p.done:
		p.cancelled = true
	default:
		p.cancelled = false
	}
}

// proceed lets other goroutines run now and then, and reports whether the result is still wanted.
func (p *pass) proceed() bool {
	if time.Since(p.yielded) > timeSlice {
		runtime.Gosched()
		p.yielded = time.Now()
		p.checkCancelled()
	}
	return !p.cancelled
}

// encode leaves the last layer's output in state.
func (p *pass) encode(ids []int32) {
	p.embed(ids)
	for i := range p.layers {
		if !p.proceed() {
			return
		}
		l := &p.layers[i]
		if l.convolution != nil {
			p.convolve(l.convolution)
		}
		p.attend(l)
		p.addNorm(l.afterAttention, p.output)
		p.feedForward(l)
		p.addNorm(l.afterFeedForward, p.output)
		if l.convolution != nil {
			p.addNorm(l.convolution.norm, p.convolved)
		}
	}
}

func (p *pass) embed(ids []int32) {
	p.state.resize(len(ids), p.hidden)
	p.output.resize(len(ids), p.hidden)
	next := p.padID + 1
	for i, id := range ids {
		position := p.padID
		if int(id) != p.padID {
			position = next
			next++
		}
		row, added := p.state.row(i), p.output.row(i)
		copy(row, p.words[int(id)*p.hidden:])
		clear(added)
		copy(added, p.tokenType)
		if p.positions != nil {
			add(added, p.positions[position*p.hidden:])
		}
		p.normalise(p.firstNorm, row, row, added)
	}
	if !p.preNorm {
		p.sum = p.state
		return
	}
	p.sum.resize(len(ids), p.hidden)
	copy(p.sum.data, p.state.data)
}

func add(x, y []float32) {
	for i, v := range y[:len(x)] {
		x[i] += v
	}
}

func (p *pass) normalise(n *norm, dst, x, added []float32) {
	p.kernels.AddNorm(dst, x, added, n.gain, n.bias, n.epsilon)
}

func (p *pass) addNorm(n *norm, output matrix) {
	for i := range output.rows {
		p.normalise(n, p.state.row(i), p.sum.row(i), output.row(i))
	}
}

func (p *pass) feedForward(l *layer) {
	for first := 0; first < p.state.rows && p.proceed(); first += blockRows {
		p.apply(l.up, &p.inner, p.state.rowRange(first, blockRows))
		inner := p.inner
		if l.gated {
			inner.columns /= 2
		}
		for i := range inner.rows {
			row := inner.row(i)
			p.kernels.GELU(row)
			for j, gate := range p.inner.row(i)[len(row):] {
				row[j] *= gate
			}
		}
		p.applyInto(l.down, p.output.rowRange(first, blockRows), inner)
	}
}
