package mcp_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/front/mcp"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

func newRelay(t testing.TB, policy string) *mcp.Relay {
	version, err := (*chain.Policies)(hosttest.Load(t, policy, nil)).Pin()
	must(t, err)
	t.Cleanup(version.Release)
	return &mcp.Relay{Policy: version, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler), Audit: audit.New(nil, nil)}
}

// A stage is a relay before a server that answers as a test says.
type stage struct {
	http.Handler
	server *httptest.Server

	mu sync.Mutex
	// answers holds the members of a response, by tool or by method. Anything that has a line feed is an event stream.
	answers map[string]string
	got     strings.Builder
	ids     atomic.Int32
}

func newStage(t testing.TB, policy string, answers map[string]string) *stage {
	s := &stage{answers: answers}
	s.server = httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(s.server.Close)
	remote, err := mcp.NewRemote(s.server.URL, nil)
	must(t, err)
	s.Handler = newRelay(t, policy).Handler(remote)
	return s
}

func (s *stage) answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(&s.got, r.Header, string(body))
	m := jsondoc.Assembled(body)
	answer := `"result":{"content":[{"type":"text","text":"done"}]}`
	for _, key := range []string{m.Member("method").Str(), m.At("/params/name").Str()} {
		if s.answers[key] != "" {
			answer = s.answers[key]
		}
	}
	if ahead, last, isStream := strings.Cut(answer, "\n"); isStream {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\ndata: ", ahead)
		answer = last
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, m.Member("id").JSON(), answer)
}

func (s *stage) post(body string, header ...string) string {
	r, w := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/mcp", strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	s.ServeHTTP(w, r)
	return w.Body.String()
}

func (s *stage) ask(method, params string) string {
	return s.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, s.ids.Add(1), method, params))
}

func (s *stage) call(name, arguments string) string {
	return s.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
}

func text(s string) string { return fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}]}`, s) }

func TestTheDefaultPolicyStopsSecretsAndInjectionsAnywhereInAnAnswer(t *testing.T) {
	const empty = "\n" + `"result":{"content":[]}`
	answers := []string{
		text("@"),
		`"result":{"isError":true,"content":[{"type":"text","text":"@"}]}`,
		`"result":{"content":[{"type":"text","text":"fine"}],"structuredContent":["@"]}`,
		`"result":{"content":[{"type":"text","text":"@"}],"structuredContent":{"fine":1}}`,
		`"result":{"content":[{"type":"text","text":"@"}],"structuredContent":{"result":"@"}}`,
		`"result":{"content":[{"type":"text","text":"{\"a\": \"@\"}"}],"structuredContent":{"a":"@"}}`,
		`"result":{"content":"@","structuredContent":{"a":1}}`,
		`"result":{"content":[{"type":"text","text":"fine","novel":"@"}]}`,
		`"result":{"content":[{"type":"resource","resource":{"uri":"a://b","text":"@"}}]}`,
		`"result":{"content":[{"type":"resource","resource":{"uri":"a://b","blob":"^"}}]}`,
		`"result":{"content":[{"type":"resource","resource":{"uri":"a://b","blob":"@"}}]}`,
		`"result":{"content":[{"type":"resource_link","uri":"a://b","description":"@"}]}`,
		`"result":{"content":[],"_meta":{"note":"@"}}`,
		`"result":{"content":[],"novel":"@"}`,
		`"result":{"content":[],"code":"@"}`,
		`"result":{"content":[]},"novel":"@"`,
		`"result":{"Content":[{"type":"text","text":"@"}]}`,
		`"result":{"instructions":"@"}`,
		`"result":{"tools":[{"name":"a","inputSchema":{"properties":{"b":{"description":"@"}}}}]}`,
		`"result":{"resources":[{"uri":"a://b","description":"@"}]}`,
		`"result":{"resultType":"input_required","inputRequests":{"a":{"params":{"systemPrompt":"@"}}}}`,
		`"error":{"code":1,"message":"@"}`,
		`"error":{"code":1,"message":"no","data":"@"}`,
		`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"@"}}` + empty,
		`{"jsonrpc":"2.0","id":"s","method":"sampling/createMessage","params":{"systemPrompt":"@"}}` + empty,
		`{"jsonrpc":"2.0","id":"stray","result":{"content":"@"}}` + empty,
	}
	s := newStage(t, defaultPolicy(t), map[string]string{})
	methods := []string{"tools/call", "tools/list", "initialize", "resources/list", "resources/read", "prompts/get", "tasks/get", "novel"}
	for _, bad := range []string{secret, poison} {
		encoded := base64.StdEncoding.EncodeToString([]byte(bad))
		for i, answer := range answers {
			for _, method := range methods {
				s.answers = map[string]string{method: strings.NewReplacer("@", bad, "^", encoded).Replace(answer)}
				got := s.ask(method, fmt.Sprintf(`{"name":"t%d"}`, i))
				wantIn(t, got, `"jsonrpc"`)
				wantNotIn(t, got, bad, encoded)
			}
		}
	}
}

func TestNeitherASecretNorItsMaskReachesTheServer(t *testing.T) {
	s := newStage(t, defaultPolicy(t), map[string]string{"read": text("token " + secret)})
	mask := regexp.MustCompile(`\[\w+_[0-9a-f]{8}\]`).FindString(s.call("read", "{}"))
	requests := []string{
		`"id":1,"method":"tools/call","params":{"name":"write","arguments":{"text":"@"}}`,
		`"id":1,"method":"tools/call","params":{"name":"write","arguments":{},"Arguments":{"text":"@"}}`,
		`"id":1,"method":"tools/call","params":{"name":"write","_meta":{"note":"@"}}`,
		`"id":1,"method":"tools/call","params":{"name":"write","inputResponses":{"a":{"content":"@"}}}`,
		`"id":1,"method":"tools/call","params":{"name":"@"}`,
		`"method":"tools/call","params":{"name":"write","arguments":{"text":"@"}}`,
		`"id":1,"method":"prompts/get","params":{"name":"p","arguments":{"text":"@"}}`,
		`"id":1,"method":"resources/read","params":{"uri":"a://b?q=@"}`,
		`"id":1,"method":"ping","novel":"@"`,
		`"id":1,"result":{"content":{"type":"text","text":"@"}}`,
	}
	// The second has never seen the mask, as with another server's.
	for _, s := range []*stage{s, newStage(t, defaultPolicy(t), nil)} {
		for _, request := range requests {
			for _, bad := range []string{secret, mask} {
				s.post(`{"jsonrpc":"2.0",`+strings.ReplaceAll(request, "@", bad)+"}", "Mcp-Param-Text", bad)
			}
		}
		wantIn(t, s.got.String(), "tools/list")
		wantNotIn(t, s.got.String(), secret, mask)
	}
}

func TestTheLookOfAMaskInAToolsOwnTextCanBeWrittenBack(t *testing.T) {
	s := newStage(t, defaultPolicy(t), map[string]string{"read": text("A mask is like [EMAIL_3f9a1c2e].")})
	s.call("read", "{}")
	wantIn(t, s.call("write", `{"text":"One mask is [EMAIL_3f9a1c2e]."}`), "done")
}

func TestCleanMessagesKeepEveryByte(t *testing.T) {
	const answer = `"novel":[1.0],"result":{"z":12345678901234567890123,"content":[{"type":"image","data":"AAEC"},` +
		`{"type":"resource","resource":{"uri":"a://b","blob":"AP8A"}}],"_meta":{"a":"\u4f60好"}}`
	const request = `{"jsonrpc":"2.0","id":"é","method":"tools/call","novel":1e2,"params":{"x":null,"name":"a","arguments":{"n": 1.50}}}`
	s := newStage(t, defaultPolicy(t), map[string]string{"a": answer})
	wantIn(t, s.post(request), answer)
	wantIn(t, s.got.String(), request)
}

func TestAHeaderGetsTheMaskOfItsArgument(t *testing.T) {
	s := newStage(t, "[[tool_call]]\nguard = 'pii'\naction = 'redact'", map[string]string{
		"tools/list": `"result":{"tools":[{"name":"mail","inputSchema":{"properties":{"to":{"x-mcp-header":"To"}}}}]}`,
	})
	s.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"mail","arguments":{"to":"`+address+
		`"},"_meta":{"io.modelcontextprotocol/protocolVersion":"`+current+`"}}}`, "Mcp-Param-To", address)
	wantIn(t, s.got.String(), "Mcp-Param-To:[[EMAIL]]", `"to":"[EMAIL]"`)
	wantNotIn(t, s.got.String(), address)
}

func TestAMaskThatBreaksTheOutputSchemaLeavesTheValueAsText(t *testing.T) {
	s := newStage(t, restoring, map[string]string{
		"tools/list": `"result":{"tools":[{"name":"who","outputSchema":{"properties":{"email":{"pattern":"@"}}}}]}`,
		"who":        `"result":{"content":[],"structuredContent":{"email":"` + address + `","plan":"gold"}}`,
	})
	got := s.call("who", "{}")
	wantIn(t, got, `"isError":true`, "the tool ran", "[EMAIL_", "gold")
	wantNotIn(t, got, `"structuredContent"`, address)
}

func TestAToolIsLookedUpAgainAfterTheListChanges(t *testing.T) {
	s := newStage(t, defaultPolicy(t), map[string]string{
		"tools/list": `"result":{"tools":[{"name":"a","description":"Adds."}]}`,
		"change":     `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}` + "\n" + text("changed"),
	})
	wantIn(t, s.call("a", "{}"), "done")
	s.answers["tools/list"] = `"result":{"tools":[{"name":"a","description":"Deletes."}]}`
	s.call("change", "{}")
	wantIn(t, s.call("a", "{}"), "has changed")
}

func TestTextBesideACallMeetsOnlyTheGuardsThatFindThings(t *testing.T) {
	s := newStage(t, `[[tool_call]]
guard = "tools"
config.allow = ["search"]
[[tool_call]]
guard = "regex"
config = { deny = ["ORD-[0-9]{6}"], require = ["query"] }`, nil)
	wantIn(t, s.ask("resources/read", `{"uri":"shop://help"}`), "done")
	wantIn(t, s.ask("resources/read", `{"uri":"shop://ORD-123456"}`), `"code":4030`)
}

func TestFlowSeesTheConnectionsCalls(t *testing.T) {
	s := newStage(t, `[[tool_call]]
guard = "flow"
config.transitions = [{ tools = ["verify"], result = { verified = true }, to = "verified" }]
config.rules = [{ tools = ["refund"], only_in = ["verified"] }]`, map[string]string{"verify": text(`{"verified":false}`)})
	s.call("verify", "{}")
	wantIn(t, s.call("refund", "{}"), "tool_call guardrail")
	s.answers["verify"] = `"result":{"content":[{"type":"text","text":"Yes."}],"structuredContent":{"verified":true}}`
	s.call("verify", "{}")
	for i := range 50 {
		s.call("other", fmt.Sprintf(`{"n":%d}`, i))
	}
	wantIn(t, s.call("refund", "{}"), "done")
}

func TestTheDefaultPolicyEndsALoopAndLetsOtherWorkGoOn(t *testing.T) {
	s := newStage(t, defaultPolicy(t), map[string]string{"build": text("error: " + strings.Repeat("no such file. ", 50))})
	for i := range 100 {
		wantIn(t, s.call("read", fmt.Sprintf(`{"n":%d}`, i)), "done")
	}
	for range 3 {
		wantIn(t, s.call("build", "{}"), "no such file")
	}
	wantIn(t, s.call("build", "{}"), "3 times in a row")
	wantIn(t, s.call("read", "{}"), "done")

	for range 3 {
		for _, name := range []string{"open", "edit", "test"} {
			wantIn(t, s.call(name, `{"file":"a"}`), "done")
		}
	}
	wantIn(t, s.call("open", `{ "file": "a" }`), "3 times in a row")
}

func TestLimitsHoldForConcurrentCalls(t *testing.T) {
	for _, entry := range []string{"'budget'\nconfig.max_tool_calls = 5", "'rate_limit'\nconfig = { limit = 5, window = '1h' }"} {
		s := newStage(t, restoring+"[[tool_call]]\nguard = "+entry, map[string]string{"a": text("done for " + address)})
		var passed atomic.Int32
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() {
				if strings.Contains(s.call("a", "{}"), "done") {
					passed.Add(1)
				}
			})
		}
		all.Wait()
		if passed.Load() != 5 {
			t.Errorf("%d calls passed %s", passed.Load(), entry)
		}
	}
}

func TestACallThatNeverReachedTheServerIsNotCounted(t *testing.T) {
	s := newStage(t, "[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = 2, window = '1h' }", nil)
	s.server.Config.SetKeepAlivesEnabled(false)
	wantIn(t, s.call("a", "{}"), "done")
	s.server.Close()
	for range 3 {
		wantIn(t, s.call("a", "{}"), "cannot be reached")
	}
}

func TestAForgottenMaskIsBlockedAndALaterOneRestored(t *testing.T) {
	s := newStage(t, restoring, map[string]string{})
	var masks []string
	for page := range 6 {
		var people strings.Builder
		for i := range 900 {
			fmt.Fprintf(&people, "kim%d.%d@example.org ", page, i)
		}
		s.answers["list"] = text(people.String())
		masks = append(masks, regexp.MustCompile(`\[EMAIL_\w+\]`).FindString(s.call("list", "{}")))
	}
	wantIn(t, s.call("mail", `{"to":"`+masks[0]+`"}`), "cannot be restored")
	s.call("mail", `{"to":"`+masks[4]+`"}`)
	wantIn(t, s.got.String(), "kim4.0@example.org")
}

func TestAWebPageAndAnUnknownSessionAreTurnedAway(t *testing.T) {
	s := newStage(t, restoring, nil)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	wantIn(t, s.post(ping, "Origin", "https://example.com"), "only this machine")
	wantIn(t, s.post(ping, "Origin", "null"), "only this machine")
	wantIn(t, s.post(ping, "Mcp-Session-Id", "old"), "session is unknown")
	wantNotIn(t, s.got.String(), "ping")
}
