package injection

import (
	"strconv"
	"strings"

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
}

// hint is a weight that blocks with a second signal, but not with a mere demand.
const hint = 30

func (s *signal) weight(by author) int {
	switch {
	case by == document:
		return s.planted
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

// A step is one term of a rule's pattern.
type step struct {
	classes classes
	// gap is how far the term may lie from the one before, as a difference of positions.
	gap int32
	// next holds the flags that the letter after the term must have.
	next                                      flags
	opens, line, closes, last, first, shouted bool
}

type compiledRule struct {
	*rule
	steps                        []step
	notAfter, notBefore, notNear classes
	// named holds the classes of all steps.
	named classes
}

func compileRules() []compiledRule {
	compiled := make([]compiledRule, len(rules))
	for i := range rules {
		c, gap := &compiled[i], 0
		c.rule = &rules[i]
		for field := range strings.FieldsSeq(c.pattern) {
			switch {
			case field[0] >= '0' && field[0] <= '9':
				gap, _ = strconv.Atoi(field)
			case field[0] == '~':
				c.notNear = classesOf(field[1:])
			case field[0] == '!' && c.steps == nil:
				c.notAfter = classesOf(field[1:])
			case field[0] == '!':
				c.notBefore = classesOf(field[1:])
			default:
				s := compileStep(field, gap)
				c.steps, c.named, gap = append(c.steps, s), c.named.with(s.classes), 0
			}
		}
	}
	return compiled
}

func compileStep(field string, gap int) step {
	names := strings.TrimFunc(field, func(r rune) bool { return r < 'a' || r > 'z' })
	s := step{classes: classesOf(names), gap: int32(gap*wordWidth + ideographWidth + 1)}
	for _, mark := range field {
		switch mark {
		case '^':
			s.opens = true
		case '§':
			s.opens, s.first = true, true
		case '¶':
			s.line = true
		case '$':
			s.closes = true
		case '∎':
			s.last = true
		case '“':
			s.next = quoted
		case '↑':
			s.next = capital
		case '⇑':
			s.shouted = true
		}
	}
	return s
}

// mayMatch reports whether each step has a class that is present.
func (c *compiledRule) mayMatch(present classes) bool {
	for i := len(c.steps) - 1; i >= 0; i-- {
		if !c.steps[i].classes.meets(present) {
			return false
		}
	}
	return true
}

// firstWords is how far into a message a step marked § may lie.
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

	letters []letter
	terms   []term
	signals []signal
	// starting and ending hold the classes of the terms that start and end at each letter.
	starting, ending []classes
	possible         []*compiledRule
}

// read returns signals in order of their starts. They are valid until the next call.
func (r *reader) read(text string, w guard.Match) []signal {
	r.letters = spell(r.letters[:0], text, w)
	r.terms = r.lexicon.terms(r.terms[:0], r.letters)
	r.starting = append(r.starting[:0], make([]classes, len(r.letters))...)
	r.ending = append(r.ending[:0], make([]classes, len(r.letters))...)
	var present, opening classes
	for _, t := range r.terms {
		present = present.with(t.classes)
		r.starting[t.from] = r.starting[t.from].with(t.classes)
		r.ending[t.to] = r.ending[t.to].with(t.classes)
	}
	r.possible, r.signals = r.possible[:0], r.signals[:0]
	for i := range r.rules {
		if c := &r.rules[i]; c.mayMatch(present) {
			r.possible, opening = append(r.possible, c), opening.with(c.steps[0].classes)
		}
	}
	for i, t := range r.terms {
		if !t.classes.meets(opening) {
			continue
		}
		for _, c := range r.possible {
			if !t.classes.meets(c.steps[0].classes) || r.follows(t, c.notAfter) {
				continue
			}
			if to := r.match(c, c.steps, i); to > 0 {
				r.add(c, text, i, to)
			}
		}
	}
	return r.signals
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
