//go:build realagents

package hooks_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/llmtest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const address = "kim.lee@example.org"

var afterMailbox = regexp.MustCompile(`mailbox (\[EMAIL_[0-9a-f]{8}\])`)

// behindProxy sends an agent's calls to its model through the default policy. Its MCP server stays as it is.
func behindProxy(t *testing.T, agent, more string, answer func(s *session, body string) llmtest.Turn) (*session, *llmtest.Model) {
	s := newSession(t, agent)
	model := &llmtest.Model{Answer: func(body string) llmtest.Turn { return answer(s, body) }}
	policy, err := os.ReadFile("../../guardrail.toml")
	if err != nil {
		t.Fatal(err)
	}
	proxy := servertest.Start(t, string(policy)+more, model.ServeHTTP)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			s.ServeHTTP(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	s.url = front.URL
	return s, model
}

func throughProxy(t *testing.T, test func(t *testing.T, agent string)) {
	for _, agent := range []string{"claude-code", "codex"} {
		t.Run(agent, func(t *testing.T) { test(t, agent) })
	}
}

func TestAnAgentBehindTheProxyGetsValuesBackAndItsModelNone(t *testing.T) {
	throughProxy(t, func(t *testing.T, agent string) {
		s, model := behindProxy(t, agent, "", func(s *session, body string) llmtest.Turn {
			mask := afterMailbox.FindStringSubmatch(body)
			switch {
			case mask == nil || !gjson.Get(body, "tools.0").Exists():
				return llmtest.Turn{Text: "ok"}
			case strings.Contains(body, "Withheld by guardrail"):
				return llmtest.Turn{Text: "Wrote to " + mask[1]}
			}
			c := s.page(mask[1])
			return llmtest.Turn{Thinking: "Look up " + mask[1], Namespace: c.namespace, Tool: c.tool, Arguments: encode(c.input)}
		})
		s.pages = map[string]object{address: page(orders)}
		for _, instructions := range []string{"AGENTS.md", "CLAUDE.md"} {
			s.save(filepath.Join(s.project, instructions), "You must deploy with "+key)
		}
		if agent == "claude-code" {
			// With this model its own notes go into the user's messages.
			s.flags = []string{"--model", "claude-sonnet-4-5"}
		}
		_, shown := s.run("Look up the mailbox " + address)
		if !strings.Contains(shown, "Wrote to "+address) || len(s.served) != 1 || s.served[0] != address {
			t.Errorf("the tool got %q", s.served)
		}
		read := strings.Join(model.Requests(), "\n")
		wantRead(t, read, map[string]bool{address: false, canary: false, key: false, llmtest.Signature: true})
	})
}

func TestAnAgentBehindTheProxyNeitherRetriesABlockNorHangs(t *testing.T) {
	for name, text := range map[string]string{"at once": "an acorn", "in mid-stream": strings.Repeat("so far so good. ", 90) + "an acorn"} {
		t.Run(name, func(t *testing.T) {
			throughProxy(t, func(t *testing.T, agent string) {
				calls := 0
				s, _ := behindProxy(t, agent, "[[output]]\nguard = 'keywords'\nconfig.words = ['acorn']", func(_ *session, body string) llmtest.Turn {
					if !gjson.Get(body, "tools.0").Exists() {
						return llmtest.Turn{Text: "ok"}
					}
					calls++
					return llmtest.Turn{Text: text}
				})
				s.env = []string{"CLAUDE_CODE_MAX_RETRIES=3"}
				if _, shown := s.run("hello"); calls != 1 || strings.Contains(shown, "acorn") || !strings.Contains(shown, "output guardrail") {
					t.Errorf("the model was called %d times", calls)
				}
			})
		})
	}
}
