package pack

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

func TestOnlyThePinChangesInAPolicy(t *testing.T) {
	pin := policy.Include{Pack: "packs/a", From: "r.example/a", Digest: "sha256:1"}
	const item = `{ pack = "packs/a", from = "r.example/a", digest = "sha256:1" }`
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for before, after := range map[string]string{
		"# 标题\n\n# why\n[[input]]":                       "# 标题\n\ninclude = [\n  PIN,\n]\n\n# why\n[[input]]",
		"# include = []\n[[input]]\ninclude = []\n":      "include = [\n  PIN,\n]\n\n# include = []\n[[input]]\ninclude = []\n",
		"include = [] # ]\n":                             "include = [PIN] # ]\n",
		"'include'=['a]#,.toml']\n":                      "'include'=['a]#,.toml', PIN]\n",
		"include = [\n  'b' # it's b, ]\n]\n":            "include = [\n  'b', # it's b, ]\n  PIN,\n]\n",
		"include = [\n  # none\n]\n":                     "include = [\n  # none\n  PIN,\n]\n",
		"include = ['./packs/a/pack.toml', 'b',]\n":      "include = [PIN, 'b',]\n",
		"include = [{pack='packs/a',digest='x'}, # a\n]": "include = [PIN, # a\n]",
		"a = '''\ninclude = []\n'''\ninclude = ['b',]\n": "a = '''\ninclude = []\n'''\ninclude = ['b', PIN]\n",
	} {
		for _, e := range encodings {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				saved := func(text string) string {
					text, _ = e.NewEncoder().String(strings.NewReplacer("\n", lineEnd, "PIN", item).Replace(text))
					return text
				}
				doc, err := parseDocument([]byte(saved(before)))
				if err != nil {
					t.Fatalf("%q: %v", saved(before), err)
				}
				if got, err := doc.with(pin); string(got) != saved(after) {
					t.Errorf("got %q, %v; want %q", got, err, saved(after))
				}
			}
		}
	}
}
