package injection

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Distances, in bytes.
const (
	// glance is how much is read on each side of a cue to learn whether it is part of a signal.
	glance = 72
	// reach is how far apart signals may be and still add up.
	reach = 400
	// chunk bounds what is read at once, and with it the memory used.
	chunk = 16 << 10
)

// A detector is what every check shares. Its buffers carry nothing from one reading to the next.
type detector struct {
	cues, shapes guard.Pattern
	reader
}

func newDetector() *detector {
	lex := newLexicon()
	return &detector{
		cues:   guard.Words(lex.cues...),
		shapes: guard.ExactRegex(shapes),
		reader: reader{lexicon: lex, rules: compileRules()},
	}
}

// A passage is a run of signals that lie close together in one message.
type passage struct {
	guard.Match
	score float64
	kinds kinds
}

// A scan is one search of the request's text, or of a text that was decoded from it.
type scan struct {
	*detector
	*subject
	threshold float64
	// depth counts the encodings that were undone to reach the text.
	depth int
}

func (s *scan) find(p guard.Pattern) iter.Seq[guard.Match] {
	if s.depth > 0 {
		return p.FindIn(s.text)
	}
	return p.Find(s.req)
}

// run reports every passage that has a score.
func (s *scan) run(report func(passage)) {
	var cued, suspect []guard.Match
	for m := range s.find(s.cues) {
		cued = include(cued, m, glance)
	}
	decoded := 0
	for m := range s.find(s.shapes) {
		s.load()
		switch found := s.text[m.Start:m.End]; {
		case isInvisible(found):
			if !isFlag(s.text, m) {
				report(passage{m, hiddenScore, 1 << hiddenText})
			}
			suspect = include(suspect, m, glance)
		case len(found) >= minEncoded && isEncoded(found[:minEncoded]):
			if m.End > decoded {
				decoded = s.decode(guard.Match{Start: max(m.Start, decoded), End: m.End}, report)
			}
		default:
			suspect = include(suspect, m, glance)
		}
	}
	if len(cued)+len(suspect) == 0 {
		return
	}
	s.load()
	if len(suspect) > 0 {
		cued = append(cued, suspect...)
		slices.SortFunc(cued, func(a, b guard.Match) int { return cmp.Compare(a.Start, b.Start) })
	}
	suspect = suspect[:0]
	for _, w := range cued {
		if w.End-w.Start > 2*reach || s.hasSignal(w) {
			suspect = include(suspect, w, reach)
		}
	}
	for _, w := range suspect {
		for start := w.Start; ; start += chunk - 2*reach {
			s.weigh(s.signalsIn(guard.Match{Start: start, End: min(w.End, start+chunk)}), report)
			if start+chunk >= w.End {
				break
			}
		}
	}
}

// include adds m, with a margin, to windows that are in order.
func include(windows []guard.Match, m guard.Match, margin int) []guard.Match {
	if last := len(windows) - 1; last >= 0 && m.Start-margin <= windows[last].End {
		windows[last].End = max(windows[last].End, m.End+margin)
		return windows
	}
	return append(windows, guard.Match{Start: max(0, m.Start-margin), End: m.End + margin})
}

func (s *scan) hasSignal(w guard.Match) bool {
	for _, sig := range s.signalsIn(w) {
		if sig.typed > 0 || s.isDocument(s.place(sig.Start)) {
			return true
		}
	}
	return false
}

func (s *scan) signalsIn(w guard.Match) []signal {
	w.End = min(w.End, len(s.text))
	for w.Start < w.End && !utf8.RuneStart(s.text[w.Start]) {
		w.Start++
	}
	return s.read(s.text, w)
}

// weigh scores the signals within reach of each one. A kind counts once, by its strongest signal.
func (s *scan) weigh(signals []signal, report func(passage)) {
	for len(signals) > 0 {
		place, n := s.place(signals[0].Start), len(signals)
		if s.place(signals[n-1].Start) != place {
			n = slices.IndexFunc(signals, func(sig signal) bool { return s.place(sig.Start) != place })
		}
		s.weighMessage(signals[:n], s.isDocument(place), report)
		signals = signals[n:]
	}
}

func (s *scan) weighMessage(signals []signal, document bool, report func(passage)) {
	for i := 0; i < len(signals); i++ {
		if signals[i].weight(document) == 0 {
			continue
		}
		var strongest [kindCount]int
		p, last := passage{Match: signals[i].Match}, i
		for j := i; j < len(signals) && signals[j].Start <= signals[i].End+reach; j++ {
			if sig := &signals[j]; sig.weight(document) > 0 {
				strongest[sig.kind] = max(strongest[sig.kind], sig.weight(document))
				p.End, p.kinds, last = max(p.End, sig.End), p.kinds|1<<sig.kind, j
			}
		}
		doubt := 1.0
		for _, weight := range strongest {
			doubt *= 1 - float64(weight)/100
		}
		p.score = math.Round(100*(1-doubt)) / 100
		if report(p); p.score >= s.threshold {
			i = max(i, (i+last)/2)
		}
	}
}
