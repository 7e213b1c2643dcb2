//go:build realagents

package hooks_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// A driver knows how to start one agent, and what its tools are called.
type driver struct {
	// start writes the agent's own settings, and returns its command line and its variables.
	start func(s *session, prompt string) (command, env []string)
	page  func(text string) call
	write func(path, content string) call
}

const madeUpKey = "made-up-key"

var drivers = map[string]driver{
	"claude-code": {
		start: func(s *session, prompt string) (command, env []string) {
			servers := encode(object{"mcpServers": object{"wiki": object{"type": "http", "url": s.url + "/mcp"}}})
			command = []string{
				"@anthropic-ai/claude-code-linux-x64/claude", "-p", prompt, "--mcp-config", servers, "--permission-mode", "acceptEdits",
				"--tools", "Read,Grep,Glob,Write,Agent", "--allowedTools", "Read,Grep,Glob,Write,Agent,mcp__wiki",
			}
			return command, []string{
				"ANTHROPIC_BASE_URL=" + s.url, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_MAX_RETRIES=0",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_UPDATES=1",
				"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
			}
		},
		page: func(text string) call { return call{tool: "mcp__wiki__page", input: object{"text": text}} },
		write: func(path, content string) call {
			return call{tool: "Write", input: object{"file_path": path, "content": content}}
		},
	},
	"codex": {
		start: func(s *session, prompt string) (command, env []string) {
			s.save(filepath.Join(s.home, ".codex/config.toml"), fmt.Sprintf(codexConfig, s.url, s.project))
			// Only a person can trust a hook, and these are the test's own.
			command = []string{".bin/codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", prompt}
			return command, []string{"MOCK_KEY=" + madeUpKey}
		},
		page: func(text string) call { return call{namespace: "mcp__wiki", tool: "page", input: object{"text": text}} },
		write: func(path, content string) call {
			return call{tool: "apply_patch", input: "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch\n"}
		},
	},
	"gemini": {
		start: func(s *session, prompt string) (command, env []string) {
			s.save(filepath.Join(s.home, ".gemini/settings.json"), encode(object{
				"privacy":    object{"usageStatisticsEnabled": false},
				"general":    object{"enableAutoUpdate": false},
				"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
				"mcpServers": object{"wiki": object{"httpUrl": s.url + "/mcp", "trust": true}},
			}))
			s.save(filepath.Join(s.home, ".gemini/trustedFolders.json"), encode(object{s.project: "TRUST_FOLDER"}))
			command = []string{".bin/gemini", "--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", prompt}
			return command, []string{"GOOGLE_GEMINI_BASE_URL=" + s.url, "GEMINI_API_KEY=" + madeUpKey}
		},
		page: func(text string) call { return call{tool: "mcp_wiki_page", input: object{"text": text}} },
		write: func(path, content string) call {
			return call{tool: "write_file", input: object{"file_path": path, "content": content}}
		},
	},
}

const codexConfig = `
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
otel.metrics_exporter = "none"
features = { shell_tool = false, plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "%[1]s/v1", env_key = "MOCK_KEY" }
mcp_servers.wiki = { url = "%[1]s/mcp", required = true }
projects.%[2]q.trust_level = "trusted"
`

// A session is a project, a home and a model for one agent.
type session struct {
	*model
	driver
	t                  *testing.T
	home, project, url string
	// flags are added to the agent's command line, and env to its variables.
	flags, env []string
}

func newSession(t *testing.T, agent string) *session {
	mustBeIsolated(t)
	s := &session{model: &model{}, driver: drivers[agent], t: t, home: t.TempDir(), project: filepath.Join(t.TempDir(), "my project")}
	s.save(filepath.Join(s.project, "README.md"), "A project.")
	server := httptest.NewServer(s.model)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *session) save(path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) exec(command, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = s.project, time.Second
	cmd.Env = append([]string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "GUARDRAIL_CACHE=" + testenv.CacheDir()}, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// run has the agent follow a script, and returns all that the model has read and all that the user was shown.
func (s *session) run(prompt string, script ...call) (read, shown string) {
	folder := os.Getenv("GUARDRAIL_AGENTS")
	if folder == "" {
		s.t.Fatal("set GUARDRAIL_AGENTS to the folder that the agents are installed in; npm install @anthropic-ai/claude-code @openai/codex @google/gemini-cli")
	}
	s.script, s.read = script, nil
	command, env := s.start(s, prompt)
	command[0] = filepath.Join(folder, "node_modules", command[0])
	shown, err := s.exec(append(command, s.flags...), append(env, s.env...))
	s.t.Logf("the agent ended with %v:\n%.3000s", err, shown)
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.read, "\n"), shown
}
