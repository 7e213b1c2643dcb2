package jsondoc

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// Every checked text passes through these two functions, and the library's take it a byte at a time. So they copy the
// runs between the escapes. They give what the library does, which makes U+FFFD of invalid UTF-8 and lone surrogates.
var (
	escapeOf  = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
	escapedBy = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
)

const unicodeEscapeBytes = len(`\u0000`)

// Quote returns s as a JSON string.
func Quote(s string) []byte { return AppendQuote(nil, s) }

// AppendQuote appends s as a JSON string.
func AppendQuote(dst []byte, s string) []byte {
	if utf8.ValidString(s) {
		return appendValid(dst, s)
	}
	dst, _ = jsontext.AppendQuote(slices.Grow(dst, quotedSize(s)), s)
	return dst
}

// appendValid is AppendQuote for valid UTF-8.
func appendValid(dst []byte, s string) []byte {
	dst = append(slices.Grow(dst, quotedSize(s)), '"')
	for rest := unsafe.Slice(unsafe.StringData(s), len(s)); ; {
		n := nextSpecial(rest, 0)
		dst = append(dst, rest[:n]...)
		if n == len(rest) {
			return append(dst, '"')
		}
		if letter := escapeOf[rest[n]]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), rest[n:n+1])
		}
		rest = rest[n+1:]
	}
}

// quotedSize counts the common escapes of a large text, since growing step by step would leave several copies behind.
func quotedSize(s string) int {
	size := len(s) + 2
	if len(s) < countedSize {
		return size
	}
	for _, c := range "\n\"\\\t\r" {
		size += strings.Count(s, string(c))
	}
	return size + size/64
}

// unquote appends the content of a JSON string that has been parsed.
func unquote(dst, raw []byte) []byte {
	rest := raw[1 : len(raw)-1]
	for len(rest) > 0 {
		switch {
		case rest[0] != '\\':
			n := bytes.IndexByte(rest, '\\')
			if n < 0 {
				return append(dst, rest...)
			}
			dst, rest = append(dst, rest[:n]...), rest[n:]
		case rest[1] != 'u':
			dst, rest = append(dst, escapedBy[rest[1]]), rest[2:]
		default:
			r, n := escapedRune(rest)
			dst, rest = utf8.AppendRune(dst, r), rest[n:]
		}
	}
	return dst
}

// escapedRune reads a \u escape, or two that are a surrogate pair.
func escapedRune(s []byte) (r rune, size int) {
	r = codeUnit(s)
	if next := s[unicodeEscapeBytes:]; utf16.IsSurrogate(r) && bytes.HasPrefix(next, []byte(`\u`)) {
		if joined := utf16.DecodeRune(r, codeUnit(next)); joined != utf8.RuneError {
			return joined, 2 * unicodeEscapeBytes
		}
	}
	return r, unicodeEscapeBytes
}

func codeUnit(escape []byte) rune {
	var unit [2]byte
	_, _ = hex.Decode(unit[:], escape[2:unicodeEscapeBytes])
	return rune(unit[0])<<8 | rune(unit[1])
}
