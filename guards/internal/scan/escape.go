package scan

import (
	"unsafe"

	"github.com/guardrail/guardrail/internal/engine/match/escape"
)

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

// folds reports whether folding may change what starts with c.
func folds(c byte) bool { return c >= 0x80 || c == escape.Byte }

// unplain8 is 0 if folding leaves the eight bytes at s[i] alone. The caller has checked that they are there.
// A guest's compiler does not merge the loads of single bytes, and each turn of a loop is metered.
func unplain8(s string, i int) uint64 {
	const ones = 0x0101010101010101
	w := *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))
	// Subtracting borrows from the top bit of an escape byte.
	return (w | ((w ^ ones*escape.Byte) - ones)) & (ones * 0x80)
}

// isPlain8 reports whether eight bytes start at s[i], and folding leaves them alone.
func isPlain8(s string, i int) bool { return 0 <= i && i+8 <= len(s) && unplain8(s, i) == 0 }

// isPlain reports whether folding leaves s alone. It says false if s is too short to tell quickly.
func isPlain(s string) bool {
	const block = 32
	if len(s) < block {
		return false
	}
	for i := 0; i < len(s); i += block {
		at := min(i, len(s)-block)
		if unplain8(s, at)|unplain8(s, at+8)|unplain8(s, at+16)|unplain8(s, at+24) != 0 {
			return false
		}
	}
	return true
}
