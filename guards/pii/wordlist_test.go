package pii

import (
	"strings"
	"testing"
)

func TestEveryListHasItsWordsAndNoOthers(t *testing.T) {
	for _, list := range []wordList{
		titles, particles, assistants, notNames, givenNames, doubleSurnames, afterNames, chineseNotNames,
		streetWords, unitWords, placeParticles, notPlaces, afterPlaces, units, mailDomains, everyday,
	} {
		for word := range strings.FieldsSeq(list.words) {
			if !list.has(word) || list.has(word+"~") || list.has("") {
				t.Errorf("%q is looked up wrongly in %.30q", word, list.words)
			}
		}
	}
}
