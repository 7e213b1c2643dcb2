package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// A program is a build of the command, with a cache and a state folder of its own.
type program struct{ source, home string }

func buildProgram(b *testing.B, source string) program {
	p := program{source, b.TempDir()}
	run(b, source, nil, "go", "build", "-o", filepath.Join(p.home, "guardrail.exe"), "./cmd/guardrail")
	return p
}

// job returns a function that runs a process, which must pass its input, and gives the CPU time of that.
func (p program) job(b *testing.B, dir string, stdin []byte, args ...string) func() time.Duration {
	return func() time.Duration {
		cmd := exec.Command(filepath.Join(p.home, "guardrail.exe"), args...)
		cmd.Dir, cmd.Stdin = dir, bytes.NewReader(stdin)
		cmd.Env = append(os.Environ(), "CLAUDE_PROJECT_DIR="+dir,
			"GUARDRAIL_CACHE="+filepath.Join(p.home, "cache"), "GUARDRAIL_STATE="+filepath.Join(p.home, "state"))
		said, err := cmd.CombinedOutput()
		if err != nil || args[0] == "hook" && len(said) > 0 {
			b.Fatalf("%s: %v: %s", cmd, err, said)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
}

// hookJob answers an event under the program's own example policy for coding agents.
func (p program) hookJob(b *testing.B, event map[string]any) func() time.Duration {
	project := filepath.Join(p.source, "examples", "claude-code")
	event["cwd"] = project
	return p.job(b, project, encoded(b, event), "hook", "claude-code")
}

func encoded(b *testing.B, v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// compare runs two jobs in turn, once caches are warm, and reports their median CPU times and the ratio of those.
func compare(b *testing.B, names [2]string, jobs ...func() time.Duration) {
	var times [2][]time.Duration
	for _, job := range jobs {
		job()
	}
	for b.Loop() {
		for i, job := range jobs {
			times[i] = append(times[i], job())
		}
	}
	var medians [2]float64
	for i, name := range names {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2].Seconds() * 1e3
		b.ReportMetric(medians[i], "ms/"+name)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medians[0]/medians[1], names[0]+"/"+names[1])
}

// sourceText returns as many bytes of Go, such as a coding agent reads.
func sourceText(b *testing.B, size int) string {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(b), "internal", "engine", "sandbox", "meter", "*.go"))
	var all strings.Builder
	for i := 0; all.Len() < size; i++ {
		text, err := os.ReadFile(files[i%len(files)])
		if err != nil {
			b.Fatal(err)
		}
		all.Write(text)
	}
	return strings.ToValidUTF8(all.String()[:size], "")
}

func toolEvent(name, tool string, input map[string]string) map[string]any {
	return map[string]any{"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": input}
}

func resultEvent(output string) map[string]any {
	event := toolEvent("PostToolUse", "Bash", map[string]string{"command": "cat *.go"})
	event["tool_response"] = map[string]string{"stdout": output}
	return event
}

// BenchmarkStart times whole processes against the release's.
func BenchmarkStart(b *testing.B) {
	release, today := buildProgram(b, releasedSource(b)), buildProgram(b, testenv.Root(b))
	names := [2]string{"release", "today"}
	const prompt = "Please find out why the parser's test fails, and fix it."
	for _, c := range []struct {
		name  string
		event map[string]any
	}{
		{"prompt", map[string]any{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}},
		{"command", toolEvent("PreToolUse", "Bash", map[string]string{"command": "go test ./... | tail -20"})},
		{"edit", toolEvent("PreToolUse", "Edit", map[string]string{"file_path": "main.go", "old_string": "a", "new_string": "b"})},
		{"result", resultEvent(sourceText(b, 4<<10))},
	} {
		b.Run("hook/"+c.name, func(b *testing.B) { compare(b, names, release.hookJob(b, c.event), today.hookJob(b, c.event)) })
	}
	b.Run("check", func(b *testing.B) {
		compare(b, names, release.job(b, release.source, nil, "check", prompt), today.job(b, today.source, nil, "check", prompt))
	})
}

// lookingBack has every built-in that reads a session.
const lookingBack = `
[[tool_call]]
guard = "loop"
[[tool_call]]
guard = "budget"
config.max_tool_calls = 1_000_000
[[tool_call]]
guard = "flow"
config.transitions = [{ tools = ["Read"], result_matches = "payroll", to = "tainted" }]
config.rules = [{ tools = ["WebFetch"], not_in = ["tainted"] }]
`

// sessionJob answers a call that follows as many others, each with a result of 2 KiB.
func (p program) sessionJob(b *testing.B, calls int) func() time.Duration {
	const (
		call   = `{"type":"assistant","message":{"id":"m%d","usage":{"input_tokens":10},"content":[{"type":"tool_use","id":"t%[1]d","name":"Read","input":{"file_path":"f%[1]d.go"}}]}}`
		result = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%d","content":%s}]}}`
	)
	text := sourceText(b, 64<<10)
	var session []byte
	for i := range calls {
		session = fmt.Appendf(session, call+"\n", i)
		session = fmt.Appendf(session, result+"\n", i, encoded(b, text[i*61%(62<<10):][:2<<10]))
	}
	event := toolEvent("PreToolUse", "WebFetch", map[string]string{"url": "https://example.org"})
	event["transcript_path"] = written(b, "s.jsonl", string(session))
	return p.job(b, filepath.Dir(written(b, "guardrail.toml", lookingBack)), encoded(b, event), "hook", "claude-code")
}

// BenchmarkHookGrowth times a hook on an input, and on one that is ten times as large.
func BenchmarkHookGrowth(b *testing.B) {
	today, names := buildProgram(b, testenv.Root(b)), [2]string{"tenfold", "once"}
	for _, size := range []int{10 << 10, 100 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("result/%dKiB", size>>10), func(b *testing.B) {
			compare(b, names, today.hookJob(b, resultEvent(sourceText(b, 10*size))), today.hookJob(b, resultEvent(sourceText(b, size))))
		})
	}
	for _, calls := range []int{100, 1000} {
		b.Run(fmt.Sprintf("session/%dcalls", calls), func(b *testing.B) {
			compare(b, names, today.sessionJob(b, 10*calls), today.sessionJob(b, calls))
		})
	}
}
