package jsondoc

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Every checked text passes through these two functions, and the library's take it a byte at a time. So they copy the
// runs between the common escapes, and leave any text with a rarer case to the library. There invalid UTF-8 becomes
// U+FFFD, which is all that its error reports.
const (
	escaped = "\n\"\\\t\r"
	escapes = `n"\tr`
)

// Quote returns s as a JSON string.
func Quote(s string) []byte { return AppendQuote(make([]byte, 0, len(s)+2), s) }

// AppendQuote appends s as a JSON string.
func AppendQuote(dst []byte, s string) []byte {
	if len(s) >= countedSize {
		// Growing step by step would leave several copies of a large text behind.
		size := len(s) + 2
		for _, c := range escaped {
			size += strings.Count(s, string(c))
		}
		dst = slices.Grow(dst, size+size/64)
	}
	out, rest := append(dst, '"'), s
	for valid := utf8.ValidString(s); valid; {
		n := plainPrefix(rest)
		if out = append(out, rest[:n]...); n == len(rest) {
			return append(out, '"')
		}
		i := strings.IndexByte(escaped, rest[n])
		if i < 0 {
			break
		}
		out, rest = append(out, '\\', escapes[i]), rest[n+1:]
	}
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// plainPrefix counts the bytes before the first that JSON must escape.
func plainPrefix(s string) (n int) {
	const ones = 0x0101010101010101
	for ; n+8 <= len(s); n += 8 {
		b := s[n : n+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction borrows from the top bit of a byte that is a control character, a quote or a backslash.
		if ((w-ones*' ')|((w^ones*'"')-ones)|((w^ones*'\\')-ones))&^w&(ones*0x80) != 0 {
			break
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

// unquote appends the content of a JSON string that has been parsed.
func unquote(dst, raw []byte) []byte {
	for out, rest := dst, raw[1:len(raw)-1]; ; {
		n := bytes.IndexByte(rest, '\\')
		if n < 0 {
			return append(out, rest...)
		}
		i := strings.IndexByte(escapes, rest[n+1])
		if i < 0 {
			dst, _ = jsontext.AppendUnquote(dst, raw)
			return dst
		}
		out, rest = append(append(out, rest[:n]...), escaped[i]), rest[n+2:]
	}
}
