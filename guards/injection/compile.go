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
		compiled[i] = compileRule(&rules[i])
	}
	return compiled
}

func compileRule(r *rule) compiledRule {
	c, gap := compiledRule{rule: r}, 0
	for field := range strings.FieldsSeq(r.pattern) {
		if words, isGap := strings.CutPrefix(field, ".."); isGap {
			gap, _ = strconv.Atoi(words)
			continue
		}
		switch condition, names := splitField(field); condition {
		case "not-after":
			c.notAfter = classesOf(names)
		case "not-before":
			c.notBefore = classesOf(names)
		case "not-near":
			c.notNear = classesOf(names)
		default:
			s := compileStep(field, gap)
			c.steps = append(c.steps, s)
			c.named = c.named.with(s.classes)
			gap = 0
		}
	}
	return c
}

// splitField takes "^naming(a|b)" apart into "naming" and "a|b".
func splitField(field string) (condition, names string) {
	field = strings.Trim(field, "^$)")
	if condition, names, found := strings.Cut(field, "("); found {
		return condition, names
	}
	return "", field
}

func compileStep(field string, gap int) step {
	condition, names := splitField(field)
	s := step{
		classes: classesOf(names),
		gap:     int32(gap*wordWidth + ideographWidth + 1),
		opens:   strings.HasPrefix(field, "^"),
		closes:  strings.HasSuffix(field, "$"),
	}
	switch condition {
	case "":
	case "first":
		s.opens, s.first = true, true
	case "line":
		s.line = true
	case "last":
		s.last = true
	case "quoting":
		s.next = quoted
	case "naming":
		s.next = capital
	case "shouted":
		s.shouted = true
	default:
		panic("injection: a rule has the unknown condition " + condition)
	}
	return s
}

// A ruleSet has a bit for each of rules.
type ruleSet [5]uint64

// rulesWhere returns the set of the rules that pass a test.
func rulesWhere(test func(*rule) bool) (set ruleSet) {
	for i := range rules {
		if test(&rules[i]) {
			set[i/64] |= 1 << (i % 64)
		}
	}
	return set
}

var (
	allRules = rulesWhere(func(*rule) bool { return true })
	// leadingRules give the signals that can start a passage. The rest, demands, match the commonest words.
	leadingRules = rulesWhere(func(r *rule) bool { return r.kind != demand })
)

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
func (index *ruleIndex) possible(among ruleSet, present classes) ruleSet {
	found := among
	for n := range indexedSteps {
		for word, set := range index.having(n, present) {
			found[word] &= set
		}
	}
	return found
}
