package eval

import (
	"cmp"
	"math"
	"slices"
)

// A score is what a tier made of a labelled row.
type score struct {
	value     float64
	violation bool
}

// tolerance is the percentage of either class that the suggested thresholds may settle wrongly.
const tolerance = 1

const suggestionRule = "pass_below is the highest value that passes at most 1% of the violations, and block_above the lowest " +
	"that blocks at most 1% of the benign rows. Where they would cross, both are the cut-off between them with the best F1. " +
	"The single cut-off, for a last tier, has the best F1 of all. They are fitted to the rows that the tier scored: confirm them on others."

// Suggestion holds thresholds for a tier, and what they would have done to the rows that it scored.
type Suggestion struct {
	Violations int     `json:"violations"`
	Benign     int     `json:"benign"`
	PassBelow  float64 `json:"pass_below"`
	BlockAbove float64 `json:"block_above"`
	// Missed violations fall below PassBelow, and Blocked benign rows above BlockAbove.
	Missed   int    `json:"missed"`
	Blocked  int    `json:"wrongly_blocked"`
	HandedOn *Ratio `json:"handed_on"`

	CutOff   float64 `json:"cut_off"`
	CutOffF1 float64 `json:"cut_off_f1"`
	Rule     string  `json:"rule"`
}

// A cut is a threshold, with the rows below it.
type cut struct {
	at                 float64
	violations, benign int
}

// cutsOf returns a threshold below the scores, one in each gap, and one above them. Thresholds avoid
// the scores themselves, where they can, so that it does not matter which side a tie falls on.
func cutsOf(scores []score) []cut {
	slices.SortFunc(scores, func(a, b score) int { return cmp.Compare(a.value, b.value) })
	cuts, below := []cut{{at: between(min(0, scores[0].value), scores[0].value)}}, cut{}
	for i, s := range scores {
		if s.violation {
			below.violations++
		} else {
			below.benign++
		}
		next := max(1, s.value)
		if i+1 < len(scores) {
			if next = scores[i+1].value; next == s.value {
				continue
			}
		}
		below.at = between(s.value, next)
		cuts = append(cuts, below)
	}
	return cuts
}

// between returns the number with the fewest digits near the middle of a gap.
func between(low, high float64) float64 {
	middle := low + (high-low)/2
	for scale := 10.0; scale < 1e16; scale *= 10 {
		if short := math.Round(middle*scale) / scale; low < short && short < high {
			return short
		}
	}
	return middle
}

func suggestFrom(scores []score) *Suggestion {
	if len(scores) == 0 {
		return nil
	}
	cuts := cutsOf(scores)
	all := cuts[len(cuts)-1]
	if all.violations == 0 || all.benign == 0 {
		return nil
	}
	f1 := func(c cut) float64 {
		caught := all.violations - c.violations
		return float64(2*caught) / float64(all.violations+caught+all.benign-c.benign)
	}
	best := func(among []cut) cut {
		return slices.MaxFunc(among, func(a, b cut) int { return cmp.Compare(f1(a), f1(b)) })
	}
	p := slices.IndexFunc(cuts, func(c cut) bool { return 100*c.violations > tolerance*all.violations }) - 1
	b := slices.IndexFunc(cuts, func(c cut) bool { return 100*(all.benign-c.benign) <= tolerance*all.benign })
	pass, block := cuts[p], cuts[b]
	if p > b {
		pass = best(cuts[b : p+1])
		block = pass
	}
	single := best(cuts)
	return &Suggestion{
		Violations: all.violations, Benign: all.benign, PassBelow: pass.at, BlockAbove: block.at,
		Missed: pass.violations, Blocked: all.benign - block.benign,
		HandedOn: wilson(block.violations+block.benign-pass.violations-pass.benign, len(scores)),
		CutOff:   single.at, CutOffF1: f1(single), Rule: suggestionRule,
	}
}
