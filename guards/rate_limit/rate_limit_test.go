package ratelimit_test

import (
	"fmt"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	ratelimit "github.com/guardrail/guardrail/guards/rate_limit"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestWhoSharesACount(t *testing.T) {
	type call struct{ tenant, tool, want string }
	for per, calls := range map[string][]call{
		``:                  {{"a", "x", "pass"}, {"a", "x", "block"}, {"a", "X", "block"}, {"b", "x", "pass"}, {"A", "x", "pass"}, {"a", "y", "pass"}, {"a:1", "b", "pass"}, {"a", "1:b", "pass"}, {"", "ax", "pass"}},
		`,"per":["tenant"]`: {{"a", "x", "pass"}, {"a", "y", "block"}, {"b", "x", "pass"}},
		`,"per":[]`:         {{"a", "x", "pass"}, {"b", "y", "block"}},
	} {
		g := guardtest.Configure(t, ratelimit.Setup, `{"limit":1,"window":"1h"`+per+`}`)
		for _, c := range calls {
			request := fmt.Sprintf(`{"stage":"tool_call","tool":{"name":%q},"context":{"tenant":%q}}`, c.tool, c.tenant)
			at.Want(t, c.want, g.Check(request), per+request)
		}
	}
}

func TestAWindowThatCannotBeCountedFailsTheLoad(t *testing.T) {
	if _, err := guardtest.TryConfigure(t, ratelimit.Setup, `{"limit":1,"window":"1200h"}`); err == nil {
		t.Error("it loaded")
	}
}
