package jsondoc

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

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
		n := nextSpecial(unsafe.Slice(unsafe.StringData(rest), len(rest)), 0)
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
