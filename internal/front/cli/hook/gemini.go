package hook

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Gemini is Google's Gemini CLI.
var Gemini = &Agent{
	Name: "gemini",
	events: map[string]moment{
		"BeforeAgent": prompting,
		"BeforeTool":  beforeTool,
		"AfterTool":   afterTool,
		"AfterAgent":  ending,
	},
	adapt:       adaptGemini,
	readThreads: geminiSession,
	word:        geminiReply,

	projectVariable: "GEMINI_PROJECT_DIR",
	settingsFile:    ".gemini/settings.json",
	// Gemini CLI puts the folder in itself, with quotes of its own.
	command:  `guardrail hook gemini -c $GEMINI_PROJECT_DIR/guardrail.toml || exit 2`,
	Reminder: "Gemini CLI runs a project's hooks only in a folder that you have trusted.",
}

func adaptGemini(e *event) {
	for i := range e.tools {
		tool := &e.tools[i]
		if tool.Result.Kind() == abi.Object {
			// The model never reads that member.
			tool.Result = jsondoc.Assembled(tool.Result.Without("returnDisplay").JSON())
		}
		if dir := tool.Arguments.Member("dir_path").Str(); tool.Name == "run_shell_command" && dir != "" {
			e.cwd = resolved(e.cwd, dir)
		}
	}
}

func resolved(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func geminiReply(_ *event, o outcome) *Reply {
	if o.action != replace {
		return &Reply{Decision: "deny", Reason: o.reason}
	}
	return &Reply{Decision: "deny", Reason: inPlaceOf(cmp.Or(o.masked.Result.Member("llmContent"), o.masked.Result))}
}

// geminiSession reads the session's file, and those of its subagents in a folder beside it.
func geminiSession(_ context.Context, e *event) (*session, error) {
	main, err := geminiThread(e.transcriptPath)
	if err != nil || e.sessionID == "" {
		return &session{main: main}, err
	}
	subagents, err := readSubagents(filepath.Join(filepath.Dir(e.transcriptPath), filepath.Base(e.sessionID)), "*.jsonl", geminiThread)
	// An event does not say which subagent it is from. That is the one which has spoken last, unless the parent has since.
	current, latest := "", main.lastTime()
	for name, sub := range subagents {
		if sub.lastTime() > latest {
			current, latest = name, sub.lastTime()
		}
	}
	return newSession(main, subagents, current), err
}

func (th *thread) lastTime() string {
	if len(th.messages) == 0 {
		return ""
	}
	return th.messages[len(th.messages)-1].time
}

func geminiThread(path string) (*thread, error) { return readThread(path, addGeminiRecord) }

// addGeminiRecord reads a message. A reply is written again whenever one of its calls gets further.
func addGeminiRecord(th *thread, record gjson.Result) bool {
	id, text := strings.Clone(record.Get("id").Str), textOf(record.Get("content"))
	switch record.Get("type").Str {
	case user:
		// Results are in the reply too, so a message that has only those is left out.
		return string(text) == `""` || th.add("", user, record, text)
	case "gemini":
	default:
		return true
	}
	resultsID := id + " results"
	if _, again := th.usage[id]; again {
		th.messages = slices.DeleteFunc(th.messages, func(m message) bool { return m.id == id || m.id == resultsID })
	}
	th.usage[id] = transcript.Usage{
		InputTokens:     record.Get("tokens.input").Int(),
		OutputTokens:    record.Get("tokens.output").Int() + record.Get("tokens.thoughts").Int(),
		CacheReadTokens: record.Get("tokens.cached").Int(),
	}
	blocks := [][]byte{jsondoc.Object{}.Text("type", "text").Add("text", text).JSON()}
	var results [][]byte
	for _, call := range record.Get("toolCalls").Array() {
		callID := call.Get("id").Str
		blocks = append(blocks, callBlock(callID, call.Get("name").Str, []byte(call.Get("args").Raw)))
		if response := call.Get("result.0.functionResponse.response"); response.Exists() {
			output := cmp.Or(response.Get("output").Str, response.Get("error").Str, response.Raw)
			results = append(results, resultBlock(callID, jsondoc.Quote(output), call.Get("status").Str != "success"))
		}
	}
	if !th.add(id, assistant, record, jsondoc.Array(blocks...)) {
		return false
	}
	return results == nil || th.add(resultsID, user, record, jsondoc.Array(results...))
}
