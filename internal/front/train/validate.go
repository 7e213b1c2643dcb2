package train

import (
	"math"

	"github.com/guardrail/guardrail/internal/engine/model/local"
)

const folds = 5

// penalties are tried in turn. They suit unit vectors.
var penalties = []float64{1, 0.3, 0.1, 0.03, 0.01}

// heldOutScores scores each sample by a classifier that did not see it. Each fold has its share of both classes.
func heldOutScores(samples []sample, penalty float64) ([]float64, error) {
	foldOf, seen := make([]int, len(samples)), map[bool]int{}
	for i, s := range samples {
		foldOf[i] = seen[s.violation] % folds
		seen[s.violation]++
	}
	scores := make([]float64, len(samples))
	for fold := range folds {
		var rest []sample
		for i, s := range samples {
			if foldOf[i] != fold {
				rest = append(rest, s)
			}
		}
		var t local.Trained
		if err := fit(&t, rest, penalty); err != nil {
			return nil, err
		}
		for i, s := range samples {
			if foldOf[i] == fold {
				scores[i] = s.score(&t)
			}
		}
	}
	return scores, nil
}

// choosePenalty returns the one whose held-out scores are the best probabilities, and those scores.
func choosePenalty(samples []sample) (chosen float64, scores []float64, err error) {
	weight, least := classWeights(samples), math.Inf(1)
	for _, penalty := range penalties {
		held, err := heldOutScores(samples, penalty)
		if err != nil {
			return 0, nil, err
		}
		loss := 0.0
		for i, s := range samples {
			right := held[i]
			if !s.violation {
				right = 1 - right
			}
			loss -= weight[s.violation] * math.Log(max(right, 1e-9))
		}
		if loss < least {
			least, chosen, scores = loss, penalty, held
		}
	}
	return chosen, scores, nil
}

// Figures are what a threshold gives on rows that the classifier did not see.
type Figures struct {
	Threshold         float64 `json:"threshold"`
	Accuracy          float64 `json:"accuracy"`
	Recall            float64 `json:"recall"`
	FalsePositiveRate float64 `json:"false_positive_rate"`
}

func figuresAt(threshold float64, samples []sample, scores []float64) Figures {
	rows, flagged := map[bool]float64{}, map[bool]float64{}
	for i, s := range samples {
		rows[s.violation]++
		if scores[i] > threshold {
			flagged[s.violation]++
		}
	}
	right := flagged[true] + rows[false] - flagged[false]
	return Figures{threshold, right / float64(len(samples)), flagged[true] / rows[true], flagged[false] / rows[false]}
}

// merit is the mean of the two classes' accuracies. Plain accuracy would give up a rare class.
func (f Figures) merit() float64 { return (f.Recall + 1 - f.FalsePositiveRate) / 2 }

// suggest returns the threshold with the most merit. It moves in coarse steps, and leaves 0.5 only for
// a gain beyond chance, since the best of many thresholds on a few rows is mostly luck.
func suggest(samples []sample, scores []float64) Figures {
	const steps = 20
	middle := figuresAt(0.5, samples, scores)
	best := middle
	for step := 1; step < steps; step++ {
		if f := figuresAt(float64(step)/steps, samples, scores); f.merit() > best.merit() {
			best = f
		}
	}
	standardError := math.Sqrt(middle.merit() * (1 - middle.merit()) / float64(len(samples)))
	if best.merit() <= middle.merit()+standardError {
		return middle
	}
	return best
}
