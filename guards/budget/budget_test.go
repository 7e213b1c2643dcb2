package budget_test

import (
	"testing"

	"github.com/guardrail/guardrail/guards/budget"
	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestReachingALimitPassesAndExceedingItBlocks(t *testing.T) {
	usage := func(members string) string {
		return `{"stage":"output","output":"","context":{"usage":{` + members + `}}}`
	}
	step := at.Step("a", "{}", "ok")
	three := at.Turn(at.Call("1", "a", "{}"), at.Call("2", "a", "{}"), at.Call("3", "a", "{}"))
	const calls, turns = `{"max_tool_calls":2}`, `{"max_turns":2}`
	for _, c := range [][3]string{
		{`{"max_total_tokens":100}`, usage(`"input_tokens":60,"output_tokens":40`), "pass"},
		{`{"max_total_tokens":100}`, usage(`"input_tokens":60,"output_tokens":41`), "block"},
		{`{"max_input_tokens":5}`, usage(`"input_tokens":5,"output_tokens":9`), "pass"},
		{`{"max_input_tokens":5}`, usage(`"input_tokens":6`), "block"},
		{`{"max_output_tokens":0}`, usage(`"output_tokens":1`), "block"},
		{`{"max_cost":0.3}`, usage(`"cost":0.30000000000000004`), "pass"},
		{`{"max_cost":0.3}`, usage(`"cost":0.300001`), "block"},

		{calls, at.Trajectory(step, step), "pass"},
		{calls, at.Trajectory(three), "block"},
		{calls, at.ToolCall("1", "a", "{}", step), "pass"},
		{calls, at.ToolCall("1", "a", "{}", step, at.Turn(at.Call("1", "a", "{ }"))), "pass"},
		{calls, at.ToolCall("", "a", "{}", step, at.Turn(at.Call("1", "a", "{}"))), "pass"},
		{calls, at.ToolCall("1", "a", "{}", step, step), "block"},
		{calls, at.ToolCall("2", "a", "{}", three), "pass"},
		{calls, at.ToolCall("3", "a", "{}", three), "block"},
		{calls, `{"stage":"tool_call","tool":{"name":"a"}}`, "error"},

		{turns, at.Trajectory(at.User("go"), three, step), "pass"},
		{turns, at.Trajectory(step, step, `{"role":"assistant","content":"done"}`), "block"},
		{turns, `{"stage":"output","output":"","context":{"turn":2}}`, "pass"},
		{turns, `{"stage":"input","messages":[],"context":{"turn":3}}`, "block"},
		{turns, `{"stage":"output","output":""}`, "error"},
	} {
		at.Want(t, c[2], guardtest.Configure(t, budget.Setup, c[0]).Check(c[1]), c[0]+c[1])
	}
}

func TestABudgetWithoutALimitFailsTheLoad(t *testing.T) {
	if _, err := guardtest.TryConfigure(t, budget.Setup, `{}`); err == nil {
		t.Error("it loaded")
	}
}
