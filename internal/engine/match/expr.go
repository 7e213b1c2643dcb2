package match

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRegexBytes = 128 << 10
	maxRegexSize  = 150_000
	// maxUnicodeRanges bounds the parsers, which spend a millisecond on a wide range when case is ignored.
	maxUnicodeRanges = 500
)

func parse(source string) (*syntax.Regexp, error) {
	if len(source) > maxRegexBytes {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d", len(source), maxRegexBytes)
	}
	if n := unicodeRanges(source); n > maxUnicodeRanges {
		return nil, fmt.Errorf("it has %d Unicode classes and ranges; the limit is %d", n, maxUnicodeRanges)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		if bad.Expr == source {
			return nil, errors.New(bad.Code.String())
		}
		return nil, fmt.Errorf("%s: %s", bad.Code, quote(bad.Expr))
	} else if err != nil {
		return nil, err
	}
	return tree, measure(tree).check()
}

// unicodeRanges counts, on the high side, the \p classes and the ranges that end beyond ASCII.
func unicodeRanges(source string) int {
	n := strings.Count(source, `\p`) + strings.Count(source, `\P`) + strings.Count(source, `-\x{`)
	_, source, _ = strings.Cut(source, "[")
	for i := 1; i < len(source); i++ {
		if source[i-1] == '-' && source[i] >= utf8.RuneSelf {
			n++
		}
	}
	return n
}

// isRun recognises the likes of [A-Za-z0-9+/]{100,}, which real text can match for megabytes. They have so few states
// that RE2 never falls back to following each attempt.
func isRun(re *syntax.Regexp) bool {
	if re.Op != syntax.OpRepeat || max(re.Min, re.Max) > 256 {
		return false
	}
	class := re.Sub[0]
	return class.Op == syntax.OpCharClass && !runeSet(class.Rune).overlaps(utf8.RuneSelf, unicode.MaxRune)
}

// A shape is what must be known of an expression to run it within bounds.
type shape struct {
	size      int  // roughly, instructions in RE2's program
	steps     int  // the most work that one byte of text can cause
	nullable  bool // it may match without consuming anything
	looksBack bool // it depends on the character before a match
}

func (s shape) check() error {
	if s.size > maxRegexSize {
		return fmt.Errorf("too large: over %d instructions with its repeats written out; split it, or lower the counts",
			maxRegexSize)
	}
	return nil
}

func measure(re *syntax.Regexp) shape {
	s := shape{size: 1, steps: 1}
	switch re.Op {
	case syntax.OpLiteral:
		// Attempts overlap within a literal only where its first character comes again.
		s = shape{size: len(string(re.Rune))}
		for _, r := range re.Rune {
			if r == re.Rune[0] {
				s.steps++
			}
		}
	case syntax.OpCharClass:
		for i := 1; i < len(re.Rune); i += 2 {
			if re.Rune[i] >= utf8.RuneSelf {
				s.size++
			}
			s.size++
		}
		s.steps += min(len(re.Rune)/16, 4)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.size = 8
	case syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		s.nullable, s.looksBack = true, true
	case syntax.OpEmptyMatch, syntax.OpEndLine, syntax.OpEndText:
		s.nullable = true
	case syntax.OpNoMatch:
	default:
		s = measureParts(re)
	}
	return s
}

func measureParts(re *syntax.Regexp) shape {
	s := shape{nullable: re.Op != syntax.OpAlternate}
	for _, sub := range re.Sub {
		part := measure(sub)
		s.size = min(s.size+part.size, maxRegexSize+1)
		s.steps = min(s.steps+part.steps, maxRegexSize+1)
		s.looksBack = s.looksBack || part.looksBack
		if re.Op == syntax.OpAlternate {
			s.nullable = s.nullable || part.nullable
		} else {
			s.nullable = s.nullable && part.nullable
		}
	}
	if lo, hi, ok := repeats(re); ok {
		copies := max(lo, hi, 1)
		s.size, s.steps = s.size*copies+max(hi-lo, 1), s.steps*copies
		s.nullable = s.nullable || lo == 0
	}
	return s
}

// repeats returns the bounds of a repetition; hi is -1 if there is none.
func repeats(re *syntax.Regexp) (lo, hi int, ok bool) {
	switch re.Op {
	case syntax.OpStar:
		return 0, -1, true
	case syntax.OpPlus:
		return 1, -1, true
	case syntax.OpQuest:
		return 0, 1, true
	case syntax.OpRepeat:
		return re.Min, re.Max, true
	default:
		return 0, 0, false
	}
}

// render writes re without its captures, in the syntax that RE2 and regexp share.
//
// If open, the end of the text satisfies every part. Any attempt that is still alive there then succeeds, so a match that
// stops short of the end stands whatever follows, and one that reaches it says where the doubt begins.
func render(b []byte, re *syntax.Regexp, open bool) []byte {
	if len(re.Sub) > 0 {
		return renderParts(b, re, open)
	}
	if re.Op == syntax.OpLiteral {
		if re.Flags&syntax.FoldCase != 0 {
			return append(renderLiteral(append(b, "(?i:"...), re.Rune, open), ')')
		}
		return renderLiteral(b, re.Rune, open)
	}
	if open {
		return append(render(append(b, "(?:"...), re, false), `|\z)`...)
	}
	if re.Op != syntax.OpCharClass || len(re.Rune) == 0 {
		return append(b, re.String()...)
	}
	// String takes a millisecond over each wide class, looking for a shorter spelling.
	b = append(b, '[')
	for pair := range slices.Chunk(re.Rune, 2) {
		b = renderRune(append(renderRune(b, pair[0]), '-'), pair[1])
	}
	return append(b, ']')
}

func renderParts(b []byte, re *syntax.Regexp, open bool) []byte {
	b = append(b, "(?:"...)
	for i, sub := range re.Sub {
		if i > 0 && re.Op == syntax.OpAlternate {
			b = append(b, '|')
		}
		b = render(b, sub, open)
	}
	b = append(b, ')')
	lo, hi, ok := repeats(re)
	switch {
	case !ok:
		return b
	case re.Op == syntax.OpStar:
		b = append(b, '*')
	case re.Op == syntax.OpPlus:
		b = append(b, '+')
	case re.Op == syntax.OpQuest:
		b = append(b, '?')
	case hi < 0:
		b = fmt.Appendf(b, "{%d,}", lo)
	default:
		b = fmt.Appendf(b, "{%d,%d}", lo, hi)
	}
	if re.Flags&syntax.NonGreedy != 0 {
		b = append(b, '?')
	}
	return b
}

func renderLiteral(b []byte, runes []rune, open bool) []byte {
	for _, r := range runes {
		if open {
			b = append(renderRune(append(b, "(?:"...), r), `|\z)`...)
		} else {
			b = renderRune(b, r)
		}
	}
	return b
}

func renderRune(b []byte, r rune) []byte {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return utf8.AppendRune(b, r)
	}
	return append(strconv.AppendInt(append(b, `\x{`...), int64(r), 16), '}')
}
