package match

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/guardrail/guardrail/internal/engine/match/escape"
)

const (
	// shortRange is the longest range that may be no more than neighbours listed one by one, as in [、。〃].
	shortRange = 8
	// wideClass is the size above which a class is taken for a category, such as \p{So}, instead of a list.
	wideClass = 256
)

// compileFolded returns the engines for the folded text and for the original. Either may be nil.
func compileFolded(source string, budget Budget) (folded, original engine, err error) {
	plain, err := parse(source)
	if err != nil {
		return nil, nil, err
	}
	tree := plain
	if composed := composeMarks(source); composed != source {
		if again, err := parse(composed); err == nil {
			tree = again
		}
	}
	f := exprFolder{classes: map[string]*syntax.Regexp{}}
	tree = f.fold(tree)
	if !f.onlyOriginal {
		if folded, err = newRegex(tree, true, budget); err != nil {
			return nil, nil, err
		}
	}
	if f.onlyOriginal || f.alsoOriginal {
		original, err = newRegex(plain, false, budget)
	}
	return folded, original, err
}

// composeMarks joins letters and their marks before parsing, which would part them at a repeat or in a class.
func composeMarks(source string) string {
	var b strings.Builder
	for source != "" {
		n := norm.NFC.NextBoundaryInString(source, true)
		cluster := source[:n]
		if base, size := utf8.DecodeRuneInString(cluster); size < n && unicode.IsLetter(base) {
			cluster = norm.NFC.String(cluster)
		}
		b.WriteString(cluster)
		source = source[n:]
	}
	return b.String()
}

// An exprFolder rewrites an expression for folded text, and notes what cannot be said about folded text.
type exprFolder struct {
	alsoOriginal bool // it asks for a character that folding takes away
	onlyOriginal bool // it forbids an invisible character, which folded text would always satisfy
	classes      map[string]*syntax.Regexp
}

// fold leaves re as it is.
func (f *exprFolder) fold(re *syntax.Regexp) *syntax.Regexp {
	out := &syntax.Regexp{Op: re.Op, Flags: re.Flags, Min: re.Min, Max: re.Max}
	switch re.Op {
	case syntax.OpLiteral:
		out.Rune = f.literal(re)
	case syntax.OpCharClass:
		key := string(render(nil, re, false))
		if f.classes[key] == nil {
			f.classes[key] = f.class(re.Rune)
		}
		return f.classes[key]
	default:
		for _, sub := range re.Sub {
			out.Sub = append(out.Sub, f.fold(sub))
		}
	}
	return out
}

func (f *exprFolder) literal(re *syntax.Regexp) []rune {
	runes := slices.Clone(re.Rune)
	for i, r := range runes {
		if !utf8.ValidRune(r) {
			return re.Rune
		}
		if traitsOf(r)&dropped != 0 || r == escape.Byte {
			// Left in, it keeps this literal from matching folded text. Taken out, the rest might match anywhere.
			f.alsoOriginal = true
			return re.Rune
		}
		if re.Flags&syntax.FoldCase != 0 && r == '\u0345' { // the parser's spelling of (?i)ι is a combining mark
			runes[i] = 'ι'
		}
	}
	f.alsoOriginal = f.alsoOriginal || traitsOf(runes[0])&joining != 0
	return []rune(Fold(string(runes)))
}

func (f *exprFolder) class(set runeSet) *syntax.Regexp {
	// The parser has already inverted [^…]. What gives it away is the last code point, which nobody lists.
	if set.has(unicode.MaxRune) {
		excluded := set.inverse()
		// \p{C} and [^\x00-\x7F] are there to find odd characters.
		f.alsoOriginal = f.alsoOriginal || set.has('\u200B') && !set.overlaps('!', '~')
		f.onlyOriginal = f.onlyOriginal || excluded.namesInvisible() || excluded.namesEscape()
		excluded, _, _ = excluded.withForms()
		return &syntax.Regexp{Op: syntax.OpCharClass, Rune: excluded.inverse()}
	}
	set, long, lost := set.withForms()
	f.alsoOriginal = f.alsoOriginal || lost || set.has(escape.Byte) && !set.has('a')
	class := &syntax.Regexp{Op: syntax.OpCharClass, Rune: set}
	if len(long) == 0 {
		return class
	}
	either := &syntax.Regexp{Op: syntax.OpAlternate}
	for _, form := range long {
		either.Sub = append(either.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(form)})
	}
	either.Sub = append(either.Sub, class)
	return either
}

// A runeSet is a sorted list of inclusive ranges, as in syntax.Regexp.
type runeSet []rune

func (s runeSet) has(r rune) bool { return s.overlaps(r, r) }

func (s runeSet) overlaps(lo, hi rune) bool {
	i, _ := slices.BinarySearch(s, lo)
	return i < len(s) && s[i&^1] <= hi
}

func (s runeSet) count() (n int) {
	for pair := range slices.Chunk(s, 2) {
		n += int(pair[1]-pair[0]) + 1
	}
	return n
}

func (s runeSet) inverse() (out runeSet) {
	var next rune
	for pair := range slices.Chunk(s, 2) {
		if next < pair[0] {
			out = append(out, next, pair[0]-1)
		}
		next = pair[1] + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, next, unicode.MaxRune)
	}
	return out
}

func (s runeSet) with(runes []rune) (out runeSet) {
	pairs := slices.Collect(slices.Chunk(s, 2))
	for _, r := range runes {
		pairs = append(pairs, runeSet{r, r})
	}
	sort.Slice(pairs, func(i, j int) bool { return pairs[i][0] < pairs[j][0] })
	for _, pair := range pairs {
		if last := len(out) - 1; last > 0 && pair[0] <= out[last]+1 {
			out[last] = max(out[last], pair[1])
		} else {
			out = append(out, pair...)
		}
	}
	return out
}

// affected lists the characters from lo to hi that folding may change.
func affected(lo, hi rune) (runes []rune) {
	for r := max(lo, utf8.RuneSelf); r <= hi; r++ {
		if pageOf(r) == &plainPage {
			r |= pageSize - 1
		} else if traitsOf(r) != 0 {
			runes = append(runes, r)
		}
	}
	return runes
}

// namesInvisible tells \p{Cf} and [\x{FE0F}] from \p{L} and \p{M}, which merely happen to hold invisible characters.
func (s runeSet) namesInvisible() bool {
	invisible := 0
	for pair := range slices.Chunk(s, 2) {
		for _, r := range affected(pair[0], pair[1]) {
			if traitsOf(r) == dropped {
				invisible++
			}
		}
	}
	return invisible > 0 && (s.count() <= wideClass || 2*invisible > s.count() || s.has('\u200B') && !s.has('a'))
}

// namesEscape tells [^\x00-\x1F], which forbids terminal codes, from [^\x00-\x20], which ends a word.
func (s runeSet) namesEscape() bool { return s.has(escape.Byte) && !s.has(' ') }

// withForms adds what the members fold to; forms of several characters come back apart, longest first. A member that is
// not carried over is lost: folded text never holds it.
//
// A range is carried over only if it is about compatibility forms, as ０-９ is. Otherwise a block of emoji or of
// CJK symbols would match the ASCII that a few of its members fold to.
func (s runeSet) withForms() (set runeSet, long []string, lost bool) {
	wide := s.count() > wideClass
	var added []rune
	for pair := range slices.Chunk(s, 2) {
		members, size := affected(pair[0], pair[1]), int(pair[1]-pair[0])+1
		for _, r := range members {
			t, form := traitsOf(r), []rune(formOf(r))
			fullWidth := 0xFF00 <= r && r <= 0xFFEF
			switch {
			case t&replaced != 0 && !slices.ContainsFunc(form, func(r rune) bool { return !s.has(r) }) && wide:
			case t&replaced == 0, size > shortRange && len(members) < size, wide && !fullWidth && inWord(form[0]):
				// \p{L} and \p{Han} lose only rare letters, which is not worth a second search.
				lost = lost || !wide || !unicode.IsLetter(r)
			case len(form) == 1:
				added = append(added, form[0])
			default:
				long = append(long, string(form))
			}
		}
	}
	sort.Slice(long, func(i, j int) bool { return cmp.Or(len(long[j])-len(long[i]), cmp.Compare(long[i], long[j])) < 0 })
	return s.with(added), slices.Compact(long), lost
}
