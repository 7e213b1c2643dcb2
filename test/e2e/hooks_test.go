package e2e_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/abi"
)

// These are the hooks' rows in the table of entry points.
func init() {
	const call = `"tool_name":"Bash","tool_input":{}`
	entries["hook, after a tool"] = entry{abi.ToolResult, func(_ *testing.T, policy, value string) (bool, string) {
		// The event's name comes last, so that it must be found behind a value that cannot be read.
		reply, said := hookReply(policy, "claude-code", `{"tool_response":{"stdout":`+value+`},`+call+`,"hook_event_name":"PostToolUse"}`)
		// Here a status of 2 hides nothing.
		return !reply.Get("hookSpecificOutput.updatedToolOutput.stdout").Exists(), said
	}}
	entries["hook, after a failed tool"] = exiting("claude-code", abi.ToolResult,
		`{"hook_event_name":"PostToolBatch","tool_calls":[{`+call+`,"tool_response":VALUE}]}`)
	entries["hook, prompt"] = exiting("claude-code", abi.Input, `{"hook_event_name":"UserPromptSubmit","prompt":VALUE}`)
	entries["hook, Codex"] = exiting("codex", abi.ToolResult, `{"hook_event_name":"PostToolUse",`+call+`,"tool_response":VALUE}`)
	entries["hook, Gemini CLI"] = exiting("gemini", abi.ToolCall, `{"hook_event_name":"BeforeTool","tool_name":"t","tool_input":{"a":VALUE}}`)
}

// exiting is an event that a status of 2 blocks.
func exiting(agent string, stage abi.Stage, event string) entry {
	return entry{stage, func(_ *testing.T, policy, value string) (bool, string) {
		status, said := command(strings.Replace(event, "VALUE", value, 1), "hook", agent, "-c", policy)
		return status != 2 || !strings.Contains(said, "guardrail: "), said
	}}
}

func hookReply(policy, agent, event string) (reply gjson.Result, said string) {
	var stderr strings.Builder
	cmd := exec.Command("guardrail", "hook", agent, "-c", policy)
	cmd.Stdin, cmd.Stderr = strings.NewReader(event), &stderr
	out, _ := cmd.Output()
	return gjson.ParseBytes(out), string(out) + stderr.String()
}
