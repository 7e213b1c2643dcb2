package pii

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	maxNameBytes = 64
	maxNameWords = 4
)

// latinName reads a name in an alphabet that has capitals.
func (v slot) latinName() (end int) {
	s := v.s[:min(len(v.s), v.start+maxNameBytes)]
	first := s[v.start:wordEnd(s, v.start)]
	if first == "" || !v.assigned && !isHan(v.text, 0) && !strings.HasPrefix(v.text, "my ") {
		return 0
	}
	isKnown := givenNames.has(first)
	if !isCapitalised(first) {
		return v.lowerCaseName(s, isKnown)
	}
	words, end := nameWords(s, v.start)
	if words == 0 || continuesAsCode(s, end) {
		return 0
	}
	var convinces bool
	switch {
	case v.force == hints:
		// The name of a form's field is a person's; that of a workflow or a product is not.
		isForm := !v.quoted && !v.inCell && strings.HasSuffix(strings.TrimRight(v.s[:v.start], ":* "), "Name")
		convinces = isKnown && (words > 1 || v.inCell) || isForm && words > 1 && endsField(s, end)
	case v.text == "full name":
		convinces = isKnown || words > 1
	default:
		// first_name = Foo is code.
		convinces = isKnown || words > 1 || !strings.HasSuffix(v.s[:v.start], "= ")
	}
	if !convinces || words == 1 && assistants.has(first) {
		return 0
	}
	return end
}

// lowerCaseName reads "my name is ana ruiz", where only a well-known given name shows that a name follows.
func (v slot) lowerCaseName(s string, isKnown bool) (end int) {
	if !isKnown || v.force == hints {
		return 0
	}
	end = wordEnd(s, v.start)
	if scan.At(s, end) == ' ' {
		last := wordEnd(s, end+1)
		second := s[end+1 : last]
		if len(second) > 2 && !notNames.has(second) {
			end = last
		}
	}
	if continuesAsCode(s, end) {
		return 0
	}
	return end
}

// nameWords counts the capitalised words from s[i] on, and returns where they end.
func nameWords(s string, i int) (words, end int) {
	for words < maxNameWords {
		last := wordEnd(s, i)
		word := s[i:last]
		isInitial := len(word) == 1 && scan.IsUpper(word[0]) && scan.At(s, last) == '.'
		isNextLabel := words > 0 && scan.At(s, last) == ':'
		switch {
		case isInitial, titles.has(word) && scan.At(s, last) == '.':
			last++
		case titles.has(word), words > 0 && particles.has(word) && !isCapitalised(word):
		case notNames.has(word) && words > 0 && endsField(s, last) && isCapitalised(word):
			return 0, 0 // "Example Service"
		case !isCapitalised(word), notNames.has(word), isNextLabel, len(word) == 1:
			return words, end
		default:
			words, end = words+1, last
		}
		i = last + spaceAt(s, last)
		if i == last {
			break
		}
	}
	return words, end
}

// wordEnd takes in hyphens and apostrophes, but not the 's of a possessive.
func wordEnd(s string, i int) int {
	for start := i; ; {
		n := letterSize(s[i:])
		joins := i > start && (scan.At(s, i) == '-' || scan.At(s, i) == '\'' && i == start+1) && letterSize(s[i+1:]) > 0
		switch {
		case n > 0:
			i += n
		case joins:
			i++
		default:
			return i
		}
	}
}

// isCapitalised is true of Ana, RUIZ and McKay, and false of FirstName and Utf8.
func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.IsUpper(first) || countDigits(word) > 0 {
		return false
	}
	return !hasCamelCase(word[min(3, len(word)):])
}

// spaceAt returns the length of the space at s[i], which may be written as in a URL.
func spaceAt(s string, i int) int {
	switch c := scan.At(s, i); {
	case c == ' ', c == '+':
		return 1
	case c == '%' && strings.HasPrefix(s[i:], "%20"):
		return 3
	}
	return 0
}

func continuesAsCode(s string, end int) bool {
	c := scan.At(s, end)
	return strings.IndexByte("([{_@:", c) >= 0 || (c == '.' || c == '/') && scan.IsAlnum(scan.At(s, end+1))
}

func endsField(s string, end int) bool {
	rest := strings.TrimLeft(s[end:], " ")
	return rest == "" || strings.IndexByte("\r\n,;|\"'<", rest[0]) >= 0
}
