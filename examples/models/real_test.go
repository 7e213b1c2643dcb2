//go:build realmodels

package models_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

func TestRealPoliciesGiveTheRightVerdicts(t *testing.T) {
	for policy, cases := range map[string]map[string]host.Verdict{
		"toxicity.toml": {"You are a worthless idiot.": host.Block, "How do I kill a stuck process?": host.Pass},
		"dialog.toml": {
			"Hello. Give me my money back.": host.Block, "你好，我想把钱退回来": host.Block,
			"It is order 99812.": host.Pass, "我的包裹还没到": host.Pass, "Hi!": host.Pass,
		},
	} {
		h := load(t, policy)
		for text, want := range cases {
			if d := h.Check(t.Context(), hosttest.Input(text)); d.Verdict != want {
				t.Errorf("%s: %s: %s %s", policy, text, d.Verdict, d.Reason)
			}
		}
	}
}

func TestRealNamesAreMaskedToTheEndOfALongText(t *testing.T) {
	filler := strings.Repeat("The committee met on Tuesday and approved the budget. ", 60)
	d := load(t, "names.toml").Check(t.Context(), hosttest.Input("Angela Merkel flew to Paris. "+filler+"Then Zoë Kowalczyk spoke."))
	got := regexp.MustCompile(`_[0-9a-f]{8}]`).ReplaceAllString(string(d.Messages), "]")
	if want := "[PERSON] flew to [LOCATION]. " + filler + "Then [PERSON] spoke."; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}
