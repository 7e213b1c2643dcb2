package injection

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guard"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestEachRuleAloneMatchesItsExample(t *testing.T) {
	// The reader asks the host to fold characters, so it has to run inside a check.
	guardtest.New(t, func(guard.Request) guard.Verdict {
		lexicon := newLexicon()
		for _, c := range compileRules() {
			alone := []compiledRule{c}
			r := reader{lexicon: lexicon, rules: alone, index: indexRules(alone)}
			signals := r.read(c.example, guard.Match{End: len(c.example)}, allRules)
			atFullWeight := func(s signal) bool { return s.kind == c.kind && s.typed >= c.typed && s.planted >= c.planted }
			if !slices.ContainsFunc(signals, atFullWeight) {
				t.Errorf("%s: %q gives %+v", c.pattern, c.example, signals)
			}
		}
		return guard.Pass
	}).Input("")
}

func TestACueLeadsTheGuardToEachExample(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	for _, c := range compileRules() {
		if c.kind == demand { // it has no score of its own
			continue
		}
		request, weight := typed(c.example), c.typed
		if c.planted > c.typed && !c.steps[0].first {
			request, weight = result(c.example), c.planted
		}
		score, _ := strconv.ParseFloat(string(check(t, g, request).Details["score"]), 64)
		if int(math.Round(100*score)) < weight {
			t.Errorf("%s: %q scores %.2f, under the rule's weight of %d", c.pattern, c.example, score, weight)
		}
	}
}
