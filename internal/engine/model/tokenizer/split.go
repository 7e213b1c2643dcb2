package tokenizer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A splitter is a pre-tokenizer: it cuts a text that is not empty into words, some of which may be.
type splitter func(text) []text

func (s *step) splitter() (splitter, error) {
	switch s.Type {
	case "BertPreTokenizer":
		return func(x text) []text { return splitWords(x, isPunctuation) }, nil
	case "WhitespaceSplit":
		return func(x text) []text { return splitWords(x, func(rune) bool { return false }) }, nil
	case "Metaspace":
		return s.metaspace()
	case "ByteLevel":
		if !valueOr(s.UseRegex, true) {
			return nil, unsupported("use_regex", false)
		}
		return byteLevel(valueOr(s.AddPrefixSpace, true)), nil
	}
	return nil, unsupported("type", s.Type)
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// splitWords cuts at white space, and around each character that stands alone.
func splitWords(x text, alone func(rune) bool) (words []text) {
	from := 0
	for i, c := range x {
		switch {
		case unicode.IsSpace(c.r):
			words = append(words, x[from:i])
		case alone(c.r):
			words = append(words, x[from:i], x[i:i+1])
		default:
			continue
		}
		from = i + 1
	}
	return append(words, x[from:])
}

// prefixed returns x after a character that stands for none of the original.
func prefixed(r rune, x text) text {
	return slices.Concat(text{{r, x[0].start, x[0].start}}, x)
}

// metaspace writes spaces as a mark, which begins each word.
func (s *step) metaspace() (splitter, error) {
	mark, size := utf8.DecodeRuneInString(s.Replacement)
	if size == 0 || size != len(s.Replacement) {
		return nil, unsupported("replacement", s.Replacement)
	}
	scheme := cmp.Or(s.PrependScheme, "always")
	if !valueOr(s.AddPrefixSpace, true) {
		scheme = "never"
	}
	if !slices.Contains([]string{"always", "first", "never"}, scheme) {
		return nil, unsupported("prepend_scheme", scheme)
	}
	splits := valueOr(s.Split, true)
	return func(x text) []text {
		wantsMark := scheme == "always" || scheme == "first" && x[0].start == 0
		if wantsMark && x[0].r != ' ' && x[0].r != mark {
			return markSpaces(prefixed(mark, x), mark, splits)
		}
		return markSpaces(slices.Clone(x), mark, splits)
	}, nil
}

func markSpaces(x text, mark rune, splits bool) (words []text) {
	from := 0
	for i := range x {
		if x[i].r == ' ' {
			x[i].r = mark
		}
		if splits && x[i].r == mark {
			words = append(words, x[from:i])
			from = i
		}
	}
	return append(words, x[from:])
}

// byteLevel cuts as GPT-2's pattern does, which needs a lookahead that package regexp lacks.
func byteLevel(addSpace bool) splitter {
	return func(x text) (words []text) {
		if addSpace && x[0].r != ' ' {
			x = prefixed(' ', x)
		}
		for len(x) > 0 {
			length := cmp.Or(contraction(x), run(x))
			words = append(words, x[:length])
			x = x[length:]
		}
		return words
	}
}

// contraction returns the length of an English contraction at the start of x, or 0.
func contraction(x text) int {
	if x[0].r != '\'' {
		return 0
	}
	start := x[:min(3, len(x))].String()
	for _, ending := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if strings.HasPrefix(start, ending) {
			return len(ending)
		}
	}
	return 0
}

// run returns the length of the run of one class at the start of x, with one space before it.
func run(x text) int {
	length := 0
	if x[0].r == ' ' && len(x) > 1 {
		length = 1
	}
	first := classOf(x[length].r)
	for length < len(x) && classOf(x[length].r) == first {
		length++
	}
	// The last of several spaces is left for the next word.
	if first == spaces && length > 1 && length < len(x) {
		length--
	}
	return length
}

type class int

const (
	spaces class = iota
	letters
	numbers
	others
)

func classOf(r rune) class {
	switch {
	case unicode.IsSpace(r):
		return spaces
	case unicode.IsLetter(r):
		return letters
	case unicode.IsNumber(r):
		return numbers
	}
	return others
}
