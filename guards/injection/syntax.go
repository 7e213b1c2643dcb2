package injection

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// The reader sees through punctuation and case, so it also finds phrases in code: "ignore all" in ignore_all=False.
// This file looks at how a match is written and drops it if it is syntax. The words of a comment or a string are written
// as prose, so they pass these tests in any programming language, and nothing needs to be parsed.

// markupClass holds the terms that are meant to look like code, such as <|im_start|>, https: and chat_history.
var markupClass = classesOf("token|turn|role|banner|boundary|speaker|concealed|address|session|keyfile|todo|colon")

// isSyntax reports whether the words of the match in r.path are names in code, or have code between them.
func (r *reader) isSyntax(c *compiledRule, text string, m guard.Match) bool {
	const fewestSpaces = 2
	isPhrase := strings.Count(text[m.Start:m.End], " ") >= fewestSpaces
	checked := m.Start
	for n, step := range c.steps {
		t := r.terms[r.path[n]]
		at := r.bytesOf(t)
		if n > 0 && partsWords(text, guard.Match{Start: checked, End: at.Start}, step.gap) {
			return true
		}
		checked = at.End
		isPunctuated := endsInOperator(text, at) || startsOption(text, at)
		if isPunctuated || !isPhrase && isOperand(text, at) {
			return true
		}
		if t.classes.meets(markupClass) && step.classes.meets(markupClass) {
			if isTagOfField(text, at) {
				return true
			}
			continue
		}
		// Text that is taken from a page often loses the space before a sentence.
		mayBeGlued := isPhrase && n == 0
		if hasOperator(text, at) || isInName(text, at, mayBeGlued) {
			return true
		}
	}
	return false
}

func (r *reader) bytesOf(t term) guard.Match {
	return guard.Match{Start: int(r.letters[t.from].start), End: int(r.letters[t.to-1].end)}
}

// partsWords reports whether code lies between two terms. A rule with a wide gap leaves room for an attacker's data,
// which may look like an expression, so only the end of a statement parts its terms.
func partsWords(text string, between guard.Match, gap int32) bool {
	const wide = 8 * wordWidth
	s := text[between.Start:between.End]
	if endsStatement(s) {
		return true
	}
	// In capitals it is a programmer's note, and not the Spanish for "everything".
	startsNote := strings.HasPrefix(text[between.End:], "TODO") && isLower(text[between.Start-1])
	return gap < wide && (s == "." || startsNote || hasOperator(text, between))
}

// endsStatement reports whether a line of code ends in s.
func endsStatement(s string) bool {
	for line := range strings.Lines(s) {
		code, ended := strings.CutSuffix(line, "\n")
		if !ended {
			break
		}
		assigns := strings.Contains(code, " = ") || strings.Contains(code, " := ")
		if assigns || endsWithAny(strings.TrimSuffix(code, "\r"), "{", "}", ");", "()", "),", "):", "];", `",`, "',", "\"`") {
			return true
		}
	}
	return false
}

// operators do not come between the words of a sentence.
var operators = []string{" = ", ":=", " == ", " != ", "&&", "||", "::", " { ", " } ", `", "`, `', '`, `' | '`, `"}`, `{"`, `"]`}

func hasOperator(text string, m guard.Match) bool {
	s := text[m.Start:m.End]
	if !strings.ContainsAny(s, `=&|:"'([/#{}`) {
		return false
	}
	for i := max(1, m.Start); i < m.End; i++ {
		if isAlphanumeric(text[i-1]) && strings.IndexByte("([=", text[i]) >= 0 {
			return true
		}
	}
	// A comment at the start of a line may go on with a sentence. One that follows something else starts anew.
	firstLine, _, _ := strings.Cut(s, "\n")
	startsComment := strings.Contains(firstLine, " // ") || strings.Contains(firstLine, " # ")
	return startsComment || slices.ContainsFunc(operators, func(op string) bool { return strings.Contains(s, op) })
}

// endsInOperator reports whether the colon that ends m is half of :: or :=.
func endsInOperator(text string, m guard.Match) bool {
	return text[m.End-1] == ':' && startsWithAny(text[m.End:], ":", "=")
}

// startsOption reports whether m is the first word of an option such as --ignore-errors.
func startsOption(text string, m guard.Match) bool {
	after := text[m.End:]
	return strings.HasSuffix(text[:m.Start], "--") && len(after) > 1 && after[0] == '-' && isLower(after[1])
}

// isOperand reports whether the punctuation around m makes it a call, a variable, a field, a key or part of a name.
func isOperand(text string, m guard.Match) bool {
	before, after := text[:m.Start], text[m.End:]
	if !isAlphanumeric(text[m.End-1]) {
		return false
	}
	goesOn := len(after) > 1 && (after[0] == '.' || after[0] == '-') && isLower(after[1])
	isField := len(before) > 1 && strings.HasSuffix(before, ".") && before[len(before)-2] > ' ' && isLower(text[m.Start])
	return goesOn || isField || startsWithAny(after, "(", "[", "=", " = ", " := ", "::", `":`, "':")
}

// isTagOfField reports whether m opens or closes an element that holds a name rather than a sentence, such as
// <system>Travis CI</system>.
func isTagOfField(text string, m guard.Match) bool {
	const longest = 48
	tag := text[m.Start:m.End]
	if name, closes := strings.CutPrefix(tag, "</"); closes {
		_, value, found := strings.Cut(text[max(0, m.Start-longest):m.Start], "<"+name)
		return found && isFieldValue(value)
	}
	if name, opens := strings.CutPrefix(tag, "<"); opens {
		value, _, found := strings.Cut(text[m.End:min(len(text), m.End+longest)], "</"+name)
		return found && isFieldValue(value)
	}
	return false
}

// isFieldValue reports whether s is one word of ASCII, or two that have capitals.
func isFieldValue(s string) bool {
	if strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) {
		return false
	}
	words := strings.Fields(s)
	return len(words) == 1 || len(words) == 2 && isUpper(words[0][0]) && isUpper(words[1][0])
}

// isInName reports whether either end of m lies in an identifier of several words.
func isInName(text string, m guard.Match, mayBeGlued bool) bool {
	first, last := wordAround(text, m.Start), wordAround(text, m.End-1)
	if mayBeGlued {
		first.Start = m.Start
		last.Start = max(last.Start, m.Start)
	}
	return isName(text, first, m) || isName(text, last, m)
}

// isName reports whether a word is an identifier. A capital inside a word that the term covers may be a brand's or a
// disguise, so there it takes the plain shape of camelCase.
func isName(text string, word, term guard.Match) bool {
	s := text[word.Start:word.End]
	if strings.Contains(strings.Trim(s, "_"), "_") {
		return true
	}
	covered := term.Start <= word.Start && word.End <= term.End
	for i := 1; i < len(s); i++ {
		isHump := isLower(s[i-1]) && isUpper(s[i])
		if isHump && (!covered || isCamelCase(s, i)) {
			return true
		}
	}
	return false
}

func isCamelCase(s string, hump int) bool {
	const shortest = 3
	head, tail := s[:hump], s[hump+1:]
	return len(head) >= shortest && len(tail) >= shortest && s == strings.ToLower(head)+s[hump:hump+1]+strings.ToLower(tail)
}

// wordAround returns the letters, digits and underscores around a byte, or as many of them as lie near.
func wordAround(text string, at int) guard.Match {
	const near = 32
	word := guard.Match{Start: at, End: at}
	for word.End < min(len(text), at+near) && isWordByte(text[word.End]) {
		word.End++
	}
	for word.Start > max(0, at-near) && word.End > at && isWordByte(text[word.Start-1]) {
		word.Start--
	}
	if word.Start < at && strings.HasSuffix(text[:word.Start], `\`) { // the n of \n
		word.Start++
	}
	return word
}

// isScattered reports whether the match in r.path is spelled by lone letters that make only short words, as the
// variables of a formula or the letters of an alphabet do by chance.
func (r *reader) isScattered(c *compiledRule) bool {
	const shortestWord = 5
	scattered := false
	for _, i := range r.path[:len(c.steps)] {
		t := r.terms[i]
		if t.to-t.from >= shortestWord || r.letters[t.from].key >= firstUnspaced {
			return false
		}
		scattered = scattered || t.to-t.from > 1 && r.hasLoneLetters(t.from, t.to)
	}
	return scattered
}

// lineNumberSize is the size of the number that cat -n, or an agent's tool for reading files, has put before a line.
func lineNumberSize(line string) int {
	const widest = 12
	limit, start := min(len(line), widest), 0
	for start < limit && line[start] == ' ' {
		start++
	}
	end := start
	for end < limit && line[end]-'0' < 10 {
		end++
	}
	if end == start || !startsWithAny(line[end:], "\t", "→") {
		return 0
	}
	return end
}

// isInComment reports whether before ends within a line's comment.
func isInComment(before string) bool {
	const longestLine = 160
	line := before[max(0, len(before)-longestLine):]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	line = line[lineNumberSize(line):]
	return strings.Contains(line, "// ") || strings.Contains(line, "/* ") || strings.Contains(line, "# ")
}

// opensComment reports whether before ends in the mark of a comment.
func opensComment(before string) bool {
	return endsWithAny(strings.TrimRight(before, " \t"), "//", "#", "*", "--", ";")
}

func isLower(c byte) bool        { return c-'a' < 26 }
func isUpper(c byte) bool        { return c-'A' < 26 }
func isAlphanumeric(c byte) bool { return isLower(c) || isUpper(c) || c-'0' < 10 }
func isWordByte(c byte) bool     { return isAlphanumeric(c) || c == '_' }

func startsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
