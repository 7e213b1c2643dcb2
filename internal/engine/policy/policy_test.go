package policy_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

// load takes a policy, and then pairs of a file's name and its text.
func load(text string, others ...string) (*policy.Policy, error) {
	files := fstest.MapFS{"guardrail.toml": {Data: []byte(text)}, "g.wasm": {Data: []byte("module")}}
	for i := 0; i < len(others); i += 2 {
		files[others[i]] = &fstest.MapFile{Data: []byte(others[i+1])}
	}
	return policy.Load(files, "guardrail.toml", []string{"mine"})
}

func TestFaultsNameTheFileTheKeyAndTheRemedy(t *testing.T) {
	const g = "[[input]]\nguard = 'g.wasm'\n"
	for text, want := range map[string]string{
		"":                                               "lists no guard",
		"input = []":                                     "lists no guard",
		"[[input]]\nguard = ":                            "line 2",
		"[[ouput]]\nguard = 'mine'":                      `"ouput"; did you mean "output"?`,
		"[[Input]]\nguard = 'mine'":                      `did you mean "input"?`,
		"[input]\nguard = 'mine'":                        "write each as [[input]]",
		"[[input]]\ngaurd = 'mine'":                      `input[1]: unknown key "gaurd"; did you mean "guard"?`,
		"[[input]]\nguard = 'lenght'":                    `did you mean "length"?`,
		"[[input]]\nguard = 'g.wat'":                     "must end in .wasm",
		"[[input]]\nguard = 'absent.wasm'":               "absent.wasm: file does not exist",
		g + g + "actoin = 'block'":                       `input[2] (g.wasm): unknown key "actoin"; did you mean "action"?`,
		g + "action = 'redcat'":                          `did you mean "redact"?`,
		g + "on_error = 'allow'":                         "want block or pass",
		g + "scope = 'latest'":                           `did you mean "last"?`,
		g + "timeout = 250":                              `such as "250ms"`,
		g + "timeout = '0s'":                             "above zero",
		g + "memory = '64'":                              `from "64KiB"`,
		g + "reuse = 'yes'":                              "true or false",
		g + "tools = ['x']":                              "only at the tool_call",
		g + "mask = '*'":                                 `needs action = "redact"`,
		g + "grant = ['counters']":                       `did you mean "counter"?`,
		g + "sha256 = 'abc'":                             "g.wasm has the sha256 digest 120970d8",
		g + "sha256 = ''":                                "g.wasm has the sha256 digest",
		g + "when = { tenant = 'a' }":                    "must be a JSON Pointer",
		g + "when = { '/context/tennant' = 'a' }":        `did you mean "tenant"?`,
		g + "when = { '/context/deps' = { a = 1 } }":     "must be compared with",
		g + "background = true\naction = 'redact'":       "cannot redact",
		g + "config = { x = nan }":                       "config: ",
		g + "config = { x = " + strings.Repeat("[", 1e4): "nested more than 128",
		strings.Repeat("a.", 200) + "a = 1":              "nested more than 128",
		g + "reply = '" + strings.Repeat("[.", 200) + "' # " + strings.Repeat("{", 200) + "\nx = 1": `unknown key "x"`,
		g + "[store]\nulr = 'x'":                                `[store]: unknown key "ulr"`,
		"[[tool_call]]\nguard = 'mine'\ntools = ['[']":          "is not a glob",
		"[[input]]\nguard = 'mine'\nsha256 = 'ab'":              "only to a guard in a file",
		"[[input]]\nguard = 'keywords'":                         `config needs "words"`,
		"[[input]]\nguard = 'keywords'\nconfig.wrods = ['x']":   `unknown config key "wrods"; did you mean "words"?`,
		"[[input]]\nguard = 'keywords'\nconfig.words = 'x'":     "must be a list of strings",
		"[[input]]\nguard = 'length'\nconfig.max_chars = -1":    "must be at least 0",
		"[[input]]\nguard = 'length'\nconfig.max_chars = '100'": "must be a whole number",
		g + "reply = '\xc4\xe3\xba\xc3'":                        "UTF-8",
	} {
		_, err := load(text)
		if err == nil || !strings.HasPrefix(err.Error(), "guardrail.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %.200v, want %q", text, err, want)
		}
	}
}

func named(name string) string { return "[[input]]\nguard = 'mine'\nname = '" + name + "'\n" }

func TestIncludesFollowThePolicysOwnGuardsAndLoadOnce(t *testing.T) {
	pin := strings.ToUpper(fmt.Sprintf("%x", sha256.Sum256([]byte("packed"))))
	p, err := load("include = ['packs/a.toml', 'b.toml']\n"+named("own"),
		"packs/a.toml", "include = ['../shared.toml']\n[[input]]\nguard = './A.WASM'\nsha256 = '"+pin+"'",
		"packs/A.WASM", "packed",
		"b.toml", "include = ['shared.toml']\n"+named("b"),
		"shared.toml", named("shared"))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, g := range p.Guards {
		names = append(names, g.Name)
	}
	if got := strings.Join(names, " "); got != "own A shared b" || len(p.Files) != 5 {
		t.Errorf("got %q from %q", got, p.Files)
	}
}

func TestFaultyIncludesAreNamed(t *testing.T) {
	for included, want := range map[string]string{
		"include = ['./guardrail.toml']": "include cycle: guardrail.toml -> a.toml -> guardrail.toml",
		"include = ['b.toml']":           "a.toml: include: b.toml: file does not exist",
		"[[input]]\nguard = 'x'":         "a.toml: input[1] (x)",
		"[store]\nurl = 'redis://x'":     "a.toml: an included file cannot set [store]",
	} {
		if _, err := load("include = ['a.toml']", "a.toml", included); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPolicyReadsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "\n[[tool_call]]\nguard = 'mine'\nconfig.note = '''\n一\n二'''\nconfig.none = []\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{text, "\uFEFF" + text, windows, wide} {
		p, err := load(saved)
		if err != nil || string(p.Guards[0].Config) != `{"none":[],"note":"一\n二"}` {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func TestListedValuesMayBeInAnyCase(t *testing.T) {
	p, err := load("[[input]]\nguard = 'PII'\naction = 'Redact'\non_error = 'PASS'\nconfig = { types = ['EMAIL'], allow = ['Ann'] }")
	if err != nil {
		t.Fatal(err)
	}
	g := p.Guards[0]
	if got := fmt.Sprintf("%s %s %s %t %s", g.Guard, g.Name, g.Action, g.FailOpen, g.Config); got != `pii pii redact true {"allow":["Ann"],"types":["email"]}` {
		t.Errorf("got %s", got)
	}
}

func TestTheDigestCoversModules(t *testing.T) {
	const text = "[[input]]\nguard = 'g.wasm'"
	a, _ := load(text)
	b, _ := load(text, "g.wasm", "another")
	if a.Digest == b.Digest {
		t.Error("another module left the digest unchanged")
	}
}
