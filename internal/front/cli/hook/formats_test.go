package hook_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/front/cli/hook"
)

// inGemini gives one of Claude Code's events the name that it has in Gemini CLI.
var inGemini = strings.NewReplacer("PreToolUse", "BeforeTool", "PostToolUse", "AfterTool", "UserPromptSubmit", "BeforeAgent").Replace

func TestAnAgentThatCannotAskOrRewriteDenies(t *testing.T) {
	for _, action := range []string{"block", "ask", "redact"} {
		policy := fmt.Sprintf("[[tool_call]]\nguard = 'keywords'\naction = %q\nconfig.words = ['moon']", action)
		event := before("Bash", `{"command":"moon"}`, "")
		const denial = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"tool_call`
		if got := reply(t, newHook(t, hook.Codex, policy), event); !strings.HasPrefix(got, denial) || strings.Contains(got, "updatedInput") {
			t.Errorf("codex, %s: %s", action, got)
		}
		if got := reply(t, newHook(t, hook.Gemini, policy), inGemini(event)); !strings.HasPrefix(got, `{"decision":"deny","reason":"tool_call`) {
			t.Errorf("gemini, %s: %s", action, got)
		}
	}
}

func TestAMaskedResultGoesOnAsTheReasonOfABlock(t *testing.T) {
	const masked = `"reason":"The tool ran. This is its result, with some values masked:\nthe [KEYWORD]"}`
	if got := reply(t, newHook(t, hook.Codex, maskMoon), after("Bash", `"the moon"`)); got != `{"decision":"block",`+masked {
		t.Error(got)
	}
	event := inGemini(after("read_file", `{"llmContent":"the moon","returnDisplay":"the moon"}`))
	if got := reply(t, newHook(t, hook.Gemini, maskMoon), event); got != `{"decision":"deny",`+masked {
		t.Error(got)
	}
}

func TestAnotherAgentsEventIsRefused(t *testing.T) {
	got := reply(t, newHook(t, hook.Gemini, blockMoon), before("Bash", "{}", ""))
	if !strings.Contains(got, `"deny"`) || !strings.Contains(got, "BeforeTool") {
		t.Error(got)
	}
}

func TestHistoryAndUsageComeFromCodexsAndGeminisTranscripts(t *testing.T) {
	const codexStep = `{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make\"}","call_id":"cN"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"cN","output":[{"type":"input_text","text":"failed"}]}}
{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":N0},"last_token_usage":{"input_tokens":10}}}}
`
	const geminiStep = `{"id":"mN","type":"gemini","content":"","tokens":{"input":10},"toolCalls":[{"id":"cN","name":"Bash","args":{"command":"make"}}]}
{"id":"mN","type":"gemini","content":"","tokens":{"input":10},"toolCalls":[{"id":"cN","name":"Bash","args":{"command":"make"},` +
		`"status":"error","result":[{"functionResponse":{"response":{"error":"failed"}}}]}]}
{"id":"uN","type":"user","content":[{"functionResponse":{}}]}
{"$set":{}}
`
	for agent, step := range map[*hook.Agent]string{hook.Codex: codexStep, hook.Gemini: geminiStep} {
		var text string
		for _, n := range []string{"1", "2", "3"} {
			text += strings.ReplaceAll(step, "N", n)
		}
		event := before("Bash", `{"command":"make"}`, save(t, filepath.Join(t.TempDir(), "s.jsonl"), text))
		if agent == hook.Gemini {
			event = inGemini(event)
		}
		for policy, denied := range map[string]bool{
			noLoops:                          true,
			budget + "max_total_tokens = 30": false,
			budget + "max_total_tokens = 29": true,
			budget + "max_tool_calls = 4":    false,
			budget + "max_tool_calls = 3":    true,
		} {
			wantDenial(t, denied, reply(t, newHook(t, agent, policy), event), agent.Name+": "+policy)
		}
	}
}
