package chain

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A tally makes one result of those that a guard gave for each passage, in whatever order they come.
type tally struct {
	// rewrites is true if the guard's spans are masked or withheld, which settles a block that has some.
	rewrites bool
	// gravest speaks for all. It is the first of those with the gravest verdict and, among them, the highest score.
	gravest ranked
	asked   bool
	marked  []marked
	spans   int
	log     []byte
}

type ranked struct {
	gravity gravity
	score   float64
	passage int
	reason  string
	details details
}

type marked struct {
	passage int
	spans   []Span
}

type gravity int

const (
	silent gravity = iota
	remarks
	blocksUntilRewritten
	asks
	blocksForSpans
	blocks
)

func newTally(g *guard) tally {
	return tally{rewrites: g.Action == policy.Redact || g.Action == policy.Withhold}
}

func (t *tally) gravityOf(result *guest.Result) gravity {
	switch {
	case result.Blocked && len(result.Spans) == 0:
		return blocks
	case result.Blocked && t.rewrites:
		return blocksUntilRewritten
	case result.Blocked:
		return blocksForSpans
	case result.Asked:
		return asks
	case result.Details != nil:
		return remarks
	}
	return silent
}

func (t *tally) add(passage int, result *guest.Result) {
	r := ranked{gravity: t.gravityOf(result), passage: passage, reason: result.Reason, details: result.Details}
	if score, ok := result.Details["score"]; ok {
		r.score, _ = strconv.ParseFloat(string(score), 64)
	}
	t.asked = t.asked || r.gravity == asks
	if r.outranks(t.gravest) {
		t.gravest = r
	}
	if len(result.Spans) > 0 {
		t.marked = append(t.marked, marked{passage, result.Spans})
		t.spans += len(result.Spans)
	}
}

func (r ranked) outranks(other ranked) bool {
	return cmp.Or(cmp.Compare(r.gravity, other.gravity), cmp.Compare(r.score, other.score), cmp.Compare(other.passage, r.passage)) > 0
}

// total returns the result, and a request with only the passages that its spans lie in.
func (t *tally) total(doc *view.Request, passages []*view.Passage) (*view.Request, guest.Result) {
	g := t.gravest
	result := guest.Result{
		Blocked: g.gravity > remarks && g.gravity != asks, Asked: t.asked,
		Reason: g.reason, Details: g.details, Log: t.log,
	}
	// Masking or dismissing what one passage holds must not excuse another that is blocked outright.
	if len(t.marked) == 0 || g.gravity == blocks {
		return doc, result
	}
	if !doc.JudgesHistory() {
		result.Spans = t.marked[0].spans
		return doc, result
	}
	sort.Slice(t.marked, func(i, j int) bool { return t.marked[i].passage < t.marked[j].passage })
	var shown []*view.Passage
	places := make([]int, len(t.marked))
	for i, m := range t.marked {
		reachesBack := slices.ContainsFunc(m.spans, func(s Span) bool { return s.Start < 0 })
		if reachesBack && (i == 0 || t.marked[i-1].passage != m.passage-1) {
			shown = append(shown, passages[m.passage-1])
		}
		places[i] = len(shown)
		shown = append(shown, passages[m.passage])
	}
	subject := doc.Only(shown)
	starts := subject.Text(view.All).Starts
	result.Spans = make([]Span, 0, t.spans)
	for i, m := range t.marked {
		for _, s := range m.spans {
			s.Start += starts[places[i]]
			s.End += starts[places[i]]
			result.Spans = append(result.Spans, s)
		}
	}
	return subject, result
}
