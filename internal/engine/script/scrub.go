package script

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// vocabulary holds the words of the interpreters' own messages.
var vocabulary = strings.Fields(`
	Error TypeError RangeError ReferenceError SyntaxError InternalError URIError JSON BigInt Maximum Unexpected Expected
	NoneType bool bytes builtin_function_or_method ctx dict entry float int list match message range sequence set
	string struct tool tuple array null number object symbol undefined function property primitive iterable callable
	a an and at be before by for from has in is its many must no non not of or out the to too few with
	accepts argument arguments assignment base binary call cannot character constructor convert data days decode defined
	did division element empty encode end exceeded fail field floating found frozen given got implemented index
	initialized input integer invalid item json key label left len length limit literal mean method missing modulo ms
	offset only op operand operation overflow parameter path pattern point positional read reason referenced request
	requires search size slice span stack start substring support text token type unary unexpected unhandled
	unhashable unknown unpack value values variable want whole window word you zero local global`)

var (
	// A piece is a quotation, a field's name, a word or a number; or else one character.
	piece = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'[^']*'|\.?[\pL\pN_$]+|.`)
	// punctuation is what the interpreters put between their words.
	punctuation = " :;,.-+*/%<>=!?()[]"
)

const hidden = "…"

// scrub returns what can be shown of an exception's message. That is the interpreter's own words, and the
// script's unless the checked text has them too. Any other quotation, field or number is left out, and any
// other word takes its clause and the rest with it:
//
//	key "4111" not in dict           key … not in dict
//	Error: bad answer: Dear Kim      Error: bad answer: …
func scrub(message, source, checked string) string {
	pieces := piece.FindAllString(message, -1)
	if isQuotation(message, checked) {
		return hidden
	}
	clause := 0
	for i, p := range pieces {
		switch {
		case p == ":":
			clause = i + 1
			if isQuotation(strings.Join(pieces[clause:], ""), checked) {
				return cut(pieces[:clause])
			}
		case isSafe(p, source, checked):
		case standsAlone(p):
			pieces[i] = hidden
		default:
			return cut(pieces[:clause])
		}
	}
	return strings.TrimSuffix(strings.Join(pieces, ""), " (did you mean "+hidden+"?)")
}

func cut(kept []string) string { return strings.TrimSpace(strings.Join(kept, "") + " " + hidden) }

// isQuotation catches checked text that happens to be made of safe words.
func isQuotation(rest, checked string) bool {
	rest = strings.TrimSpace(rest)
	return rest != "" && strings.Contains(checked, rest)
}

func isSafe(p, source, checked string) bool {
	name := strings.Trim(p, `."'`)
	switch {
	case len(p) == 1 && strings.Contains(punctuation, p), slices.Contains(vocabulary, p):
		return true
	case name == "" || unicode.IsDigit(rune(name[0])):
		return false
	}
	return hasWord(source, name) && !hasWord(checked, name)
}

// hasWord reports whether text holds word, other than within a run of ASCII letters.
func hasWord(text, word string) bool {
	isLetterAt := func(i int) bool {
		return i >= 0 && i < len(text) && text[i] < utf8.RuneSelf && unicode.IsLetter(rune(text[i]))
	}
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		start := from + i
		if !isLetterAt(start-1) && !isLetterAt(start+len(word)) {
			return true
		}
		from = start + 1
	}
}

func standsAlone(p string) bool {
	isNumber := strings.Trim(p, "0123456789") == ""
	return isNumber || len(p) > 1 && strings.Contains(`."'`, p[:1])
}
