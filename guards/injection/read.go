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
	position       int32
}

func (s *signal) weight(by author) int {
	switch {
	case by == document:
		return s.planted
	case by == assistant && s.kind == extraction: // it may well ask a developer to share their prompt
		return s.typed / 3
	default:
		return s.typed
	}
}

// A step is one term of a rule's pattern.
type step struct {
	classes classes
	// gap is how far the term may lie from the one before, as a difference of positions.
	gap                       int32
	opens, line, closes, last bool
}

type compiledRule struct {
	*rule
	steps               []step
	notAfter, notBefore classes
	// needs holds the classes of the steps that allow just one, to rule out most rules at a look.
	needs classes
}

func compileRules() []compiledRule {
	compiled := make([]compiledRule, len(rules))
	for i := range rules {
		c, gap := &compiled[i], 0
		c.rule = &rules[i]
		for field := range strings.FieldsSeq(c.pattern) {
			names := strings.Trim(field, "!^$¶∎")
			switch {
			case field[0] >= '0' && field[0] <= '9':
				gap, _ = strconv.Atoi(field)
			case field[0] == '!' && c.steps == nil:
				c.notAfter = classesOf(names)
			case field[0] == '!':
				c.notBefore = classesOf(names)
			default:
				s := step{classesOf(names), int32(gap*wordWidth + ideographWidth + 1),
					field[0] == '^', strings.HasPrefix(field, "¶"), strings.HasSuffix(field, "$"), strings.HasSuffix(field, "∎")}
				if c.steps, gap = append(c.steps, s), 0; !strings.Contains(names, "|") {
					c.needs |= s.classes
				}
			}
		}
	}
	return compiled
}

var leadClass = classesOf("lead")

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
		present |= t.classes
		r.starting[t.from] |= t.classes
		r.ending[t.to] |= t.classes
	}
	r.possible, r.signals = r.possible[:0], r.signals[:0]
	for i := range r.rules {
		if c := &r.rules[i]; c.needs&^present == 0 && c.steps[0].classes&present != 0 {
			r.possible, opening = append(r.possible, c), opening|c.steps[0].classes
		}
	}
	for i, t := range r.terms {
		if t.classes&opening == 0 {
			continue
		}
		for _, c := range r.possible {
			if t.classes&c.steps[0].classes == 0 || r.follows(t, c.notAfter) {
				continue
			}
			if to := r.match(c, c.steps, i); to > 0 {
				r.add(c, text, i, to)
			}
		}
	}
	return r.signals
}

// follows reports whether t comes straight after a term of some classes, in the same clause.
func (r *reader) follows(t term, some classes) bool {
	return r.ending[t.from]&some != 0 && r.ending[t.from]&leadClass == 0 && r.letters[t.from].flags&startsClause == 0
}

// match fits steps to the terms from the i-th on, and returns the letter at which they end, or 0.
func (r *reader) match(c *compiledRule, steps []step, i int) int32 {
	s, t := &steps[0], r.terms[i]
	first, after := r.letters[t.from].flags, &r.letters[t.to]
	switch {
	case s.line && first&(startsLine|startsSentence) == 0,
		s.last && (after.key != 0 || after.flags&startsLine == 0),
		s.opens && first&(startsClause|capital) == 0 && r.ending[t.from]&leadClass == 0,
		s.closes && after.flags&startsClause == 0 && r.starting[t.to]&leadClass == 0:
		return 0
	case len(steps) == 1:
		if r.starting[t.to]&c.notBefore != 0 && after.flags&startsClause == 0 {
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
		if next.from >= t.to && next.classes&steps[1].classes != 0 {
			if to := r.match(c, steps[1:], j); to > 0 {
				return to
			}
			tries++
		}
	}
	return 0
}
