package hook

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Codex is OpenAI's Codex CLI. It runs a call that a hook asks about, and one whose reply has a member that it does not know.
var Codex = &Agent{
	Name: "codex",
	events: map[string]moment{
		"UserPromptSubmit": prompting,
		"PreToolUse":       beforeTool,
		"PostToolUse":      afterTool,
		"Stop":             ending,
		"SubagentStop":     ending,
	},
	readThreads: codexSession,
	word:        codexReply,

	settingsFile: ".codex/hooks.json",
	command:      `guardrail hook codex -c guardrail.toml || exit 2`,
	Reminder:     "Codex runs a hook only once you have trusted it: start codex here, and review it under /hooks.",
}

func codexReply(e *event, o outcome) *Reply {
	switch {
	case e.moment == beforeTool:
		return permission(e, o)
	case o.action == replace:
		return &Reply{Decision: "block", Reason: inPlaceOf(o.masked.Result)}
	}
	return &Reply{Decision: "block", Reason: o.reason}
}

// inPlaceOf words a masked result for an agent that cannot rewrite one, but gives the model a block's reason in its place.
func inPlaceOf(result jsondoc.Value) string {
	return "The tool ran. This is its result, with some values masked:\n" + cmp.Or(result.Str(), string(result.JSON()))
}

func codexSession(_ context.Context, e *event) (*session, error) {
	replies := 0
	main, err := readThread(e.transcriptPath, func(th *thread, record gjson.Result) bool {
		payload := record.Get("payload")
		switch record.Get("type").Str {
		case "response_item":
			role, content := codexItem(payload)
			if content == nil {
				return true
			}
			if role == user {
				replies++
				return th.add("", user, record, content)
			}
			return th.add(strconv.Itoa(replies), assistant, record, content)
		case "event_msg":
			addCodexUsage(th, payload.Get("info"))
		}
		return true
	})
	return &session{main: main}, err
}

// addCodexUsage goes by the running total, since a reply's count may be written more than once.
func addCodexUsage(th *thread, info gjson.Result) {
	if last := info.Get("last_token_usage"); last.IsObject() {
		th.usage[strings.Clone(info.Get("total_token_usage").Raw)] = transcript.Usage{
			InputTokens:     last.Get("input_tokens").Int(),
			OutputTokens:    last.Get("output_tokens").Int(),
			CacheReadTokens: last.Get("cached_input_tokens").Int(),
		}
	}
}

// codexItem returns no content for an item that is neither speech, a call nor a result.
func codexItem(item gjson.Result) (role string, content []byte) {
	id := item.Get("call_id").Str
	switch item.Get("type").Str {
	case "message":
		switch item.Get("role").Str {
		case user:
			return user, textOf(item.Get("content"))
		case assistant:
			return assistant, textOf(item.Get("content"))
		}
	case "function_call", "custom_tool_call":
		name, input := codexCall(item)
		return assistant, jsondoc.Array(callBlock(id, name, input))
	case "function_call_output", "custom_tool_call_output":
		return user, jsondoc.Array(resultBlock(id, textOf(item.Get("output")), false))
	}
	return "", nil
}

// codexCall gives a call the name and the arguments that a hook was told, so that one rule fits both.
func codexCall(item gjson.Result) (name string, input []byte) {
	name, arguments := item.Get("name").Str, item.Get("arguments").Str
	command := func(text string) []byte { return jsondoc.Object{}.Text("command", text).JSON() }
	if namespace := item.Get("namespace").Str; strings.HasPrefix(namespace, "mcp__") {
		name = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	switch {
	case name == "exec_command":
		return "Bash", command(gjson.Get(arguments, "cmd").Str)
	case name == "shell_command":
		return "Bash", command(gjson.Get(arguments, "command").Str)
	case arguments == "":
		return name, command(item.Get("input").Str)
	}
	return name, jsondoc.String(arguments).Unwrap().JSON()
}
