package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

func (x *search) quotedPassword(i int, closer string) {
	text := x.s[i:min(len(x.s), i+sample)]
	n := 0
	// JSON's escapes arrive decoded, so a quote inside a word is part of the password.
	for n < len(text) && text[n] != '\n' && (!strings.HasPrefix(text[n:], closer) || n > 0 && scan.IsAlnum(scan.At(text, n+1))) {
		if text[n] == '\\' && x.s[i-2] != '\\' {
			n++
		}
		n++
	}
	value := strings.TrimSuffix(text[:min(n, len(text))], `\`)
	if len(value) < minPassword || isPlaceholder(value) || isBetweenStrings(value) {
		return
	}
	// With spaces or Chinese it is a message, or the code between two strings, unless it is a passphrase.
	if strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || r >= 0x2E80 }) && !isPassphrase(value) {
		return
	}
	switch {
	case n < sample:
		x.mark(i, i+len(value), "password")
	case strings.Contains(value, " "):
		x.markRun(i, i+len(value), phraseText, "password")
	default:
		x.markRun(i, i+len(value), bare, "password")
	}
}

var phraseText = scan.Alnum(" -!")

func isPassphrase(value string) bool {
	if value[0] == ' ' || phraseText.Skip(value, 0) < len(value) {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(value)) {
		if isStock(word) || scan.Listed(" is must be not a an of to please should characters incorrect ", word) {
			return false
		}
	}
	return strings.Count(value, " ") >= 2
}

var (
	spaces   = scan.Of(" ")
	envValue = scan.Alnum(bareMarks + ",;")
	brackets = scan.Alnum(bareMarks + "()[]{}<>")
)

// barePassword marks a value without quotes. Unless it is known to be literal, it must not read as a word or as code.
func (x *search) barePassword(i int, literal bool) {
	value := x.bareValue(i, literal)
	long := len(value) == sample
	// In a query, & starts the next parameter.
	if amp := strings.IndexByte(value, '&'); amp >= 0 && scan.At(value, nameText.Skip(value, amp+1)) == '=' {
		value, long = value[:amp], false
	}
	next := scan.At(x.s, i+len(value))
	value = strings.TrimRight(value, ".:?")
	if len(value) < minPassword || next == '(' || next == '[' || isPlaceholder(value) {
		return
	}
	endsLine := next == 0 || next == '\n' || next == '\r' || x.beforeComment(i+len(value))
	isField := strings.Contains(value, ".") && isCode(value)
	if (!literal || !endsLine || isField) && readsAsCode(value) {
		return
	}
	if long {
		x.markRun(i, i+len(value), bare, "password")
	} else {
		x.mark(i, i+len(value), "password")
	}
}

func (x *search) beforeComment(i int) bool {
	after := spaces.Skip(x.s[:min(len(x.s), i+8)], i)
	return after > i && scan.At(x.s, after) == '#'
}

// bareValue returns as much as may be a password at s[i].
func (x *search) bareValue(i int, literal bool) string {
	if literal && x.s[i-1] == '\t' {
		return x.run(i, userinfo)
	}
	value := x.run(i, bare)
	if whole := x.run(i, brackets); len(whole) > len(value) && hasBracketsWithin(whole, len(value), literal) {
		return whole
	}
	// In an .env file, where no other setting follows.
	if whole := x.run(i, envValue); literal && !strings.Contains(whole[len(value):], "=") && scan.At(x.s, i+len(whole)) <= ' ' {
		return strings.TrimRight(whole, ",;")
	}
	return value
}

// hasBracketsWithin tells Tr7(kq)92x from a call, an index or markup. The first bracket is at the given offset.
func hasBracketsWithin(value string, first int, literal bool) bool {
	isMarkup := strings.Contains(value, "</") || strings.Contains(value, "/>") || strings.Contains(value, "->")
	if first == 0 || isMarkup || strings.HasPrefix(value, "map[") || strings.ContainsAny(value[first-1:first], "$#%") && value[first] == '{' {
		return false
	}
	if !strings.ContainsAny(value, "0123456789") && isWords(value) {
		return false
	}
	// No language puts a letter or a digit right after a closing bracket.
	for i := first; i < len(value)-1; i++ {
		if strings.IndexByte(")]}", value[i]) >= 0 && scan.IsAlnum(value[i+1]) {
			return true
		}
	}
	opensOnly := !strings.ContainsAny(value, ")]}") && scan.IsAlnum(value[len(value)-1]) && mixesCases(value)
	isOpening := strings.IndexByte("([{<", value[first]) >= 0
	return (literal && isOpening || opensOnly) && !isWords(strings.Map(withoutDigits, value))
}

// readsAsCode reports whether a value without quotes is more likely a word, a variable or an expression.
func readsAsCode(value string) bool {
	trimmed := strings.Trim(value, "*!&")
	isName := nameText.Skip(trimmed, 0) == len(trimmed)
	isPlainWords := isName && !strings.ContainsAny(value, "0123456789") && isWords(value)
	isField := strings.Contains(value, ".") && namesSecret(trimmed)
	return isPlainWords || isField || isCode(value) || strings.Contains(value, "://") || strings.Contains(value, "::")
}
