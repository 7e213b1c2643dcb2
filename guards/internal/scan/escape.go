package scan

import "github.com/guardrail/guardrail/internal/engine/match/escape"

// escapeAt folds the escape byte at s[i], with the terminal code that it starts, if any.
func escapeAt(s string, i int) (form string, size int) {
	if n := escape.Len(s[i:]); n > 0 {
		return "", n
	}
	return s[i : i+1], 1
}

// splitsCode reports whether offset i lies within a terminal code.
func splitsCode(s string, i int) bool {
	start := escape.Start(s[:i])
	return start < i && start+escape.Len(s[start:]) > i
}

// Code returns the length of the terminal code that s starts with, or 0.
func Code(s string) int { return escape.Len(s) }

func endsInCode(s string) bool {
	start := escape.Start(s)
	return start < len(s) && start+escape.Len(s[start:]) == len(s)
}

// folds reports whether folding may change what starts with c.
func folds(c byte) bool { return c >= 0x80 || c == escape.Byte }

// isPlain8 reports whether folding leaves the first eight bytes of s alone.
func isPlain8(s string) bool {
	_ = s[7]
	const e = escape.Byte
	return isASCII8(s) &&
		s[0] != e && s[1] != e && s[2] != e && s[3] != e &&
		s[4] != e && s[5] != e && s[6] != e && s[7] != e
}
