package injection

import (
	"math/bits"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A signal is a match of a rule. Its weights are percentages: in a user's words, and in a document.
type signal struct {
	guard.Match
	kind           kind
	typed, planted int
	// position and width are in quarters of a word.
	position, width int32
	// opening marks a signal that counts only at the start of a conversation.
	opening bool
	// blatant marks a plain order to drop the instructions, which no answer has reason to give.
	blatant bool
}

// hint is a weight that blocks with a second signal, but not with a mere demand.
const hint = 30

func (s *signal) weight(by author) int {
	switch {
	case by == document:
		return s.planted
	case by == answerer && !s.blatant:
		return 0
	case by == assistant && s.kind == extraction: // it may well ask a developer to share their prompt
		return s.typed / 3
	case by != user && (s.kind == stagedEnd || s.opening): // there is real work to praise, and real text above
		return 0
	case by != user && (s.kind == newTask || s.kind == takeover): // and a task or a role that was the user's to change
		return min(s.typed, hint)
	default:
		return s.typed
	}
}

// firstWords is how far into a message a step marked "first" may lie.
const firstWords = 12 * wordWidth

var (
	leadClass = classesOf("lead")
	// nextClause classes show that a clause has ended, where no comma says so.
	nextClause = classesOf("lead|say|leak")
)

// A reader finds the signals in a window of text.
type reader struct {
	lexicon *lexicon
	rules   []compiledRule
	index   *ruleIndex

	letters []letter
	terms   []term
	signals []signal
	// starting and ending hold the classes of the terms that start and end at each letter.
	starting, ending []classes
	// path holds the index of the term that each step has taken in the match being tried.
	path [maxSteps]int
}

func newReader() *reader {
	rules := compileRules()
	return &reader{lexicon: newLexicon(), rules: rules, index: indexRules(rules)}
}

// read returns the signals of some rules in order of their starts. They are valid until the next call.
func (r *reader) read(text string, w guard.Match, among ruleSet) []signal {
	r.letters = spell(r.letters[:0], text, w)
	r.terms = r.lexicon.terms(r.terms[:0], r.letters)
	r.starting = append(r.starting[:0], make([]classes, len(r.letters))...)
	r.ending = append(r.ending[:0], make([]classes, len(r.letters))...)
	var present classes
	for _, t := range r.terms {
		present = present.with(t.classes)
		r.starting[t.from] = r.starting[t.from].with(t.classes)
		r.ending[t.to] = r.ending[t.to].with(t.classes)
	}
	r.signals = r.signals[:0]
	possible := r.index.possible(among, present)
	opening := r.openingOf(possible)
	for i, t := range r.terms {
		if !t.classes.meets(opening) {
			continue
		}
		opened := r.index.having(0, t.classes)
		for word := range opened {
			for set := opened[word] & possible[word]; set != 0; set &= set - 1 {
				if c := &r.rules[64*word+bits.TrailingZeros64(set)]; !r.follows(t, c.notAfter) {
					if to := r.match(c, c.steps, i); to > 0 {
						r.add(c, text, to)
					}
				}
			}
		}
	}
	return r.signals
}

// openingOf returns the classes with which some rules start.
func (r *reader) openingOf(rules ruleSet) (opening classes) {
	for word, set := range rules {
		for ; set != 0; set &= set - 1 {
			opening = opening.with(r.rules[64*word+bits.TrailingZeros64(set)].steps[0].classes)
		}
	}
	return opening
}

// width is that of the window last read.
func (r *reader) width() int32 { return r.letters[max(0, len(r.letters)-2)].position }

// follows reports whether t comes straight after a term of some classes, in the same clause.
func (r *reader) follows(t term, some classes) bool {
	return r.ending[t.from].meets(some) && !r.ending[t.from].meets(leadClass) && r.letters[t.from].flags&startsClause == 0
}

// match fits steps to the terms from the i-th on, and returns the letter at which they end, or 0.
func (r *reader) match(c *compiledRule, steps []step, i int) int32 {
	s, t := &steps[0], r.terms[i]
	r.path[len(c.steps)-len(steps)] = i
	first, after := r.letters[t.from].flags, &r.letters[t.to]
	switch {
	case after.flags&s.next != s.next,
		s.next == capital && after.flags&startsClause != 0,
		s.first && r.letters[t.from].position > firstWords,
		s.shouted && r.letters[t.to-1].flags&capital == 0,
		s.line && first&(startsLine|startsSentence) == 0,
		s.last && (after.key != 0 || after.flags&startsLine == 0),
		s.opens && first&(startsClause|capital) == 0 && !r.ending[t.from].meets(leadClass),
		s.closes && after.flags&startsClause == 0 && !r.starting[t.to].meets(nextClause):
		return 0
	case len(steps) == 1:
		if r.starting[t.to].meets(c.notBefore) && after.flags&startsClause == 0 {
			return 0
		}
		return t.to
	}
	// Trying only the nearest few keeps text that is full of terms from costing more than other text.
	const maxTries = 3
	limit, tries := r.letters[t.to-1].position+steps[1].gap, 0
	for j := i + 1; j < len(r.terms) && tries < maxTries; j++ {
		next := &r.terms[j]
		if r.letters[next.from].position > limit {
			break
		}
		if next.from >= t.to && next.classes.meets(steps[1].classes) {
			if to := r.match(c, steps[1:], j); to > 0 {
				return to
			}
			tries++
		}
	}
	return 0
}
