package regex

import (
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestEveryMatchOfEveryDeniedPatternIsMarked(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"deny": ["ACME-\\d+", "(?i)draft"]}`), "REDACTED",
		"«ACME-12», «Draft» and «ACME-3»", "单号«ＡＣＭＥ－１２»。", "acme-12")
}

func TestAMissingRequiredPatternBlocksWithoutAMark(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"deny": ["draft"], "require": ["^Dear", "Regards"]}`)
	for _, c := range []struct {
		text, reason string
		spans        int
	}{
		{"Dear Kim. Regards", "", 0},
		{"Dear Kim, a draft", "no match for require pattern 2", 0},
		{"Dear Kim, a draft. Regards", "match for deny pattern 1 in the output", 1},
	} {
		if got := g.Output(c.text); got.Reason != c.reason || len(got.Spans) != c.spans {
			t.Errorf("%q: reason %q, spans %v", c.text, got.Reason, got.Spans)
		}
	}
}

func TestAConfigWithoutPatternsIsRefused(t *testing.T) {
	if _, err := guardtest.TryConfigure(t, Setup, `{}`); err == nil {
		t.Error("an empty config was accepted")
	}
}
