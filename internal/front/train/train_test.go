package train

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

// noisy returns samples of which one in every few is a violation, and those are shifted along the first axis.
func noisy(count, every int, shift float64) (samples []sample) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		s := sample{violation: i%every == 0, whole: make([]float64, 100), windows: [][]float32{nil}}
		for j := range s.whole {
			s.whole[j] = random.NormFloat64() / 10
		}
		if s.violation {
			s.whole[0] += shift
		}
		for _, x := range s.whole {
			s.windows[0] = append(s.windows[0], float32(x))
		}
		samples = append(samples, s)
	}
	return samples
}

func TestTheGradientIsTheSlopeOfTheLoss(t *testing.T) {
	samples := noisy(30, 3, 0.3)
	r := regression{samples, classWeights(samples), 0.3}
	x := append(samples[1].whole, 0.4)
	got := make([]float64, len(x))
	r.gradient(got, x)
	if want := fd.Gradient(nil, r.loss, x, nil); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFiguresComeFromRowsThatWereNotTrainedOn(t *testing.T) {
	// With more dimensions than rows, a classifier can learn even pure noise by heart.
	for shift, want := range map[float64]float64{0: 0.5, 1: 1} {
		samples := noisy(80, 2, shift)
		_, scores, err := choosePenalty(samples)
		if got := suggest(samples, scores); err != nil || math.Abs(got.Accuracy-want) > 0.15 {
			t.Errorf("shift %v: %+v, %v", shift, got, err)
		}
	}
}

func TestARareClassIsNotIgnored(t *testing.T) {
	samples := noisy(400, 20, 0.6)
	_, scores, err := choosePenalty(samples)
	if got := suggest(samples, scores); err != nil || got.Recall < 0.8 || got.FalsePositiveRate > 0.05 {
		t.Errorf("%+v, %v", got, err)
	}
}
