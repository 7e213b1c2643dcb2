package tools_test

import (
	"strings"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/guards/tools"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestDenyBeatsAskBeatsAllow(t *testing.T) {
	for config, wants := range map[string]map[string]string{
		`{"allow":["search","crm_*","refund"],"ask":["refund","pay"],"deny":["crm_delete*"]}`: {
			"search": "pass", "crm_lookup": "pass", "crm_a/b": "pass", "Search": "block", "search2": "block", "delete_user": "block",
			"refund": "ask", "REFUND": "ask", "pay": "ask", "crm_delete_all": "block", "crm_Delete": "block",
		},
		`{"allow":[]}`:                   {"get_time": "block"},
		`{"deny":[]}`:                    {"get_time": "pass"},
		`{"deny":["drop"],"ask":["*"]}`:  {"drop": "block", " drop\n": "block", "ｄｒ\u200bop": "block", "other": "ask"},
		`{"allow":["v[0-9]_?","[!x]y"]}`: {"v1_a": "pass", "vv_a": "block", "v1_ab": "block", "ay": "pass", "xy": "block"},
	} {
		g := guardtest.Configure(t, tools.Setup, config)
		for name, want := range wants {
			at.Want(t, want, g.ToolCall(name, "{}"), config+" "+name)
		}
	}
}

func TestAReasonDoesNotQuoteTheName(t *testing.T) {
	for _, config := range []string{`{"allow":[]}`, `{"deny":["z*"]}`, `{"ask":["z*"]}`} {
		if got := guardtest.Configure(t, tools.Setup, config).ToolCall("zebra", "{}"); got.Reason == "" || strings.Contains(got.Reason, "zebra") {
			t.Errorf("%s: %q", config, got.Reason)
		}
	}
}

func TestNoListOrABadGlobFailsTheLoad(t *testing.T) {
	for _, config := range []string{`{}`, `{"deny":["a["]}`, `{"allow":[""]}`} {
		if _, err := guardtest.TryConfigure(t, tools.Setup, config); err == nil {
			t.Errorf("%s loaded", config)
		}
	}
}
