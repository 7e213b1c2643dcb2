package injection

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestBracketsInPhrasesAreClosedAndNotNested(t *testing.T) {
	wellFormed := regexp.MustCompile(`^([^()|]|\([^()]*\)|<\||\|>)*$`)
	for _, e := range slices.Concat(slices.Concat(vocabularies, documentVocabularies)...) {
		for phrase := range strings.SplitSeq(e.cues+","+e.others, ",") {
			if !wellFormed.MatchString(phrase) {
				t.Errorf("%s: %q", e.class, phrase)
			}
		}
	}
}

func TestEveryClassIsUsed(t *testing.T) {
	used := classesOf("cue")
	for _, context := range []classes{
		excusing, nextClause, jargonClass, vagueClass, prepositionClass, notAnObject, pointedClass, causesClass, insiderClass,
	} {
		used = used.with(context)
	}
	for _, c := range compileRules() {
		used = used.with(c.named).with(c.notAfter).with(c.notBefore).with(c.notNear)
	}
	for _, name := range classNames {
		if !used.meets(classesOf(name)) {
			t.Errorf("no rule names %s", name)
		}
	}
}
