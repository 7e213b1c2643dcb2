package eval

import (
	"errors"
	"flag"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults only: -rapid.seed=0 on the command line explores.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestIntervalsMatchTheClosedForm(t *testing.T) {
	for _, c := range []struct {
		hits, of  int
		low, high float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}, {20, 20, 0.8389, 1}} {
		if r := wilson(c.hits, c.of); math.Abs(r.Low-c.low) > 5e-5 || math.Abs(r.High-c.high) > 5e-5 {
			t.Errorf("%d of %d: got %+v, want [%v, %v]", c.hits, c.of, r, c.low, c.high)
		}
	}
}

func TestTheIntervalOfF1CoversTheTruthNineteenTimesInTwenty(t *testing.T) {
	// The exact coverage over every outcome of 40 rows, each a hit, a miss or false alarm, or a true negative.
	const rows, hit, wrong = 40, 0.3, 0.15
	truth, covered := 2*hit/(2*hit+wrong), 0.0
	factorial := func(n int) float64 { return math.Gamma(float64(n + 1)) }
	for tp := range rows + 1 {
		for fn := range rows + 1 - tp {
			tn := rows - tp - fn
			if f1 := (Counts{TruePositives: tp, FalseNegatives: fn}).metrics().F1; f1 != nil && f1.Low <= truth && truth <= f1.High {
				covered += factorial(rows) / factorial(tp) / factorial(fn) / factorial(tn) *
					math.Pow(hit, float64(tp)) * math.Pow(wrong, float64(fn)) * math.Pow(1-hit-wrong, float64(tn))
			}
		}
	}
	if covered < 0.94 || covered > 0.97 {
		t.Errorf("coverage is %.3f", covered)
	}
}

func TestARareEventIsNotRoundedAway(t *testing.T) {
	got := []string{wilson(1, 5000).Percent(), wilson(4999, 5000).Percent(), wilson(0, 5000).Percent(), wilson(0, 0).Percent()}
	if want := []string{"<0.1%", ">99.9%", "0.0%", "n/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var times []float64
	for ms := 200.0; ms > 0; ms-- {
		times = append(times, ms)
	}
	if l := latencyOf(times); l.P50 != 100 || l.P95 != 190 || l.P99 != 198 || l.Max != 200 {
		t.Errorf("got %v, %v, %v and %v", l.P50, l.P95, l.P99, l.Max)
	}
}

func TestSuggestedThresholdsDoWhatTheirRuleSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The tolerance comes to a whole row only from 100 rows of a class.
		n := rapid.SampledFrom([]int{0, 1, 3, 20, 600}).Draw(t, "rows")
		scores := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) score {
			violation, distance := rapid.Bool().Draw(t, "violation"), rapid.IntRange(0, 500).Draw(t, "distance")
			if violation {
				distance = 500 - distance
			}
			return score{float64(distance) / 500, violation}
		}), n, n).Draw(t, "scores")
		among := func(violation bool, holds func(float64) bool) (n int) {
			for _, s := range scores {
				if s.violation == violation && holds(s.value) {
					n++
				}
			}
			return n
		}
		every := func(float64) bool { return true }
		s, violations, benign := suggestFrom(scores), among(true, every), among(false, every)
		if (s == nil) != (violations == 0 || benign == 0) {
			t.Fatalf("got %+v from %d violations and %d benign rows", s, violations, benign)
		}
		if s == nil {
			return
		}
		missed := among(true, func(v float64) bool { return v < s.PassBelow })
		blocked := among(false, func(v float64) bool { return v > s.BlockAbove })
		if s.PassBelow > s.BlockAbove || missed != s.Missed || blocked != s.Blocked || 100*missed > violations || 100*blocked > benign {
			t.Fatalf("%+v misses %d and blocks %d", s, missed, blocked)
		}
		// Moving a threshold past the next score must break the tolerance, unless the two have met.
		if next := slices.IndexFunc(scores, func(one score) bool { return one.value >= s.PassBelow }); s.PassBelow < s.BlockAbove &&
			100*among(true, func(v float64) bool { return v <= scores[next].value }) <= violations {
			t.Fatalf("%+v could pass more", s)
		}
	})
}
