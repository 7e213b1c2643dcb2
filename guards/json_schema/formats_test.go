package jsonschema

import (
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

func TestAFormatAcceptsOnlyWhatItsStandardDoes(t *testing.T) {
	for _, c := range []struct {
		format    string
		good, bad []string
	}{
		{"email", []string{"kim@example.org", `"kim lee"@example.org`, "kim+a@[192.0.2.1]"},
			[]string{"@example.org", "kim@", "kim", "kim@example.org.", "kim@[+192.0.2.1]", "\"a\nb\"@example.org"}},
		{"ipv4", []string{"192.0.2.1"}, []string{"+192.0.2.1", "192.-0.2.1", "192.0.2", "::ffff:192.0.2.1"}},
		{"uri", []string{"https://example.org/a%20b?q=1#c", "urn:isbn:0", "http://[2001:db8::1]/"},
			[]string{"https://example.org/a b<c>", "https://example.org/?q=%zz", "https://example.org/文件", "/a"}},
		{"uri-reference", []string{"/a?b", ""}, []string{"/a<b>", "#a#b"}},
		{"iri", []string{"https://example.org/文件"}, []string{"https://example.org/文 件"}},
		{"iri-reference", []string{"文件"}, []string{"文件?q=100%"}},
		{"time", []string{"01:30:00Z", "01:30:00.5-08:00"}, []string{"+1:30:00Z", "01:30:00++1:00", "25:00:00Z"}},
		{"date-time", []string{"2026-01-02T01:30:00+08:00"}, []string{"2026-01-02T+1:30:00Z", "2026-01-02"}},
	} {
		g := configure(t, `{"items": {"format": "`+c.format+`"}}`)
		for blocks, texts := range map[bool][]string{false: c.good, true: c.bad} {
			for _, text := range texts {
				got := g.Output("[1, " + guard.Quote(text) + "]")
				if got.Blocks != blocks || got.Err != nil {
					t.Errorf("%s %q: blocks %v, error %v", c.format, text, got.Blocks, got.Err)
				}
			}
		}
	}
}
