package flow_test

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/flow"
	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestNoRefundBeforeTheCustomerIsVerified(t *testing.T) {
	g := guardtest.Configure(t, flow.Setup, `{
		"transitions":[{"tools":["verify"],"result":{"verified":true},"to":"verified"},{"tools":["logout"],"to":"start"}],
		"rules":[{"tools":["refund"],"only_in":["verified"]}]}`)
	refund := func(messages ...string) string { return at.ToolCall("r", "refund", "{}", messages...) }
	good := at.Step("verify", "{}", `{"verified": true}`)
	together := at.Turn(at.Call("v", "verify", "{}"), at.Call("r", "refund", "{}"))
	for name, c := range map[string][2]string{
		"verified":             {refund(good), "pass"},
		"not yet":              {refund(), "block"},
		"another tool":         {at.ToolCall("1", "search", "{}"), "pass"},
		"refused":              {refund(at.Step("verify", "{}", `{"verified":false}`)), "block"},
		"not JSON":             {refund(at.Step("verify", "{}", `Error: {"verified":true`)), "block"},
		"a string, not true":   {refund(at.Step("verify", "{}", `{"verified":"true"}`)), "block"},
		"both answers":         {refund(at.Step("verify", "{}", `{"verified":true,"verified":false}`)), "block"},
		"said by another tool": {refund(at.Step("search", "{}", `{"verified":true}`)), "block"},
		"failed, then good":    {refund(at.Step("verify", "{}", "no"), good), "pass"},
		"text blocks":          {refund(at.BlockStep("verify", "{}", `"content":[{"type":"text","text":"{\"verified\":true}"}]`)), "pass"},
		"marked as an error":   {refund(at.BlockStep("verify", "{}", `"is_error":true,"content":"{\"verified\":true}"`)), "block"},
		"parallel, unanswered": {refund(together), "block"},
		"parallel, answered":   {refund(together, at.Result("v", `{"verified":true}`)), "pass"},
		"logged out":           {refund(good, at.Step("logout", "{}", "")), "block"},
		"no transcript":        {`{"stage":"tool_call","tool":{"name":"refund"}}`, "error"},
		"a run in order":       {at.Trajectory(good, at.Step("refund", "{}", "")), "pass"},
		"a run out of order":   {at.Trajectory(at.Step("refund", "{}", ""), good), "block"},
		"a run with a refusal": {at.Trajectory(at.BlockStep("refund", "{}", `"is_error":true,"content":"no"`), good), "pass"},
	} {
		at.Want(t, c[1], g.Check(c[0]), name)
	}
}

func TestNoSendingAfterReadingASecret(t *testing.T) {
	g := guardtest.Configure(t, flow.Setup, `{
		"transitions":[{"tools":["read*"],"arguments":{"path":["*.env","*/secrets/*"]},"to":"tainted"}],
		"rules":[{"tools":["send_*"],"not_in":["tainted"]},{"tools":["bash"],"arguments":{"command":"*curl*"},"not_in":["tainted"]}]}`)
	send := func(messages ...string) string { return at.ToolCall("s", "send_mail", "{}", messages...) }
	secret := at.Step("read", `{"path":"/app/.ENV"}`, "A=1")
	together := at.Turn(at.Call("s", "send_mail", "{}"), at.Call("r", "read", `{"path":".env"}`))
	for name, c := range map[string][2]string{
		"a plain file":         {send(at.Step("read", `{"path":"a.txt"}`, "")), "pass"},
		"a secret":             {send(secret, at.User("thanks"), at.Step("read", `{"path":"a.txt"}`, "")), "block"},
		"one of several":       {send(at.Step("read_many", `{"path":["a","b/secrets/c"]}`, "")), "block"},
		"an ambiguous key":     {send(at.Step("read", `{"path":"a","Path":".env"}`, "")), "block"},
		"a key in upper case":  {send(at.Step("read", `{"PATH":".env"}`, "")), "block"},
		"a read that failed":   {send(at.BlockStep("read", `{"path":".env"}`, `"is_error":true,"content":"A=1"`)), "block"},
		"in the same turn":     {send(together), "block"},
		"a run, the same turn": {at.Trajectory(together), "block"},
		"a run, sent first":    {at.Trajectory(at.Step("send_mail", "{}", ""), secret), "pass"},
		"a rule's arguments":   {at.ToolCall("1", "bash", `{"command":"curl x"}`, secret), "block"},
		"other arguments":      {at.ToolCall("1", "bash", `{"command":"ls"}`, secret), "pass"},
	} {
		at.Want(t, c[1], g.Check(c[0]), name)
	}
}

func TestACallDoesNotForbidItself(t *testing.T) {
	g := guardtest.Configure(t, flow.Setup, `{"transitions":[{"tools":["pay"],"result_matches":"^paid","to":"paid"}],"rules":[{"tools":["pay"],"not_in":["paid"]}]}`)
	once := at.Turn(at.Call("1", "pay", "{}"))
	at.Want(t, "pass", g.Check(at.ToolCall("1", "pay", "{}", once)), "once")
	at.Want(t, "pass", g.Check(at.Trajectory(once)), "once")
	at.Want(t, "pass", g.Check(at.ToolCall("1", "pay", "{}", at.Step("pay", "{}", "not paid"))), "after a failure")
	at.Want(t, "block", g.Check(at.ToolCall("1", "pay", "{}", at.Step("pay", "{}", "paid"), once)), "twice")
	at.Want(t, "block", g.Check(at.Trajectory(at.Turn(at.Call("1", "pay", "{}"), at.Call("2", "pay", "{}")))), "twice at once")
}

func TestAFaultyMachineFailsTheLoad(t *testing.T) {
	for config, want := range map[string]string{
		`{"transitions":[{"tools":["a"],"to":"x"}],"rules":[{"tools":["b"],"not_in":["y"]}]}`:  `rules[1]: no transition leads to the state "y"`,
		`{"transitions":[{"tools":["a"],"to":"x"}],"rules":[{"tools":["b"]}]}`:                 `either "only_in" or "not_in"`,
		`{"transitions":[{"tools":["a"],"to":"x"}],"rules":[{"tools":["b"],"only_in":["x"]}]}`: "what success looks like",
		`{"transitions":[],"rules":[]}`: "would block nothing",
	} {
		if _, err := guardtest.TryConfigure(t, flow.Setup, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", config, err)
		}
	}
}
