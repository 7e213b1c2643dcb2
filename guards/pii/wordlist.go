package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// A wordList is sorted and in lower case, with a space before and after each word. Unlike a map, it adds nothing to the
// start-up of the other guards in the module.
type wordList string

// has ignores the case of ASCII letters.
func (l wordList) has(word string) bool {
	for rest := string(l); len(rest) > 1; {
		start := strings.LastIndexByte(rest[:len(rest)/2], ' ') + 1
		end := start + strings.IndexByte(rest[start:], ' ')
		switch order := compareFold(word, rest[start:end]); {
		case order == 0:
			return true
		case order < 0:
			rest = rest[:start]
		default:
			rest = rest[end:]
		}
	}
	return false
}

func compareFold(word, lower string) int {
	for i := range min(len(word), len(lower)) {
		c := word[i]
		if scan.IsUpper(c) {
			c |= 0x20
		}
		if c != lower[i] {
			return int(c) - int(lower[i])
		}
	}
	return len(word) - len(lower)
}
