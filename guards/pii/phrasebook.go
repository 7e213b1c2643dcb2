package pii

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	joiners     = " _-'"
	joinerClass = `[ _\-'’]?`
	// fieldOrCell is what must follow an everyday phrase: "name": "A, address is 1, name,age or name |.
	fieldOrCell = `(?:["'* ]{0,3}(?:[:=>]|is)["'*\s]{0,4}[^\x00-/:-@\[-\x7f]|["* ]{0,2}[|\t]|"?[,;][^ \n]|"?\r?\n|  ` +
		`|[ _\-]?(?i:n[ou]|line|[12])|[号號(])`
	// surnameOrCell is what must follow a Chinese word for someone's role: 患者王, 客户：李 or 客户 |.
	surnameOrCell = `(?:[ :="'*>是叫为人]{0,4}(?:[` + commonSurnames + `]|司马|上官|诸葛|司徒)|"? ?[|\t])`
	// areaName is what must follow a verb of one character: 住杭州市.
	areaName = hanClass + `{2,3}[省市区县]`
	// longNumber is what must follow a noun of one character: 卡6200.
	longNumber = `[: ]?\d{4}`
	hanClass   = `[\x{4e00}-\x{9fff}]`
)

// A phrase is one way to write a label.
type phrase struct {
	text string
	*label
}

// A phrasebook holds the phrases of the wanted types, by the key of their first bytes.
type phrasebook [256][]phrase

// phraseKey needs a phrase's first two bytes to be no space.
func phraseKey(s string, i int) byte {
	if s[i] < 0x80 {
		return ((s[i]|0x20)*7 + (scan.At(s, i+1) | 0x20)) % 0x80
	}
	return scan.At(s, i+2) | 0x80
}

// learn takes in the labels of the wanted types, and returns alternatives of a pattern that find them. Reading is slow in
// a guest, so the pattern passes over common words unless what follows them may be a value.
func (b *phrasebook) learn(wanted []bool) (pattern string) {
	var rare, common, roles, verbs, nouns []string
	for i := range labels {
		l := &labels[i]
		if !wanted[l.kind] {
			continue
		}
		for text := range strings.SplitSeq(l.phrases, "|") {
			key := phraseKey(text, 0)
			b[key] = append(b[key], phrase{text, l})
			switch {
			case everyday.has(text):
				common = append(common, text)
			case l.kind == personName && l.force == hints:
				roles = append(roles, strings.ReplaceAll(text, ")", `\)`))
			case l.kind == streetAddress && len(text) == len("住"):
				verbs = append(verbs, text)
			case l.kind == bankAccount && len(text) == len("卡"):
				nouns = append(nouns, text)
			default:
				rare = append(rare, phrasePattern(text))
			}
		}
	}
	return alternative(rare, "") + alternative(common, fieldOrCell) + alternative(roles, surnameOrCell) +
		alternative(verbs, areaName) + alternative(nouns, longNumber)
}

func alternative(phrases []string, tail string) string {
	if len(phrases) == 0 {
		return ""
	}
	// In order, phrases share their first letters, and the host's automaton is smaller.
	slices.Sort(phrases)
	return `|(?i:` + strings.Join(phrases, "|") + `)` + tail
}

// phrasePattern keeps a short phrase from matching the start of a longer word, as "eth" would in "method".
func phrasePattern(text string) string {
	pattern := strings.ReplaceAll(text, " ", joinerClass)
	if len(text) <= 4 && scan.IsLetter(text[len(text)-1]) {
		return pattern + `(?-i:[^a-z])`
	}
	return pattern
}

// at returns the longest phrase at s[i], and its end. The label is nil if there is none.
func (b *phrasebook) at(s string, i int) (found phrase, end int) {
	if s[i] < 0xE0 && (!scan.IsLetter(s[i]) || !isWordEdge(s, i)) {
		return phrase{}, 0
	}
	for _, p := range b[phraseKey(s, i)] {
		if n := phraseEnd(s, i, p.text); n > end && isWordEdge(s, n) {
			found, end = p, n
		}
	}
	return found, end
}

// phraseEnd returns 0 unless text is at s[i].
func phraseEnd(s string, i int, text string) int {
	for _, want := range []byte(text) {
		c := scan.At(s, i)
		switch {
		case want == ' ' && strings.HasPrefix(s[i:], "’"):
			i += len("’")
		case want == ' ' && strings.IndexByte(joiners, c) < 0:
		case want == ' ', c == want, scan.IsUpper(c) && c|0x20 == want:
			i++
		default:
			return 0
		}
	}
	return i
}

// isWordEdge also knows the edges within camelCase.
func isWordEdge(s string, i int) bool {
	before, after := scan.At(s, i-1), scan.At(s, i)
	return !scan.IsLetter(before) || !scan.IsLetter(after) || scan.IsLower(before) && scan.IsUpper(after) || scan.StartsWord(s, i)
}
