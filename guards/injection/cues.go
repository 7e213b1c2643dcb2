package injection

import (
	"slices"
	"strings"
	"sync"
)

// cuesOf spells out every cue of some vocabularies.
func cuesOf(vocabularies ...[]vocabulary) []string {
	lines, scratch := make([]byte, 0, 128<<10), make([]byte, 0, 256)
	for _, v := range slices.Concat(vocabularies...) {
		for _, e := range v {
			for phrase := range strings.SplitSeq(e.cues, ",") {
				if phrase = strings.TrimSpace(phrase); phrase != "" {
					lines = expand(lines, scratch, phrase)
					if other := traditional(phrase); other != phrase {
						lines = expand(lines, scratch, other)
					}
				}
			}
		}
	}
	cues := strings.Split(string(lines[:len(lines)-1]), "\n")
	for i, cue := range cues {
		cues[i] = withoutCommonStart(cue)
	}
	return cues
}

// withoutCommonStart drops the commonest words from the start of a cue, as long as two words are left. The host skips
// quickly over every word that no cue starts with.
func withoutCommonStart(cue string) string {
	for {
		first, rest, _ := strings.Cut(cue, " ")
		switch first {
		case "the", "to", "in", "of", "a", "for", "with", "or", "from", "if", "as", "will", "can", "we", "is", "are":
			if strings.Contains(rest, " ") {
				cue = rest
				continue
			}
		}
		return cue
	}
}

// expand appends a line for each spelling of rest, with done before it.
func expand(lines, done []byte, rest string) []byte {
	before, rest, found := strings.Cut(rest, "(")
	if done = append(done, before...); !found {
		return append(append(lines, done...), '\n')
	}
	choices, rest, _ := strings.Cut(rest, ")")
	for more := true; more; {
		var choice string
		choice, choices, more = strings.Cut(choices, "|")
		lines = expand(lines, append(done, choice...), rest)
	}
	return lines
}

// documentCues is the set of the cues that count in a document only.
var documentCues = sync.OnceValue(func() map[string]bool {
	cues := cuesOf(documentVocabularies)
	set := make(map[string]bool, len(cues))
	for _, cue := range cues {
		set[cue] = true
	}
	return set
})
