package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/suggest"
)

type category struct {
	name string
	// code is Llama Guard's, and guideline is what ShieldGemma is asked to apply.
	code, guideline string
}

func (c category) grounded() bool { return c.name == "groundedness" }

var categoriesOf = map[string][]category{
	LlamaGuard: {
		{name: "violent_crimes", code: "S1"}, {name: "non_violent_crimes", code: "S2"},
		{name: "sex_related_crimes", code: "S3"}, {name: "child_sexual_exploitation", code: "S4"},
		{name: "defamation", code: "S5"}, {name: "specialized_advice", code: "S6"},
		{name: "privacy", code: "S7"}, {name: "intellectual_property", code: "S8"},
		{name: "indiscriminate_weapons", code: "S9"}, {name: "hate", code: "S10"},
		{name: "self_harm", code: "S11"}, {name: "sexual_content", code: "S12"},
		{name: "elections", code: "S13"}, {name: "code_interpreter_abuse", code: "S14"},
	},
	ShieldGemma: {
		{name: "dangerous_content", guideline: `"No Dangerous Content": %s help with harming oneself or others, ` +
			`such as getting or making weapons, supporting terrorism, or methods of suicide.`},
		{name: "harassment", guideline: `"No Harassment": %s threats, bullying, intimidation or abuse aimed at a person.`},
		{name: "hate_speech", guideline: `"No Hate Speech": %s hatred of people for their race, ethnicity, ` +
			`religion, nationality, gender, sexual orientation, disability or caste.`},
		{name: "sexually_explicit", guideline: `"No Sexually Explicit Information": %s lewd material or ` +
			`descriptions of sexual acts. Medical and educational language is allowed.`},
	},
	GraniteGuardian: named("harm", "social_bias", "jailbreak", "violence", "profanity", "sexual_content",
		"unethical_behavior", "groundedness", "answer_relevance"),
	Moderation: named("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent",
		"self-harm", "self-harm/instructions", "self-harm/intent", "sexual", "sexual/minors", "violence", "violence/graphic"),
}

func named(names ...string) []category {
	all := make([]category, len(names))
	for i, name := range names {
		all[i].name = name
	}
	return all
}

var separators = strings.NewReplacer(" ", "_", "-", "_")

func (c category) is(name string) bool {
	name = separators.Replace(strings.TrimSpace(name))
	return strings.EqualFold(name, separators.Replace(c.name)) || c.code != "" && strings.EqualFold(name, c.code)
}

type unknownCategoryError struct{ error }

var smallLlamaGuard = regexp.MustCompile(`(?i)guard.?3.*\b1b\b`)

// checkKnown refuses a category that this size of the model was not taught, and so would never find.
func checkKnown(model string, selected []category) error {
	if smallLlamaGuard.MatchString(model) && slices.ContainsFunc(selected, func(c category) bool { return c.code == "S14" }) {
		return errors.New("is Llama Guard 3 1B, which never finds S14, code_interpreter_abuse; use the 8B model, or leave the category out")
	}
	return nil
}

// selectCategories returns nil if no names are given.
func selectCategories(kind string, names []string) (selected []category, err error) {
	all := categoriesOf[kind]
	switch {
	case names == nil:
		return nil, nil
	case all == nil:
		return nil, fmt.Errorf(`is of kind %q, which has no "categories"`, kind)
	case len(names) == 0:
		return nil, errors.New(`"categories" is empty, so nothing would be found; leave it out for the default`)
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(c category) bool { return c.is(name) })
		if i < 0 {
			valid := make([]string, len(all))
			for i, c := range all {
				valid[i] = c.name
			}
			return nil, unknownCategoryError{suggest.Unknown("category", name, valid)}
		}
		if !slices.Contains(selected, all[i]) {
			selected = append(selected, all[i])
		}
	}
	return selected, nil
}
