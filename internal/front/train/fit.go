package train

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/guardrail/guardrail/internal/engine/model/local"
)

// A sample is a row, as the embedding model sees it.
type sample struct {
	violation bool
	// windows holds a vector for each window of the text, and whole their common direction.
	windows [][]float32
	whole   []float64
}

// score is the worst window's, as in a check.
func (s sample) score(t *local.Trained) (worst float64) {
	for _, v := range s.windows {
		worst = max(worst, t.Score(v))
	}
	return worst
}

// classWeights makes both classes weigh the same in all, so that a rare one is not simply ignored.
func classWeights(samples []sample) map[bool]float64 {
	counts := map[bool]float64{}
	for _, s := range samples {
		counts[s.violation]++
	}
	half := float64(len(samples)) / 2
	return map[bool]float64{false: half / counts[false], true: half / counts[true]}
}

// A regression is the loss of a logistic regression. Its variables are the weights, and last the bias.
type regression struct {
	samples []sample
	weight  map[bool]float64
	// penalty is the cost of half the weights' squared length.
	penalty float64
}

// margin is the sample's logit, with the sign that makes a right answer positive.
func margin(x []float64, s sample) (value, sign float64) {
	sign = -1
	if s.violation {
		sign = 1
	}
	return sign * (floats.Dot(x[:len(x)-1], s.whole) + x[len(x)-1]), sign
}

func (r regression) loss(x []float64) float64 {
	weights := x[:len(x)-1]
	sum := r.penalty / 2 * floats.Dot(weights, weights)
	for _, s := range r.samples {
		m, _ := margin(x, s)
		sum += r.weight[s.violation] * (max(-m, 0) + math.Log1p(math.Exp(-math.Abs(m))))
	}
	return sum / float64(len(r.samples))
}

func (r regression) gradient(grad, x []float64) {
	bias := len(x) - 1
	floats.ScaleTo(grad, r.penalty, x)
	grad[bias] = 0
	for _, s := range r.samples {
		m, sign := margin(x, s)
		slope := -sign * r.weight[s.violation] * local.Sigmoid(-m)
		floats.AddScaled(grad[:bias], slope, s.whole)
		grad[bias] += slope
	}
	floats.Scale(1/float64(len(r.samples)), grad)
}

// fit sets a classifier's weights and bias.
func fit(t *local.Trained, samples []sample, penalty float64) error {
	r := regression{samples, classWeights(samples), penalty}
	size := len(samples[0].whole)
	result, err := optimize.Minimize(optimize.Problem{Func: r.loss, Grad: r.gradient}, make([]float64, size+1),
		&optimize.Settings{GradientThreshold: 1e-6, MajorIterations: 500}, &optimize.LBFGS{})
	if err != nil {
		return fmt.Errorf("fitting the classifier: %w", err)
	}
	t.Weights, t.Bias = make([]float32, size), result.X[size]
	for i := range t.Weights {
		t.Weights[i] = float32(result.X[i])
	}
	return nil
}
