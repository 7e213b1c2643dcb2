package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/redis"
	"github.com/guardrail/guardrail/internal/front/cli/hook"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// newHook returns a hook that loads the policy for each event, as the command does.
func newHook(t *testing.T, agent *hook.Agent, policy string) *hook.Hook {
	return &hook.Hook{
		Agent: agent, ProjectDir: "/src/app", Home: "/home/ann", CacheDir: t.TempDir(),
		Load: func(opts ...host.Option) (*host.Host, error) { return hosttest.TryLoad(t, policy, nil, opts...) },
	}
}

// reply returns the reply as JSON, followed by any error.
func reply(t *testing.T, h *hook.Hook, event string) string {
	reply, err := h.Answer(t.Context(), strings.NewReader(event))
	printed, _ := json.Marshal(reply)
	if err != nil {
		return fmt.Sprintf("%s error: %v", printed, err)
	}
	return string(printed)
}

func answer(t *testing.T, policy, event string) string {
	return reply(t, newHook(t, hook.ClaudeCode, policy), event)
}

func before(tool, input, transcript string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/src/app","transcript_path":%q,"tool_name":%q,"tool_input":%s}`,
		transcript, tool, input)
}

func after(tool, response string) string {
	return fmt.Sprintf(`{"hook_event_name":"PostToolUse","tool_name":%q,"tool_input":{},"tool_response":%s}`, tool, response)
}

func TestMaskedInputIsShownToTheUserAndAMaskedPromptIsBlocked(t *testing.T) {
	const masking = "guard = 'keywords'\naction = 'redact'\nconfig.words = ['moon']\n"
	policy := "[[tool_call]]\n" + masking + "[[input]]\n" + masking
	if got := answer(t, policy, before("Write", `{"content":"moon","n":1}`, "")); !strings.Contains(got, `"ask"`) || !strings.Contains(got, `"updatedInput":{"content":"[KEYWORD]","n":1}`) {
		t.Error(got)
	}
	if got := answer(t, policy, `{"hook_event_name":"UserPromptSubmit","prompt":"moon"}`); !strings.Contains(got, `"block"`) {
		t.Error(got)
	}
}

func TestAnEventThatCannotBeReadIsAnError(t *testing.T) {
	for _, event := range []string{"", "{", "[]", "{}", `{"hook_event_name":"PreToolUse"}`, `{"hook_event_name":"UserPromptSubmit"}`, before("", "{}", "")} {
		if got := answer(t, "[[input]]\nguard = 'secrets'", event); !strings.Contains(got, "error: ") {
			t.Errorf("%q: %s", event, got)
		}
	}
}

const once = "[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = 1, window = '1h' }\n"

func TestAGuardThatCannotGetItsStateIsAnError(t *testing.T) {
	for policy, want := range map[string]string{
		once + "[store]\nurl = 'memory'":                             "each hook call is a new process",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_cost = 1":       "told no costs",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_tool_calls = 1": "transcript",
		"[[tool_call]]\nguard = 'loop'":                              "transcript",
		"[[trajectory]]\nguard = 'secrets'":                          "transcript",
	} {
		if got := answer(t, policy, before("Bash", "{}", filepath.Join(t.TempDir(), "absent"))); !strings.Contains(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%s: %s", policy, got)
		}
	}
}

func TestCountsCarryOverBetweenCallsThroughRedis(t *testing.T) {
	policy := fmt.Sprintf("%s[store]\nurl = %q", once, testenv.StartRedis(t).URL)
	if first, second := answer(t, policy, before("Bash", "{}", "")), answer(t, policy, before("Bash", "{}", "")); first != "null" || !strings.Contains(second, "deny") {
		t.Errorf("%s, then %s", first, second)
	}
}

func TestHistoryAndUsageComeFromTheTranscript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	transcript := `{"type":"summary"}` + "\n" + `{"type":"user","message":{"role":"user","content":"go"}}` + "\n"
	for i := range 3 {
		const reply = `{"type":"assistant","message":{"id":"m%d","usage":{"input_tokens":7,"output_tokens":3},"content":[%s]}}` + "\n"
		transcript += fmt.Sprintf(reply, i, `{"type":"text","text":"again"}`) +
			fmt.Sprintf(reply, i, `{"type":"tool_use","id":"t","name":"Bash","input":{"command":"make"}}`) +
			`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"failed"}]}}` + "\n"
	}
	if err := os.WriteFile(path, []byte(transcript+`{"type":"assist`), 0o600); err != nil {
		t.Fatal(err)
	}
	for policy, want := range map[string]string{
		"[[trajectory]]\nguard = 'loop'":                                "deny",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_total_tokens = 30": "null",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_total_tokens = 29": "deny",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_tool_calls = 4":    "null",
		"[[tool_call]]\nguard = 'budget'\nconfig.max_tool_calls = 3":    "deny",
	} {
		if got := answer(t, policy, before("Bash", `{"command":"make"}`, path)); !strings.Contains(got, want) || strings.Contains(got, "error: ") {
			t.Errorf("%s: %s", policy, got)
		}
	}
}
