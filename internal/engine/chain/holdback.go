package chain

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/match/escape"
)

// back returns where the nth visible character before end starts, or 0.
func back(text []byte, end, n int) int {
	for n > 0 && end > 0 {
		// A terminal code is invisible, even while only its start has arrived.
		if code := escape.Start(text[:end]); code < end {
			end = code
			continue
		}
		r, size := utf8.DecodeLastRune(text[:end])
		if end -= size; isVisible(r, text[end:end+size]) {
			n--
		}
	}
	return end
}

// isVisible is false for whatever can pad a finding without a guard seeing more text.
func isVisible(r rune, encoded []byte) bool {
	switch {
	case r < utf8.RuneSelf:
		return r > ' ' && r != 0x7f
	case unicode.Is(unicode.Han, r):
		return true
	}
	return unicode.IsGraphic(r) && !unicode.IsMark(r) && norm.NFKC.Properties(encoded).BoundaryBefore() &&
		strings.TrimSpace(match.Fold(string(encoded))) != ""
}
