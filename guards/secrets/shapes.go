package secrets

import (
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// A shape is a family of keys whose fixed text is too common to go by, or comes last.
type shape struct {
	kind string
	// example is written as in a format, and is the rule too: a key starts a word and has just these parts.
	example string
	// open lets the key run on beyond the example.
	open bool
}

var shapes = []shape{
	{"1Password key", "A3-{A6}-{A6}-{A5}-{A5}-{A5}-{A5}", false},
	{"1Password key", "A3-{A6}-{A11}-{A5}-{A5}-{A5}", false},
	{"Airtable token", "pat{a14}.{h64}", false},
	{"crates.io token", "cio{a32}", false},
	{"Dropbox token", "sl.{w64}", true},
	{"Dropbox token", "sl.u.{w64}", true},
	{"Facebook token", "{d15}|{w27}", true},
	{"Facebook token", "{d16}|{w27}", true},
	{"Facebook token", "EAA{A1}{a86}", true},
	{"Harness key", "pat.{w22}.{a24}.{a20}", false},
	{"Harness key", "sat.{w22}.{a24}.{a20}", false},
	{"Mailchimp key", "{h32}-us{d1}", true},
	{"MaxMind key", "{a6}_{a29}_mmk", false},
	{"New Relic key", "{a36}NRAL", false},
	{"Square token", "EAAA{w60}", false},
	{"Vault token", "s.{a24}", false},
}

// shapeHints matches somewhere in each shape, within maxLead of its start. The shapes themselves would make the
// host's automaton many times larger, and so slower on all text.
const (
	shapeHints = `A3-[A-Z0-9]{6}-|pat[A-Za-z0-9]{14}\.|[ps]at\.[\w-]{22}\.|s\.[A-Za-z0-9]{24}|\d{3}\|[\w-]{8}|EAA[A-Z][\w-]{12}` +
		`|cio[A-Za-z0-9]{16}|sl\.(?:u\.)?[\w-]{32}|-us\d|_mmk|NRAL`
	maxLead = 40
)

var alphabets = map[byte]*scan.Set{'a': alnum, 'A': upper, 'h': hex, 'd': digits, 'w': word}

// A template has the characters that each place of a key may hold.
type template struct {
	*shape
	places []*scan.Set
}

func newTemplates() []template {
	all := make([]template, len(shapes))
	var literals [128]*scan.Set
	for i := range shapes {
		t := template{shape: &shapes[i]}
		for rest := t.example; rest != ""; {
			if c := rest[0]; c != '{' {
				if literals[c] == nil {
					literals[c] = scan.Of(rest[:1])
				}
				t.places, rest = append(t.places, literals[c]), rest[1:]
				continue
			}
			hole, after, _ := strings.Cut(rest[1:], "}")
			n, _ := strconv.Atoi(hole[1:])
			for range n {
				t.places = append(t.places, alphabets[hole[0]])
			}
			rest = after
		}
		all[i] = t
	}
	return all
}

func (t template) fits(s string) bool {
	if len(s) < len(t.places) {
		return false
	}
	for i, set := range t.places {
		if !set[s[i]] {
			return false
		}
	}
	return t.open || !word[scan.At(s, len(t.places))]
}

// shaped marks any key of a shape that starts near the match s[start:end].
func (all *formats) shaped(x *search, start, end int) {
	for i := max(0, start-maxLead); i < end; i++ {
		if !alnum[x.s[i]] || !scan.StartsWord(x.s, i) {
			continue
		}
		for _, t := range all.templates {
			if t.fits(x.s[i:]) && isShapedKey(x.s, i, i+len(t.places)) {
				x.markRun(i, i+len(t.places), word, t.kind)
			}
		}
	}
}

// isShapedKey rules out a name in code and a piece of longer base64.
func isShapedKey(s string, start, end int) bool {
	key := s[start:end]
	switch {
	case strings.HasPrefix(key, "EAA"):
		inBase64 := isSign(scan.At(s, start-1)) || isSign(scan.At(s, end))
		return !inBase64 && !strings.Contains(key, "AAAAA") && !isFiller(key)
	case strings.HasPrefix(key, "s."):
		return mixesCases(key) && !isWords(strings.Map(withoutDigits, key)) && !namesSecret(key)
	}
	return !isWords(key) && !isFiller(key)
}

func isSign(c byte) bool { return c == '+' || c == '/' }
