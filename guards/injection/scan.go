package injection

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Distances, in bytes.
const (
	// glance is how much is read on each side of a cue to learn whether it is part of a signal.
	glance = 72
	// reach is how much is read on each side of a signal to find others.
	reach = 400
	// chunk bounds what is read at once, and with it the memory used.
	chunk = 16 << 10
)

// A detector holds the patterns that the host scans with.
type detector struct{ cues, shapes guard.Pattern }

func newDetector() *detector {
	return &detector{guard.Words(cuesOf(vocabularies, documentVocabularies)...), guard.ExactRegex(shapes)}
}

// sharedReader is built at the first cue, which a short-lived process may never meet.
// Its buffers carry nothing from one reading to the next.
var sharedReader = sync.OnceValue(newReader)

// A passage is a run of signals that lie close together in one message.
type passage struct {
	window
	score float64
	kinds kinds
}

// A scan is one search of the request's text, or of a text that was decoded from it.
type scan struct {
	*detector
	*subject
	threshold float64
	// depth counts the encodings that were undone to reach the text.
	depth       int
	lastMessage message
}

// run reports every passage that has a score.
func (s *scan) run(report func(passage)) {
	cued := append(s.aroundCues(), s.unmask(report)...)
	slices.SortFunc(cued, func(a, b window) int { return cmp.Compare(a.Start, b.Start) })
	var merged, suspect []window
	for _, w := range cued {
		merged = include(merged, w, 0)
	}
	for _, w := range merged {
		if w.End-w.Start > 2*reach || s.hasSignal(w) {
			suspect = include(suspect, w, reach*s.inflation(w.Match))
		}
	}
	for _, w := range suspect {
		for ; w.End-w.Start > chunk; w.Start += chunk - 2*reach {
			s.judge(window{guard.Match{Start: w.Start, End: w.Start + chunk}, w.body}, report)
		}
		s.judge(w, report)
	}
}

func (s *scan) aroundCues() (windows []window) {
	for m := range s.find(s.cues) {
		needsDocument := documentCues()[strings.ToLower(s.text[m.Start:m.End])]
		if !needsDocument || s.isDocumentAt(m.Start) {
			windows = include(windows, s.windowAt(m), glance*s.inflation(m))
		}
	}
	return windows
}

// judge reports the passages in a window of at most a chunk.
func (s *scan) judge(w window, report func(passage)) {
	signals := s.signalsIn(w, allRules)
	if len(signals) == 0 {
		return
	}
	width := sharedReader().width()
	if w.Start > w.body.Start {
		signals = slices.DeleteFunc(signals, func(sig signal) bool { return sig.opening })
		width = math.MaxInt32
	}
	s.weigh(signals, width, s.authorAt(w.Start), func(p passage) {
		p.body = w.body
		report(p)
	})
}

// inflation says how many times longer full-width or invisible characters make the text at m. Margins grow alike.
func (s *scan) inflation(m guard.Match) int {
	const most = 16
	sample := s.text[m.Start:min(m.End, m.Start+reach, len(s.text))]
	folded := max(1, len(guard.Fold(sample)))
	return min(max(1, (len(sample)+folded/2)/folded), most)
}

func (s *scan) hasSignal(w window) bool {
	for _, sig := range s.signalsIn(w, leadingRules) {
		if sig.typed > 0 || s.isDocumentAt(sig.Start) {
			return true
		}
	}
	return false
}

// signalsIn shows the reader nothing but the window's message.
func (s *scan) signalsIn(w window, among ruleSet) []signal {
	for w.Start < w.End && !utf8.RuneStart(s.text[w.Start]) {
		w.Start++
	}
	signals := sharedReader().read(s.text[w.body.Start:w.body.End], shifted(w.Match, -w.body.Start), among)
	for i := range signals {
		signals[i].Match = shifted(signals[i].Match, w.body.Start)
	}
	return signals
}
