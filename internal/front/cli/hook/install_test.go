package hook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/front/cli/hook"
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// install returns the settings after an install, which a second one must not change.
func install(t *testing.T, agent *hook.Agent, dir string) string {
	path, changed, err := agent.Install(dir)
	if err != nil || !changed {
		t.Fatalf("changed: %v; %v", changed, err)
	}
	first := read(t, path)
	_, changed, err = agent.Install(dir)
	if err != nil || changed || read(t, path) != first {
		t.Fatalf("a second install gave %v and\n%s", err, read(t, path))
	}
	return first
}

func isSubsequence(short, long string) bool {
	for _, c := range []byte(short) {
		at := strings.IndexByte(long, c)
		if at < 0 {
			return false
		}
		long = long[at+1:]
	}
	return true
}

func TestInstallKeepsEveryByteOfTheUsersSettings(t *testing.T) {
	const own = `{"matcher":"write_file","hooks":[{"type":"command","command":"fmt // all"}]}`
	for _, old := range []string{
		"", "{}", " { } ", `{"hooks":{}}`, `{"z":1e400,"a":"<\u00e9>"}`, "\ufeff{\r\n\t\"a\": 1\r\n}\r\n",
		`{"hooks":{"BeforeTool":[` + own + `],"AfterTool":[ ],"Other":[]}}`,
		"// {mine}\n{\n  \"a\": 1, /* b */\n  \"hooks\": { // none\n  }\n}\n",
	} {
		dir := t.TempDir()
		save(t, filepath.Join(dir, ".gemini/settings.json"), old)
		got := install(t, hook.Gemini, dir)
		if !isSubsequence(old, got) || strings.Count(got, "guardrail hook gemini") != 3 {
			t.Errorf("%q became\n%s", old, got)
		}
	}
}

func TestInstallWritesTheExampleSettings(t *testing.T) {
	if got := install(t, hook.ClaudeCode, t.TempDir()); got != read(t, "../../../../examples/claude-code/settings.json") {
		t.Error(got)
	}
}

func TestInstallGivesNewEventsTheUsersOwnCommand(t *testing.T) {
	const command = "/opt/guardrail hook claude-code -c /etc/team.toml"
	dir := t.TempDir()
	save(t, filepath.Join(dir, ".claude/settings.json"), `{"hooks":{"PreToolUse":[{"matcher":"*","hooks":[{"command":"`+command+`"}]}]}}`)
	hooks := gjson.Get(install(t, hook.ClaudeCode, dir), "hooks")
	if hooks.Get("PreToolUse.#").Int() != 1 || hooks.Get("PostToolBatch.0.hooks.0.command").Str != command {
		t.Error(hooks.Raw)
	}
}

func TestInstallLeavesSettingsThatItCannotRead(t *testing.T) {
	for _, old := range []string{"{", "[]", "7", `{"hooks":[]}`, `{"hooks":{"PreToolUse":{}}}`, `{"hooks":{},"hooks":{}}`} {
		dir := t.TempDir()
		path := save(t, filepath.Join(dir, ".codex/hooks.json"), old)
		if _, _, err := hook.Codex.Install(dir); err == nil || read(t, path) != old {
			t.Errorf("%s: %v", old, err)
		}
	}
}

func TestCodexFindsItsProjectFromAFolderInIt(t *testing.T) {
	dir := t.TempDir()
	install(t, hook.Codex, dir)
	t.Chdir(filepath.Dir(save(t, filepath.Join(dir, "web/src/a.js"), "")))
	if got := hook.Codex.Project(); got != dir {
		t.Error(got)
	}
}
