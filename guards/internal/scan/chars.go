package scan

import (
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/internal/engine/match/escape"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Dashes is the inside of a character class for the hyphen and for what a window turns into one.
const Dashes = `\-\x{2010}\x{2012}\x{2013}\x{2212}`

// Set is a set of bytes.
type Set [256]bool

// Alnum returns the ASCII letters and digits, with the bytes of extra.
func Alnum(extra string) *Set {
	return Of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" + extra)
}

// Of returns the bytes of members.
func Of(members string) *Set {
	set := new(Set)
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// Skip returns the end of the set's bytes that start at s[i].
func (set *Set) Skip(s string, i int) int {
	for i < len(s) && set[s[i]] {
		i++
	}
	return i
}

// SkipBack returns the start of the set's bytes that end before s[i], going back limit bytes at most.
func (set *Set) SkipBack(s string, i, limit int) int {
	for stop := max(0, i-limit); i > stop && set[s[i-1]]; {
		i--
	}
	return i
}

// At returns s[i], or 0 outside s.
func At(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLower reports whether c is a small ASCII letter.
func IsLower(c byte) bool { return c-'a' < 26 }

// IsUpper reports whether c is an ASCII capital.
func IsUpper(c byte) bool { return c-'A' < 26 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return IsLower(c | 0x20) }

// IsAlnum reports whether c is an ASCII letter or digit.
func IsAlnum(c byte) bool { return IsDigit(c) || IsLetter(c) }

// IsHex reports whether c is a hexadecimal digit.
func IsHex(c byte) bool { return IsDigit(c) || c|0x20-'a' < 6 }

// StartsWord reports whether no letter or digit comes before s[i], other than that of an escape such as \n or %20,
// or of a terminal code.
func StartsWord(s string, i int) bool {
	c, earlier := At(s, i-1), At(s, i-2)
	switch {
	case !IsAlnum(c):
		return true
	case IsLetter(earlier):
		return false
	}
	return IsLetter(c) && escape.Ends(s[:i]) ||
		At(s, i-3) == '%' && (earlier == '2' || earlier == '3') && IsHex(c)
}

// HasPrefixFold is strings.HasPrefix for any ASCII case of s. The prefix must be in lower case.
func HasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := s[i]; c != prefix[i] && (!IsUpper(c) || c|0x20 != prefix[i]) {
			return false
		}
	}
	return true
}

// HasSuffixFold is strings.HasSuffix for any ASCII case of s. The suffix must be in lower case.
func HasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && HasPrefixFold(s[len(s)-len(suffix):], suffix)
}

// Listed reports whether word is in a list that has a space before and after each of its words.
func Listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// forms spares a call of the host for each character. An entry depends on its character alone.
var forms [512]struct {
	r    rune
	form string
}

// formAt folds the character at s[i], which is not ASCII, or the terminal code there.
func formAt(s string, i int) (form string, size int) {
	if s[i] == escape.Byte {
		return escapeAt(s, i)
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	if 0x4E00 <= r && r <= 0x9FFF {
		return s[i : i+size], size
	}
	return Form(r), size
}

// Form returns a character as a window has it, which is "" if it is invisible.
func Form(r rune) string {
	entry := &forms[uint(r^r>>9)%uint(len(forms))]
	if entry.r != r || r == 0 {
		entry.r, entry.form = r, guard.Fold(string(r))
		switch entry.form {
		case "\u2010", "\u2012", "\u2013", "\u2212":
			entry.form = "-"
		}
	}
	return entry.form
}

// isIdeograph is told a first byte. It knows U+4000 to U+9FFF, which folding leaves alone.
func isIdeograph(lead byte) bool { return lead-0xE4 < 6 }

func skipPlain(s string, i int) int {
	for i < len(s) {
		switch c := s[i]; {
		case isIdeograph(c):
			i += 3
		case folds(c):
			return i
		case isPlain8(s, i):
			i += 8
		default:
			i++
		}
	}
	return len(s)
}

// forward returns an offset after i, such that the text between them folds to n bytes or more.
func forward(s string, i, n int) int {
	for n > 0 && i < len(s) {
		switch c := s[i]; {
		case isIdeograph(c):
			i, n = i+3, n-3
		case folds(c):
			form, size := formAt(s, i)
			i, n = i+size, n-len(form)
		case isPlain8(s, i):
			i, n = i+8, n-8
		default:
			i, n = i+1, n-1
		}
	}
	return min(i, len(s))
}

// backward is forward in the other direction.
func backward(s string, i, n int) int {
	for i > 0 && (n > 0 || splitsCode(s, i)) {
		switch {
		case s[i-1] == escape.Byte: // the rest of its code was counted as text
			i, n = i-1, n-1+escape.Len(s[i-1:])
		case i >= 3 && isIdeograph(s[i-3]):
			i, n = i-3, n-3
		case s[i-1] >= utf8.RuneSelf:
			_, size := utf8.DecodeLastRuneInString(s[:i])
			form, _ := formAt(s, i-size)
			i, n = i-size, n-len(form)
		case isPlain8(s, i-8):
			i, n = i-8, n-8
		default:
			i, n = i-1, n-1
		}
	}
	return i
}
