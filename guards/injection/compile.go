package injection

import (
	"math/bits"
	"strconv"
	"strings"
)

// A step is one term of a rule's pattern.
type step struct {
	classes classes
	// gap is how far the term may lie from the one before, as a difference of positions.
	gap int32
	// next holds the flags that the letter after the term must have.
	next                                      flags
	opens, line, closes, last, first, shouted bool
}

// maxSteps is the most terms that a pattern may have.
const maxSteps = 6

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

// A ruleSet has a bit for each of rules.
type ruleSet [5]uint64

// indexedSteps is how many steps of each rule are in the index.
const indexedSteps = 3

// A ruleIndex gives, for a step and a class, the rules that take the class at that step. A shorter rule's last step
// stands for those that it lacks.
type ruleIndex [indexedSteps][maxClasses]ruleSet

func indexRules(rules []compiledRule) *ruleIndex {
	if len(rules) > 64*len(ruleSet{}) {
		panic("injection: a ruleSet has too few bits for the rules")
	}
	index := new(ruleIndex)
	for i := range rules {
		for n := range index {
			for word, set := range rules[i].steps[min(n, len(rules[i].steps)-1)].classes.words() {
				for ; set != 0; set &= set - 1 {
					index[n][64*word+bits.TrailingZeros64(set)][i/64] |= 1 << (i % 64)
				}
			}
		}
	}
	return index
}

// having returns the rules whose n-th step takes one of some classes.
func (index *ruleIndex) having(n int, some classes) (found ruleSet) {
	for word, set := range some.words() {
		for ; set != 0; set &= set - 1 {
			more := &index[n][64*word+bits.TrailingZeros64(set)]
			found = ruleSet{found[0] | more[0], found[1] | more[1], found[2] | more[2], found[3] | more[3], found[4] | more[4]}
		}
	}
	return found
}

// possible leaves out the rules that need a class which is not present.
func (index *ruleIndex) possible(present classes) ruleSet {
	found := index.having(0, present)
	for n := 1; n < indexedSteps; n++ {
		for word, set := range index.having(n, present) {
			found[word] &= set
		}
	}
	return found
}
