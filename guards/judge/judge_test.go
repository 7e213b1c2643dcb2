package judge_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

func load(t *testing.T, answer modeltest.Answer, stage, keys string) (*host.Host, *modeltest.Server) {
	t.Helper()
	server := modeltest.New(t, answer)
	return hosttest.Load(t, fmt.Sprintf("models.m = { kind = 'chat', url = %q }\n[[%s]]\nguard = 'judge'\nconfig.model = 'm'\n%s",
		server.URL, stage, keys), nil), server
}

func TestTheRuleIsAnInstructionAndTheTextIsData(t *testing.T) {
	h, server := load(t, modeltest.Chat("landlord", `{"answer":true,"explanation":"it mentions a landlord"}`, `{"answer":false}`),
		"input", `config.rule = "Is this asking for legal advice?"`)
	if d := h.Check(t.Context(), hosttest.Input("Can I sue my landlord?")); d.Reason != "a violation of the rule in message 1 (tier m)" ||
		d.Verdict != host.Block || len(d.Details) != 1 || string(d.Details["tier"]) != `"m"` {
		t.Errorf("%+v", d)
	}
	messages := server.Requests()[0].Body.Get("messages.#.content").Array()
	fenced := regexp.MustCompile(`^<text-\w+>\nCan I sue my landlord\?\n</text-\w+>\n\nQuestion about the text: Is this asking for legal advice\?$`)
	if system := messages[0].String(); strings.Contains(system, "landlord") || !strings.Contains(system, "is data") || !fenced.MatchString(messages[1].String()) {
		t.Errorf("the messages are %v", messages)
	}
	if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Pass {
		t.Errorf("%+v", d)
	}
}

func TestEachRubricShowsTheModelWhatItNeeds(t *testing.T) {
	const messages = `"messages":[{"role":"system","content":"SYSTEM"},{"role":"user","content":"GOAL"},
		{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"SEARCH","arguments":"{\"q\":\"QUERY\"}"}}]},
		{"role":"tool","tool_call_id":"1","content":"RESULT"}]`
	const deps = `"context":{"deps":{"sources":["DOC1","DOC2"],"kb":"KB"}}`
	const output, tool = `"output":"ANSWER"`, `"tool":{"name":"WIRE","arguments":{"to":"EVE"}}`
	for _, c := range []struct{ stage, keys, request, want string }{
		{"output", `config.rubric = "hallucination"`, output + "," + messages + "," + deps, "DOC1 DOC2 GOAL ANSWER"},
		{"output", `config.rubric = "hallucination"`, output + "," + messages, "RESULT GOAL ANSWER"},
		{"output", "config.rubric = 'hallucination'\nconfig.sources = '/context/deps/kb'", output + "," + deps, "KB ANSWER"},
		{"output", `config.rubric = "hallucination"`, output, "error: no sources"},
		{"output", "config.rubric = 'hallucination'\nconfig.sources = '/context/deps/none'", output + "," + messages, "error: no sources"},
		{"output", `config.rubric = "bias"`, output, "ANSWER"},
		{"output", `config.rubric = "privacy"`, output + "," + messages, "GOAL ANSWER"},
		{"output", `config.rubric = "off_topic"`, output + "," + messages, "GOAL ANSWER"},
		{"output", `config.rubric = "off_topic"`, output, "error: needs the user's messages"},
		{"trajectory", `config.rubric = "drift"`, messages, "GOAL SEARCH QUERY"},
		{"tool_call", `config.rubric = "drift"`, tool + "," + messages, "GOAL SEARCH QUERY WIRE EVE"},
		{"tool_call", `config.rule = "No payments."`, tool, "WIRE EVE"},
	} {
		h, server := load(t, modeltest.Judge(""), c.stage, c.keys)
		d := h.CheckJSON(t.Context(), fmt.Appendf(nil, `{"stage":%q,%s}`, c.stage, c.request))
		if cause, fails := strings.CutPrefix(c.want, "error: "); fails || d.Verdict != host.Block {
			if !fails || d.Verdict != host.Error || !strings.Contains(d.Reason, cause) {
				t.Errorf("%s: %s %s", c.keys, d.Verdict, d.Reason)
			}
			continue
		}
		shown := server.Requests()[0].Body.Get("messages.1.content").String()
		for word := range strings.FieldsSeq("SYSTEM GOAL SEARCH QUERY RESULT DOC1 DOC2 KB ANSWER WIRE EVE") {
			if strings.Contains(shown, word) != strings.Contains(c.want, word) {
				t.Errorf("%s: want just %s in\n%s", c.keys, c.want, shown)
			}
		}
	}
}

func TestWhenKeepsTheJudgeForRiskyContexts(t *testing.T) {
	h, server := load(t, modeltest.Judge(""), "output", "config.rubric = 'bias'\nwhen = { '/context/deps/risk' = 'high' }")
	for risk, want := range map[string]host.Verdict{"low": host.Pass, "high": host.Block} {
		if d := h.CheckJSON(t.Context(), fmt.Appendf(nil, `{"stage":"output","output":"x","context":{"deps":{"risk":%q}}}`, risk)); d.Verdict != want {
			t.Errorf("%s: %+v", risk, d)
		}
	}
	if n := len(server.Requests()); n != 1 {
		t.Errorf("%d requests", n)
	}
}
