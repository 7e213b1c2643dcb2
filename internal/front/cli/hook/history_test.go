package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// step returns Claude Code's records of a call and its result, which cost ten tokens.
func step(id, tool, input, result string) string {
	return stepWith(id, tool, input, `"`+result+`"`)
}

func stepWith(id, tool, input, content string) string {
	const call = `{"type":"assistant","message":{"id":%q,"usage":{"input_tokens":10},"content":[{"type":"tool_use","id":%[1]q,"name":%q,"input":%s}]}}`
	const answer = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}}`
	return fmt.Sprintf(call, id, tool, input) + "\n" + fmt.Sprintf(answer, id, content) + "\n"
}

func save(t *testing.T, path, text string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// saved writes a session and its subagents, by their ids, and returns its path.
func saved(t *testing.T, main string, subagents map[string]string) string {
	dir := t.TempDir()
	for id, text := range subagents {
		save(t, filepath.Join(dir, "s", "subagents", "agent-"+id+".jsonl"), text)
	}
	return save(t, filepath.Join(dir, "s.jsonl"), main)
}

const (
	noLeaks = `[[tool_call]]
		guard = "flow"
		config.transitions = [{ tools = ["Read"], result_matches = "payroll", to = "tainted" }]
		config.rules = [{ tools = ["WebFetch"], not_in = ["tainted"] }]`
	noLoops = "[[tool_call]]\nguard = 'loop'"
	budget  = "[[tool_call]]\nguard = 'budget'\nconfig."
)

func wantDenial(t *testing.T, denied bool, got, about string) {
	t.Helper()
	if strings.Contains(got, "error: ") || denied != strings.Contains(got, "deny") {
		t.Errorf("%s: want a denial: %v; got %.300s", about, denied, got)
	}
}

func TestGuardsThatLookBackSeeEverySubagent(t *testing.T) {
	task := func(text string) string { return `{"type":"user","message":{"content":"` + text + `"}}` + "\n" }
	taint, harmless := step("r", "Read", "{}", "payroll"), step("h", "Read", "{}", "lunch")
	loop := step("1", "WebFetch", "{}", "no") + step("2", "WebFetch", "{}", "no") + step("3", "WebFetch", "{}", "no")
	for name, c := range map[string]struct {
		policy, main, a, from string
		denied                bool
	}{
		"its own read":           {noLeaks, harmless, taint, "a", true},
		"its parent's read":      {noLeaks, taint, harmless, "a", true},
		"its sibling's read":     {noLeaks, harmless, taint, "b", true},
		"its child's read":       {noLeaks, harmless, taint, "", true},
		"no such read":           {noLeaks, harmless, harmless, "a", false},
		"its own loop":           {noLoops, harmless, loop, "a", true},
		"its sibling's loop":     {noLoops, harmless, loop, "b", false},
		"its child's loop":       {noLoops, harmless, loop, "", false},
		"a loop after its child": {noLoops, loop, harmless, "", true},
		"all calls":              {budget + "max_tool_calls = 4", harmless, loop, "a", true},
		"all calls, within":      {budget + "max_tool_calls = 5", harmless, loop, "a", false},
		"all tokens":             {budget + "max_total_tokens = 39", harmless, loop, "", true},
		"all tokens, within":     {budget + "max_total_tokens = 40", harmless, loop, "a", false},
	} {
		path := saved(t, task("go")+c.main, map[string]string{"a": task("read") + c.a, "b": task("fetch")})
		event := strings.Replace(before("WebFetch", "{}", path), "{", `{"agent_id":"`+c.from+`",`, 1)
		wantDenial(t, c.denied, answer(t, c.policy, event), name)
	}
}

func TestALongSessionIsStillJudged(t *testing.T) {
	megabyte := strings.Repeat("abcd", 1<<18)
	for name, bulk := range map[string]string{
		"images":    stepWith("b", "Read", "{}", `[{"type":"image","source":{"type":"base64","data":"`+megabyte+`"}}]`),
		"results":   step("b", "Bash", "{}", megabyte),
		"arguments": step("b", "Write", `{"content":"`+megabyte+`"}`, "ok"),
	} {
		path := saved(t, step("r", "Read", "{}", megabyte+" payroll")+strings.Repeat(bulk, 33), nil)
		wantDenial(t, true, answer(t, noLeaks, before("WebFetch", "{}", path)), name)
		wantDenial(t, false, answer(t, budget+"max_tool_calls = 35", before("Edit", "{}", path)), name)
	}
}

func TestAHookWaitsForATranscriptThatIsWrittenLate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	late := time.AfterFunc(50*time.Millisecond, func() {
		_ = os.WriteFile(path, []byte(step("r", "Read", "{}", "payroll")+step("new", "WebFetch", "{}", "")), 0o600)
	})
	defer late.Stop()
	event := strings.Replace(before("WebFetch", "{}", path), "{", `{"tool_use_id":"new",`, 1)
	wantDenial(t, true, answer(t, noLeaks, event), "a late transcript")
}
