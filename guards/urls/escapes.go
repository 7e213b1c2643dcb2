package urls

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

var (
	decimal     = scan.Of("0123456789")
	hexadecimal = scan.Of("0123456789abcdefABCDEF")
)

// decode returns the first character of s, which may be an entity or one of Markdown's escapes.
func decode(s string, escapes bool) (r rune, size int) {
	if s[0] == '&' {
		if r, size = entity(s); size > 0 {
			return r, size
		}
	}
	if c := scan.At(s, 1); escapes && s[0] == '\\' && c > ' ' && c < 0x7F && !scan.IsAlnum(c) {
		return rune(c), 2
	}
	return utf8.DecodeRuneInString(s)
}

// entity reads an HTML character reference. Of the named ones it knows those that can shape a URL.
func entity(s string) (r rune, size int) {
	if scan.At(s, 1) == '#' {
		start, base, digits := 2, 10, decimal
		if scan.At(s, 2)|0x20 == 'x' {
			start, base, digits = 3, 16, hexadecimal
		}
		size = digits.Skip(s, start)
		code, err := strconv.ParseUint(s[start:size], base, 21)
		if err != nil {
			return 0, 0
		}
		if scan.At(s, size) == ';' {
			size++
		}
		return rune(code), size
	}
	name, _, closed := strings.Cut(s[1:min(len(s), 9)], ";")
	if !closed {
		return 0, 0
	}
	for i, known := range [...]string{"colon", "sol", "bsol", "period", "commat", "num", "quest", "percnt", "Tab", "NewLine"} {
		if name == known {
			return rune(":/\\.@#?%\t\n"[i]), len(name) + 2
		}
	}
	return 0, 0
}

// cssEscape reads the escape at the start of s.
func cssEscape(s string) (r rune, size int) {
	size = hexadecimal.Skip(s[:min(len(s), 7)], 1)
	if code, err := strconv.ParseUint(s[1:size], 16, 24); err == nil {
		if space[scan.At(s, size)] {
			size++
		}
		return rune(code), size
	}
	r, size = utf8.DecodeRuneInString(s[1:])
	return r, size + 1
}

func percentDecoded(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && scan.IsHex(scan.At(s, i+1)) && scan.IsHex(scan.At(s, i+2)) {
			code, _ := strconv.ParseUint(s[i+1:i+3], 16, 8)
			c, i = byte(code), i+2
		}
		out = append(out, c)
	}
	return string(out)
}
