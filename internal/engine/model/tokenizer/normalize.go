package tokenizer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A normalizer does not change the text that it is given.
type normalizer func(text) text

var forms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func (s *step) normalizers() ([]normalizer, error) {
	switch s.Type {
	case "BertNormalizer":
		return s.bertNormalizers(), nil
	case "NFC", "NFD", "NFKC", "NFKD":
		return []normalizer{unicodeForm(forms[s.Type])}, nil
	case "Lowercase":
		return []normalizer{lowercase}, nil
	case "StripAccents":
		return []normalizer{without(unicode.M)}, nil
	case "Strip":
		return []normalizer{strip(s.StripLeft, s.StripRight)}, nil
	case "Replace":
		replace, err := s.replacer()
		return []normalizer{replace}, err
	case "Precompiled":
		table, err := readCharsmap(s.Charsmap)
		return []normalizer{table.normalize}, err
	}
	return nil, unsupported("type", s.Type)
}

func (s *step) bertNormalizers() (all []normalizer) {
	lowers := valueOr(s.Lowercase, true)
	if valueOr(s.CleanText, true) {
		all = append(all, clean)
	}
	if valueOr(s.HandleChinese, true) {
		all = append(all, spaceIdeographs)
	}
	if valueOr(s.StripAccents, lowers) {
		all = append(all, unicodeForm(norm.NFD), without(unicode.Mn))
	}
	if lowers {
		all = append(all, lowercase)
	}
	return all
}

// clean drops control characters, and makes all white space plain.
func clean(x text) text {
	out := make(text, 0, len(x))
	for _, c := range x {
		switch {
		case c.r >= ' ' && c.r <= '~':
		case c.r == '\t', c.r == '\n', c.r == '\r':
			c.r = ' '
		case c.r == utf8.RuneError, unicode.In(c.r, unicode.Cc, unicode.Cf, unicode.Co):
			continue
		case unicode.IsSpace(c.r):
			c.r = ' '
		}
		out = append(out, c)
	}
	return out
}

// ideographs are the blocks in which BERT takes each character for a word.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{0x3400, 0x4dbf, 1}, {0x4e00, 0x9fff, 1}, {0xf900, 0xfaff, 1}},
	R32: []unicode.Range32{{0x20000, 0x2a6df, 1}, {0x2a700, 0x2b81f, 1}, {0x2b920, 0x2ceaf, 1}, {0x2f800, 0x2fa1f, 1}},
}

func spaceIdeographs(x text) text {
	out := make(text, 0, len(x))
	for _, c := range x {
		if unicode.Is(ideographs, c.r) {
			space := char{' ', c.start, c.end}
			out = append(out, space, c, space)
		} else {
			out = append(out, c)
		}
	}
	return out
}

func lowercase(x text) text {
	out := make(text, 0, len(x))
	for i, c := range x {
		// This is the one letter whose lower case is two characters.
		if c.r == '\u0130' {
			out = out.put("i\u0307", x[i:i+1])
			continue
		}
		c.r = unicode.ToLower(c.r)
		out = append(out, c)
	}
	return out
}

func without(marks *unicode.RangeTable) normalizer {
	return func(x text) text {
		out := make(text, 0, len(x))
		for _, c := range x {
			if c.r < utf8.RuneSelf || !unicode.Is(marks, c.r) {
				out = append(out, c)
			}
		}
		return out
	}
}

func strip(left, right bool) normalizer {
	return func(x text) text {
		for left && len(x) > 0 && unicode.IsSpace(x[0].r) {
			x = x[1:]
		}
		for right && len(x) > 0 && unicode.IsSpace(x[len(x)-1].r) {
			x = x[:len(x)-1]
		}
		return x
	}
}

func unicodeForm(form norm.Form) normalizer {
	return func(x text) text {
		s := x.String()
		if form.IsNormalString(s) {
			return x
		}
		out := make(text, 0, len(x))
		for s != "" {
			segment := s[:form.NextBoundaryInString(s, true)]
			length := utf8.RuneCountInString(segment)
			if normal := form.String(segment); normal == segment {
				out = append(out, x[:length]...)
			} else {
				out = out.put(normal, x[:length])
			}
			s, x = s[len(segment):], x[length:]
		}
		return out
	}
}

func (s *step) replacer() (normalizer, error) {
	expression, err := translate(s.Pattern.Regex)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(expression + regexp.QuoteMeta(s.Pattern.String))
	if err != nil || len(pattern.String()) > maxPiece || pattern.MatchString("") {
		return nil, unsupported("pattern", s.Pattern.Regex+s.Pattern.String)
	}
	if utf8.RuneCountInString(s.Content) > maxGrowth {
		return nil, errors.New(`a Replace's "content" is too long`)
	}
	return func(x text) text {
		spelling, done := x.String(), 0
		out := make(text, 0, len(x))
		for _, match := range pattern.FindAllStringIndex(spelling, -1) {
			start := utf8.RuneCountInString(spelling[done:match[0]])
			end := utf8.RuneCountInString(spelling[done:match[1]])
			if start == end {
				continue
			}
			out = append(out, x[:start]...).put(s.Content, x[start:end])
			x, done = x[end:], match[1]
		}
		return append(out, x...)
	}, nil
}

// translate rewrites an Oniguruma expression for package regexp, whose \s, \w, \d and \b know only ASCII.
func translate(expression string) (string, error) {
	const space = `\s\v\x{85}\p{Z}`
	var out strings.Builder
	inClass := false
	for i := 0; i < len(expression); i++ {
		item := expression[i : i+1]
		if item == `\` && i+1 < len(expression) {
			item = expression[i : i+2]
			i++
		}
		switch item {
		case "[", "]":
			inClass = item == "["
		case `\s`:
			item = space
			if !inClass {
				item = "[" + space + "]"
			}
		case `\S`, `\w`, `\W`, `\d`, `\D`, `\b`, `\B`:
			return "", fmt.Errorf("%s in a pattern is not supported", item)
		}
		out.WriteString(item)
	}
	return out.String(), nil
}
