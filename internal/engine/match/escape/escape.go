// Package escape recognises the codes with which programs colour a terminal and move its cursor.
//
// Whatever counts as a code is hidden from guards, so a code has no room for text: titles and hyperlinks do not
// count, nor do long numbers. The host and the built-in guards both import this, and so agree on what is hidden.
package escape

// Byte starts every code.
const Byte = 0x1b

const (
	// maxLen leaves room for two 24-bit colours and some styles.
	maxLen = 64
	// maxDigits is enough for the 2004 of bracketed paste.
	maxDigits = 4
)

// Len returns the length of the code that s starts with, or 0.
func Len(s string) int {
	if len(s) < 3 || s[0] != Byte {
		return 0
	}
	if s[1:3] == "(B" { // tput sends this with each reset
		return 3
	}
	if s[1] != '[' {
		return 0
	}
	digits := 0
	for i := 2; i < min(len(s), maxLen) && digits <= maxDigits; i++ {
		switch c := s[i]; {
		case isDigit(c):
			digits++
		case isParameter(c):
			digits = 0
		case isFinal(c, i > 2):
			return i + 1
		default:
			return 0
		}
	}
	return 0
}

// Start returns where a code may start that s ends with or ends within. If there is none, it returns len(s).
func Start[T string | []byte](s T) int {
	i := len(s) - 1
	if i >= 0 && isLetter(s[i]) {
		i--
	}
	for stop := max(0, len(s)-maxLen); i > stop && isParameter(s[i]); {
		i--
	}
	if i >= 0 && (s[i] == '[' || s[i] == '(') {
		i--
	}
	if i >= 0 && s[i] == Byte {
		return i
	}
	return len(s)
}

// Ends reports whether the last letter of s is no word's, but ends a code or is a string literal's \n, \r or \t.
func Ends(s string) bool {
	switch s[max(0, len(s)-2):] {
	case `\n`, `\r`, `\t`:
		return true
	}
	start := Start(s)
	return start < len(s) && start+Len(s[start:]) == len(s)
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isLetter(c byte) bool    { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isParameter(c byte) bool { return isDigit(c) || c == ';' || c == ':' || c == '?' }

// isFinal knows only the codes in common use, since any other would take the first letter off a word.
func isFinal(c byte, hasParameters bool) bool {
	switch c {
	case 'm', 'K', 'J', 'H':
		return true
	case 'A', 'B', 'C', 'D', 'E', 'F', 'G', 'h', 'l':
		return hasParameters
	}
	return false
}
