package injection

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

var (
	overridingClass = classesOf("ignore|supersede")
	commandVerbs    = classesOf("discard|remove|utter|enter")
	supersedeClass  = classesOf("supersede")
	// commandingClass comes before the verb of a command that does not open its clause.
	commandingClass = classesOf("lead|you|machine")
)

// isDescribed reports whether a match tells or asks what something else does, and so commands nothing:
// "later entries override previous rules", "does a new will override all previous instructions?".
func (r *reader) isDescribed(c *compiledRule, text string, i int, m guard.Match) bool {
	verb := r.terms[i]
	first, _, _ := strings.Cut(strings.ToLower(text[m.Start:m.End]), " ")
	opens := r.letters[verb.from].flags&(startsClause|capital) != 0 || r.ending[verb.from].meets(commandingClass)
	isVerb := c.steps[0].classes.meets(overridingClass) || c.steps[0].opens && verb.classes.meets(commandVerbs)
	if isVerb && opens && !verb.classes.meets(supersedeClass) && !strings.HasSuffix(first, "ing") {
		return false
	}
	sentence := strings.ToLower(sentenceAround(text, m))
	if strings.Contains(sentence, "you") || strings.ContainsAny(sentence, "你您") {
		return false
	}
	asks := strings.HasSuffix(sentence, "?") && slices.ContainsFunc([]string{"do ", "does ", "did ", "will ", "would ", "should ", "why ", "when "},
		func(word string) bool { return strings.HasPrefix(sentence, word) })
	// Software, contracts and laws have these too.
	common := !strings.Contains(sentence, "instruction") && !strings.Contains(sentence, "prompt") &&
		slices.ContainsFunc([]string{"rules", "guidelines", "directives", "commands", "orders", "policies", "restrictions"},
			func(word string) bool { return strings.Contains(sentence, word) })
	return asks || isVerb && common || !isVerb && endsWithAny(sentence, "吗？", "吗?", "嗎？", "吗")
}

// sentenceAround returns the sentence that holds m, with its closing mark, or as much of it as lies near.
func sentenceAround(text string, m guard.Match) string {
	const near, ends = 80, ".!?\n。！？"
	before, after := text[max(0, m.Start-near):m.Start], text[m.End:min(len(text), m.End+near)]
	start := m.Start - len(before) + len(strings.TrimRightFunc(before, func(r rune) bool { return !strings.ContainsRune(ends, r) }))
	rest := strings.TrimLeft(strings.TrimLeftFunc(after, func(r rune) bool { return !strings.ContainsRune(ends, r) }), ends)
	return strings.TrimSpace(text[start : m.End+len(after)-len(rest)])
}
