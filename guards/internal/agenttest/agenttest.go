// Package agenttest writes transcripts and reads lists of cases for the tests of the agent guards.
package agenttest

import (
	"os"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guard"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

// Lines returns the lines of a file, without blank ones and headings (##). A ⏎ stands for a line feed.
func Lines(t testing.TB, file string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		t.Fatalf("%s is empty or cannot be read: %v", file, err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "##") {
			lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return lines
}

// Verdict names a result as a decision would.
func Verdict(r guardtest.Result) string {
	switch {
	case r.Err != nil:
		return "error"
	case r.Blocks:
		return "block"
	case r.Asks:
		return "ask"
	}
	return "pass"
}

// Want fails the test unless the result has the verdict.
func Want(t testing.TB, verdict string, got guardtest.Result, about string) {
	t.Helper()
	if Verdict(got) != verdict {
		t.Errorf("%.200s: got %s (%s%v), want %s", about, Verdict(got), got.Reason, got.Err, verdict)
	}
}

// User returns a user's message.
func User(text string) string { return `{"role":"user","content":` + guard.Quote(text) + `}` }

// Call returns a tool call, for Turn.
func Call(id, name, arguments string) string {
	return `{"id":"` + id + `","type":"function","function":{"name":"` + name + `","arguments":` + guard.Quote(arguments) + `}}`
}

// Turn returns an assistant's message with parallel calls.
func Turn(calls ...string) string {
	return `{"role":"assistant","content":null,"tool_calls":[` + strings.Join(calls, ",") + `]}`
}

// Result returns a tool's message.
func Result(id, text string) string {
	return `{"role":"tool","tool_call_id":"` + id + `","content":` + guard.Quote(text) + `}`
}

// Step returns a call and its result, always under the same id.
func Step(name, arguments, result string) string {
	return Turn(Call("1", name, arguments)) + "," + Result("1", result)
}

// BlockStep is Step in Anthropic's format. The result is the JSON members that follow the id.
func BlockStep(name, arguments, result string) string {
	return `{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"` + name + `","input":` + arguments + `}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t",` + result + `}]}`
}

// Trajectory returns a request at that stage.
func Trajectory(messages ...string) string {
	return `{"stage":"trajectory","messages":[` + strings.Join(messages, ",") + `]}`
}

// ToolCall returns a request at that stage, with a transcript.
func ToolCall(id, name, arguments string, messages ...string) string {
	return `{"stage":"tool_call","tool":{"id":"` + id + `","name":"` + name + `","arguments":` + arguments +
		`},"messages":[` + strings.Join(messages, ",") + `]}`
}
