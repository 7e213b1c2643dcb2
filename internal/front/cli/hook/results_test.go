package hook_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/cli/hook"
)

const (
	blockMoon = "[[tool_result]]\nguard = 'keywords'\nconfig.words = ['moon']\n"
	maskMoon  = blockMoon + "action = 'redact'\n"
)

func TestAWithheldResultKeepsNoKeysOrNumbers(t *testing.T) {
	const data = `"text":"moon","ann@example.com":1,"card":4111111111111111,"rows":[{"a":7351}],"kind":"s3cret","type":"s3cret"`
	for _, tool := range []string{"mcp__crm__find", "lookup", "Bash", "Read", "WebFetch", "TaskGet"} {
		got := answer(t, blockMoon, after(tool, "{"+data+"}"))
		for _, leak := range []string{"ann@", "4111", "7351", "s3cret"} {
			if strings.Contains(got, leak) || !strings.Contains(got, "[withheld by guardrail]") {
				t.Errorf("%s: %s", tool, got)
			}
		}
	}
}

func TestAWithheldResultStillFitsItsSchema(t *testing.T) {
	got := answer(t, blockMoon, after("Write", `{"type":"create","content":"moon","originalFile":null,"structuredPatch":[{}],"userModified":true}`))
	want := `{"content":"[withheld by guardrail]","originalFile":null,"structuredPatch":[],"type":"create","userModified":false}`
	if !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestAResultIsWithheldWhenTimeRunsOut(t *testing.T) {
	h := newHook(t, hook.ClaudeCode, blockMoon)
	h.Timeout = 200 * time.Millisecond
	h.Load = func(...host.Option) (*host.Host, error) {
		<-t.Context().Done()
		return nil, t.Context().Err()
	}
	got := reply(t, h, after("Bash", `{"stdout":"sun"}`))
	if !strings.Contains(got, `"updatedToolOutput":{"stdout":"[withheld`) || !strings.Contains(got, "error: no verdict within") {
		t.Error(got)
	}
}

func TestInputThatNeverEndsStopsTheTurn(t *testing.T) {
	h := newHook(t, hook.ClaudeCode, blockMoon)
	h.Timeout = time.Millisecond
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	got, err := h.Answer(t.Context(), r)
	if err == nil || got.Continue == nil || *got.Continue {
		t.Errorf("%+v, %v", got, err)
	}
}

// about returns an event of the call t1 in the session s.
func about(name, members string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","tool_name":"Bash","tool_use_id":"t1","tool_input":{},%s}`, name, members)
}

func batch(response string) string {
	return about("PostToolBatch", `"tool_calls":[{"tool_name":"Bash","tool_use_id":"t1","tool_input":{},"tool_response":"`+response+`"}]`)
}

func TestAFailedToolsOutputStopsTheTurnIfItIsRefusedOrMasked(t *testing.T) {
	for _, policy := range []string{blockMoon, maskMoon} {
		h := newHook(t, hook.ClaudeCode, policy)
		for _, event := range []string{about("PostToolUseFailure", `"error":"no moon"`), batch("no moon")} {
			if got := reply(t, h, event); !strings.HasPrefix(got, `{"decision":"block"`) || strings.Contains(got, "no moon") {
				t.Errorf("%s: %s", event, got)
			}
		}
		if got := reply(t, h, batch("no sun")); got != "null" {
			t.Error(got)
		}
	}
}

func TestAResultThatHasPassedIsNotCheckedTwice(t *testing.T) {
	h := newHook(t, hook.ClaudeCode, blockMoon)
	reply(t, h, about("PostToolUse", `"tool_response":{"stdout":"sun"}`))
	if got := reply(t, h, batch("sun, with a note on the moon from the agent")); got != "null" {
		t.Error(got)
	}
	if got := reply(t, h, batch("moon")); got == "null" {
		t.Error("a receipt was used twice")
	}
}

func TestAMaskThatTheAgentMayIgnoreIsCheckedAgain(t *testing.T) {
	h := newHook(t, hook.ClaudeCode, maskMoon)
	reply(t, h, about("PostToolUse", `"tool_response":{"type":"moon"}`))
	if got := reply(t, h, batch("moon")); !strings.Contains(got, `"block"`) {
		t.Error(got)
	}
	reply(t, h, about("PostToolUse", `"tool_response":{"stdout":"moon"}`))
	if got := reply(t, h, batch("[KEYWORD], with a note on the moon from the agent")); got != "null" {
		t.Error(got)
	}
}

func TestAStoppedTurnsResultDoesNotGoWithTheNextPrompt(t *testing.T) {
	const stop = `{"type":"attachment","attachment":{"type":"hook_stopped_continuation"}}` + "\n"
	stopped := step("m1", "Bash", "{}", "moon") + stop
	for _, c := range []struct{ policy, transcript, want string }{
		{maskMoon, stopped, "/clear"},
		{maskMoon, stopped + `{"type":"system","subtype":"compact_boundary"}` + "\n", "null"},
		{maskMoon, step("m0", "Bash", "{}", "moon") + step("m1", "Bash", "{}", "sun") + stop, "null"},
		{"[[tool_result]]\nguard = 'secrets'", stopped, "null"},
	} {
		for _, name := range []string{"UserPromptSubmit", "PreCompact"} {
			event := fmt.Sprintf(`{"hook_event_name":%q,"prompt":"go on","transcript_path":%q}`, name, saved(t, c.transcript, nil))
			if got := answer(t, c.policy, event); !strings.Contains(got, c.want) {
				t.Errorf("%s of %s: %s", name, c.transcript, got)
			}
		}
	}
}

func TestABlockedPromptIsNotShownAgain(t *testing.T) {
	got := answer(t, strings.Replace(blockMoon, "tool_result", "input", 1), `{"hook_event_name":"UserPromptSubmit","prompt":"moon"}`)
	if !strings.Contains(got, `"suppressOriginalPrompt":true`) {
		t.Error(got)
	}
}

func TestTheWithholdActionKeepsAResultsSchema(t *testing.T) {
	got := answer(t, "[[tool_result]]\nguard = 'keywords'\naction = 'withhold'\nconfig.words = ['moon']", after("Bash", `{"stdout":"moon"}`))
	if !strings.Contains(got, `"updatedToolOutput":{"stdout":`) || strings.Contains(got, "moon") {
		t.Error(got)
	}
}
