package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Bounds on the strings that are tracked through an expression. Beyond them a need only gets weaker.
const (
	maxSpellings = 16
	maxSpelling  = 32
	maxCopies    = 4
	maxClass     = 16
	maxTerms     = 32
)

// A need is what any text with a match must hold, once blurred. A nil need asks nothing.
type need struct {
	trigrams []uint16  // all of these
	bytes    []byteSet // a byte from each
	choices  [][]*need // an option from each
}

func (n *need) empty() bool { return len(n.trigrams)+len(n.bytes)+len(n.choices) == 0 }

func (n *need) and(other *need) {
	if other == nil {
		return
	}
	n.trigrams = appendNew(n.trigrams, other.trigrams...)
	n.bytes = appendNew(n.bytes, other.bytes...)
	if len(n.choices) < maxTerms {
		n.choices = append(n.choices, other.choices...)
	}
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if len(list) < maxTerms && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func anyOf(options []*need) *need {
	switch {
	case slices.Contains(options, nil):
		return nil
	case len(options) == 1:
		return options[0]
	default:
		return &need{choices: [][]*need{options}}
	}
}

func needOfString(s string) *need {
	if s == "" {
		return nil
	}
	n := new(need)
	var recent uint32
	for i := range len(s) {
		recent = recent<<8 | uint32(s[i])
		if i >= 2 {
			n.trigrams = appendNew(n.trigrams, trigram(recent))
		}
		// The set of bytes is exact, so it stands behind trigrams that collide. Letters are in every text.
		if len(s) < 3 || s[i] < 'a' {
			var set byteSet
			set.add(s[i])
			n.bytes = appendNew(n.bytes, set)
		}
	}
	return n
}

// A summary describes the matches of an expression: by all their blurred spellings if they are few, or else by a need.
type summary struct {
	spellings []string
	otherwise *need
}

func (s summary) need() *need {
	if s.spellings == nil {
		return s.otherwise
	}
	options := make([]*need, len(s.spellings))
	for i, spelling := range s.spellings {
		options[i] = needOfString(spelling)
	}
	return anyOf(options)
}

// A sequence sums up expressions that follow each other.
type sequence struct {
	need    need
	current []string // spellings since the last cut
	wasCut  bool
}

func newSequence() *sequence { return &sequence{current: []string{""}} }

func (q *sequence) cut() {
	q.need.and(summary{spellings: q.current}.need())
	q.current, q.wasCut = []string{""}, true
}

func (q *sequence) add(s summary) {
	if s.spellings == nil {
		q.cut()
		q.need.and(s.otherwise)
		return
	}
	if len(q.current)*len(s.spellings) > maxSpellings ||
		slices.ContainsFunc(q.current, func(s string) bool { return len(s) > maxSpelling }) {
		q.cut()
	}
	product := make([]string, 0, len(q.current)*len(s.spellings))
	for _, head := range q.current {
		for _, tail := range s.spellings {
			product = appendNew(product, head+tail)
		}
	}
	q.current = product
}

// repeat adds s from lo to hi times. The first copies touch what comes before, and the last what comes after.
func (q *sequence) repeat(s summary, lo, hi int) {
	if s.spellings == nil {
		lo, hi = min(lo, 1), -1
	} else if lo == 0 && hi == 1 && len(s.spellings) < maxSpellings {
		q.add(summary{spellings: appendNew([]string{""}, s.spellings...)})
		return
	}
	for range min(lo, maxCopies) {
		q.add(s)
	}
	if lo == hi && lo <= maxCopies {
		return
	}
	q.cut()
	if s.spellings != nil {
		for range min(lo, 2) {
			q.add(s)
		}
	}
}

func (q *sequence) summary() summary {
	if !q.wasCut {
		return summary{spellings: q.current}
	}
	if q.cut(); q.need.empty() {
		return summary{}
	}
	return summary{otherwise: &q.need}
}

// needsOf is told whether the text will be folded. There, for one, (?i)s cannot meet ſ.
func needsOf(re *syntax.Regexp, folded bool) *need {
	return summarizer{folded}.expr(re).need()
}

type summarizer struct{ folded bool }

func (z summarizer) expr(re *syntax.Regexp) summary {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return summary{}
	case syntax.OpCharClass:
		return z.class(re.Rune)
	case syntax.OpAlternate:
		return z.alternatives(re.Sub)
	default:
		q := newSequence()
		z.extend(q, re)
		return q.summary()
	}
}

func (z summarizer) extend(q *sequence, re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			q.add(z.class(casesOf(r, re.Flags)))
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			z.extend(q, sub)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		lo, hi, _ := repeats(re)
		q.repeat(z.expr(re.Sub[0]), lo, hi)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch, syntax.OpCharClass, syntax.OpAlternate:
		q.add(z.expr(re))
	default: // consumes nothing
	}
}

// casesOf returns, unsorted, the characters that match r in a literal with those flags.
func casesOf(r rune, flags syntax.Flags) runeSet {
	cases := runeSet{r, r}
	for c := unicode.SimpleFold(r); c != r && flags&syntax.FoldCase != 0; c = unicode.SimpleFold(c) {
		cases = append(cases, c, c)
	}
	return cases
}

func (z summarizer) alternatives(subs []*syntax.Regexp) summary {
	parts := make([]summary, len(subs))
	var spellings []string
	few := true
	for i, sub := range subs {
		parts[i] = z.expr(sub)
		spellings = appendNew(spellings, parts[i].spellings...)
		few = few && parts[i].spellings != nil && len(spellings) <= maxSpellings
	}
	if few {
		return summary{spellings: spellings}
	}
	options := make([]*need, len(parts))
	for i, part := range parts {
		options[i] = part.need()
	}
	return summary{otherwise: anyOf(options)}
}

// class does not need set sorted.
func (z summarizer) class(set runeSet) summary {
	var (
		spellings []string
		leads     byteSet
	)
	few := set.count() <= maxClass
	for pair := range slices.Chunk(set, 2) {
		for b := int(leadByte(pair[0])); b <= int(leadByte(pair[1])); b++ {
			leads.add(blurred[b])
		}
		for r := pair[0]; few && r <= pair[1]; r++ {
			switch {
			case r < utf8.RuneSelf:
				spellings = appendNew(spellings, string(rune(blurred[r])))
			case !utf8.ValidRune(r) || r == utf8.RuneError: // either may stand for invalid bytes
				return summary{}
			case !z.folded || traitsOf(r)&replaced == 0:
				spellings = appendNew(spellings, string(r))
			}
		}
	}
	if spellings != nil {
		return summary{spellings: spellings}
	}
	return summary{otherwise: &need{bytes: []byteSet{leads}}}
}

func leadByte(r rune) byte {
	if !utf8.ValidRune(r) {
		return 0xED // a surrogate
	}
	return string(r)[0]
}
