package pii

import (
	"strings"
	"testing"
)

func TestEveryListIsSortedSoThatItsWordsAreFound(t *testing.T) {
	for _, list := range []wordList{
		titles, particles, assistants, notNames, givenNames, doubleSurnames, afterNames, chineseNotNames,
		streetWords, unitWords, placeParticles, notPlaces, afterPlaces, units, mailDomains, everyday,
	} {
		for word := range strings.FieldsSeq(string(list)) {
			if !list.has(word) || list.has(word+"~") || list.has("") {
				t.Errorf("%q is out of order in %.30q", word, list)
			}
		}
	}
}
