package mask

import (
	"errors"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/match/escape"
)

// A finder searches a text for many literals at once. It costs little to build, since each request has its own.
type finder struct {
	sorted  []string
	longest int
	// starts has a bit for each pair of bytes that begins a literal.
	starts [1 << 16 / 64]uint64
}

// minLiteral keeps one character, which could stand anywhere, from being searched for.
const minLiteral = 2

func newFinder(literals []string) *finder {
	f := &finder{sorted: slices.DeleteFunc(literals, func(s string) bool { return len(s) < minLiteral })}
	slices.Sort(f.sorted)
	for _, s := range f.sorted {
		pair := pairAt(s, 0)
		f.starts[pair/64] |= 1 << (pair % 64)
		f.longest = max(f.longest, len(s))
	}
	return f
}

func pairAt(s string, i int) uint { return uint(s[i])<<8 | uint(s[i+1]) }

// found is a literal at an offset.
type found struct {
	start   int
	literal string
}

func (f found) end() int { return f.start + len(f.literal) }

// workPerByte bounds the comparing for each byte searched. Only text made to nearly match long values comes close.
const (
	workPerByte = 256
	freeWork    = 1 << 26
)

var errRepetitive = errors.New("the text nearly repeats masked values too often to be searched for them")

// all returns the longest literal at each place, from the left, that fits there. With no fits, each one does.
func (f *finder) all(text string, fits func(text string, start, end int) bool) (all []found, _ error) {
	work := freeWork + workPerByte*int64(len(text))
	for i := 0; i+minLiteral <= len(text) && len(f.sorted) > 0; i++ {
		if pair := pairAt(text, i); f.starts[pair/64]&(1<<(pair%64)) == 0 {
			continue
		}
		literal := f.prefixOf(text[i:], &work)
		for literal != "" && fits != nil && !fits(text, i, i+len(literal)) {
			literal = f.prefixOf(literal[:len(literal)-1], &work)
		}
		if work < 0 {
			return nil, errRepetitive
		}
		if literal != "" {
			all = append(all, found{i, literal})
			i += len(literal) - 1
		}
	}
	return all, nil
}

// prefixOf returns the longest literal that text begins with. That one sorts before the text, and whatever lies
// between the two begins with it too.
func (f *finder) prefixOf(text string, work *int64) string {
	for len(text) >= minLiteral {
		at, equal := slices.BinarySearch(f.sorted, text)
		if equal {
			return text
		}
		if at < len(f.sorted) {
			*work -= int64(commonPrefix(text, f.sorted[at]))
		}
		if at == 0 {
			break
		}
		text = text[:commonPrefix(text, f.sorted[at-1])]
		*work -= int64(len(text))
	}
	return ""
}

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// unfinished returns where the text's end could be the start of a literal, or len(text).
func (f *finder) unfinished(text string) int {
	from := max(0, len(text)-f.longest)
	whole, _ := f.all(text, nil)
	if len(whole) > 0 {
		from = max(from, whole[len(whole)-1].end())
	}
	for i := from; i < len(text); i++ {
		at, _ := slices.BinarySearch(f.sorted, text[i:])
		if at < len(f.sorted) && strings.HasPrefix(f.sorted[at], text[i:]) {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }

// distinctive is the length from which a value is itself wherever it stands, even inside a longer word.
const distinctive = 16

// standsApart reports whether a value is not part of a longer word or number.
func standsApart(text string, start, end int) bool {
	joined := func(a, b byte) bool { return isDigit(a) && isDigit(b) || isLetter(a) && isLetter(b) }
	if end-start >= distinctive {
		return true
	}
	if start > 0 && joined(text[start-1], text[start]) && !escape.Ends(text[:start]) {
		return false
	}
	return end == len(text) || !joined(text[end-1], text[end])
}

// standsAlone is stricter: kim@example.org is not what jo.kim@example.org or kim@example.org.cn says.
func standsAlone(text string, start, end int) bool {
	continues := func(i, step int) bool {
		inside := func(i int) bool { return i >= 0 && i < len(text) }
		if inside(i) && strings.IndexByte(".-_+@", text[i]) >= 0 {
			i += step
		}
		return inside(i) && isAlnum(text[i])
	}
	before := isAlnum(text[start]) && continues(start-1, -1) && !escape.Ends(text[:start])
	after := isAlnum(text[end-1]) && continues(end, 1)
	return !before && !after
}

// Comparable returns a text in the one spelling by which Given goes: folded, and in lower case.
func Comparable(text string) string { return strings.ToLower(match.Fold(text)) }

// Given returns those of the values that stand by themselves in a text, which must be Comparable.
func Given(text string, values []string) map[string]bool {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = Comparable(value)
	}
	// After an error nothing counts as given, which errs toward masking.
	places, _ := newFinder(slices.Clone(spelt)).all(text, standsAlone)
	present := map[string]bool{}
	for _, place := range places {
		present[place.literal] = true
	}
	given := make(map[string]bool, len(values))
	for i, value := range values {
		given[value] = present[spelt[i]]
	}
	return given
}
