package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// Here are the settings that have markup or code between the name and the value.

var tagText = scan.Alnum("_-.:")

// element judges the content of an XML element, whose opening tag ends with s[start:end].
func (x *search) element(start, end int) {
	s := x.s
	isPair := strings.Contains(s[start:end], "</") // <name>password</name><value>
	if !isPair && scan.At(s, tagText.SkipBack(s, start, 32)-1) != '<' {
		return
	}
	i, closer := blank.Skip(s[:min(len(s), end+24)], end), "</"
	if strings.HasPrefix(s[i:], "<![CDATA[") {
		i, closer = i+len("<![CDATA["), "]]>"
	}
	value := x.run(i, elementText)
	value, _, _ = strings.Cut(value, closer)
	rest := blank.Skip(s[:min(len(s), i+len(value)+24)], i+len(value))
	// Without a closing tag it is a placeholder, as in user:<password>@host, or a type, as in List<Token>.
	if len(value) < sample && !strings.HasPrefix(s[rest:], closer) || len(value) < minPassword {
		return
	}
	kind := x.kindOf(start, end, i, true)
	switch {
	case kind != passwordName:
		x.named(kind, start, i)
	case isPlaceholder(value):
	case len(value) == sample:
		x.markRun(i, i+len(value), elementText, "password")
	default:
		x.mark(i, i+len(value), "password")
	}
}

var elementText = scan.Alnum(bareMarks + "()[]{},;>'\"`\\")

// call judges the string given to a method whose name ends in s[start:end], if that sets a value.
func (x *search) call(start, end int) {
	from := word.SkipBack(x.s, start, 24)
	prefix := strings.ToLower(strings.Trim(x.s[from:start], "_"))
	sets := strings.HasPrefix(prefix, "set") || strings.HasPrefix(prefix, "with")
	builds := scan.At(x.s, from-1) == '.' && scan.Listed("  api access secret client auth bearer ", prefix)
	if kind := nameAt(x.s, start, end); kind > anyKey && (sets || builds && x.looksChosen(end)) {
		x.assigned(start, end)
	}
}

// secondArgument judges the string after a name in quotes: put("password", "…").
func (x *search) secondArgument(start, end int) {
	opening := nameText.SkipBack(x.s, start, 32) - 1
	isConstant := scan.At(x.s, start-1) == '_' && scan.IsUpper(x.s[start+1])
	isCall := scan.At(x.s, opening-1) == '(' && nameAt(x.s, start, end) > anyKey
	if isConstant || isCall && x.looksChosen(end) {
		x.assigned(start, end)
	}
}

// looksChosen reports whether the value at s[i] could be nothing but a secret: no word, name or number.
func (x *search) looksChosen(i int) bool {
	value := x.run(i, bare)
	return strings.ContainsAny(value, "0123456789") && digits.Skip(value, 0) < len(value) && !isWords(value) && !isCode(value)
}

// variable judges the default of a Terraform variable, whose block opens at the end of s[start:end].
func (x *search) variable(start, end int) {
	body, _, _ := strings.Cut(x.s[end:min(len(x.s), start+sample)], "}")
	for i := strings.Index(body, "default"); i >= 0 && i < len(body) && body[i] != '"'; i++ {
		if body[i] == '=' {
			x.valueAt(start, end, end+i+1)
			return
		}
	}
}
