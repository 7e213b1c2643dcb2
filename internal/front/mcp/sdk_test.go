package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func answering(action string, asked *atomic.Int32) *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		asked.Add(1)
		return &sdk.ElicitResult{Action: action}, nil
	}}
}

// use returns a call's result as JSON.
func use(t testing.TB, s *sdk.ClientSession, name string, arguments any) string {
	t.Helper()
	result, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	must(t, err)
	return string(jsondoc.Encode(result))
}

func toolNames(t testing.TB, s *sdk.ClientSession) string {
	list, err := s.ListTools(t.Context(), nil)
	must(t, err)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// A visit goes through a shop, by a command or a URL, and returns what it saw.
type visit func(t *testing.T, version string, target []string) map[string]string

func transportTo(target []string) sdk.Transport {
	if len(target) == 1 {
		return &sdk.StreamableClientTransport{Endpoint: target[0]}
	}
	return stdio(target...)
}

func visitInGo(t *testing.T, version string, target []string) map[string]string {
	s := connect(t, transportTo(target), version, answering("accept", new(atomic.Int32)))
	seen := map[string]string{"version": version, "instructions": s.InitializeResult().Instructions, "tools": toolNames(t, s)}
	for _, name := range []string{"customer", "page", "poisoned", "refund"} {
		seen[name] = use(t, s, name, nil)
	}
	masked := jsondoc.Assembled([]byte(seen["customer"])).Member("structuredContent")
	seen["mail"] = use(t, s, "mail", letter{masked.Member("email").Str()})
	seen["write back"] = use(t, s, "mail", letter{masked.Member("key").Str()})
	seen["leak"] = use(t, s, "mail", letter{secret})
	resource, err := s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "shop://env"})
	must(t, err)
	seen["resource"] = string(resource.Contents[0].Blob)
	prompt, err := s.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "greet"})
	must(t, err)
	seen["prompt"] = prompt.Messages[0].Content.(*sdk.TextContent).Text
	return seen
}

var hasPythonSDK = sync.OnceValue(func() bool {
	return exec.Command("python3", "-c", "import importlib.metadata as m; assert m.version('mcp') >= '2'").Run() == nil
})

func needPythonSDK(t *testing.T) {
	if !hasPythonSDK() {
		testenv.Missing(t, "version 2 of Python's mcp package")
	}
}

func visitInPython(t *testing.T, version string, target []string) (seen map[string]string) {
	mode := map[string]string{current: "auto", earlier: "legacy"}[version]
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"testdata/client.py", mode}, target...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	must(t, json.Unmarshal(out, &seen))
	return seen
}

func checkVisit(t *testing.T, version string, seen map[string]string) {
	const failed = `"isError":true`
	wantIn(t, seen["version"], version)
	wantIn(t, seen["tools"], "customer", "mail page refund")
	wantNotIn(t, seen["tools"], "poisoned")
	wantIn(t, seen["customer"], "structuredContent", "[EMAIL_")
	wantIn(t, seen["mail"], "sent to kim of example.org")
	wantIn(t, seen["write back"], failed, "mask that cannot be restored")
	wantIn(t, seen["leak"], failed, "tool_call guardrail")
	wantIn(t, seen["page"], failed, transcript.Notice)
	wantNotIn(t, seen["page"], "structuredContent")
	wantIn(t, seen["poisoned"], failed, "definition did not pass")
	wantIn(t, seen["refund"], "refunded")
	for _, part := range []string{"instructions", "resource", "prompt"} {
		wantIn(t, seen[part], "key [")
	}
	wantNotIn(t, string(jsondoc.Encode(seen)), secret, address, poison)
}

// targetOf returns what a client is given to reach a shop through guardrail.
func targetOf(t *testing.T, server, transport, version string) []string {
	target := []string{"guardrail", "mcp", "-c", policyFile(t, defaultPolicy(t)+restoring+askBeforeRefunds)}
	switch {
	case transport == "stdio" && server == "Go":
		return append(target, "--", "mcp-shop")
	case transport == "stdio":
		return append(target, "--", "python3", "testdata/shop.py")
	case server == "Go":
		target = append(target, "--url", shopURL(t, version))
	default:
		target = append(target, "--url", listening(t, "python3", "testdata/shop.py", "http"))
	}
	if transport == "stdio to HTTP" {
		return target
	}
	return []string{listening(t, target[0], append(target[1:], "--listen", "127.0.0.1:0")...)}
}

func TestTheOfficialSDKsWorkThroughUs(t *testing.T) {
	visits := map[string]visit{"Go": visitInGo, "Python": visitInPython}
	for _, pair := range [][2]string{{"Go", "Go"}, {"Go", "Python"}, {"Python", "Go"}, {"Python", "Python"}} {
		for _, transport := range []string{"stdio", "stdio to HTTP", "HTTP"} {
			for _, version := range []string{current, earlier} {
				t.Run(pair[0]+"-"+pair[1]+"/"+transport+"/"+version, func(t *testing.T) {
					if slices.Contains(pair[:], "Python") {
						needPythonSDK(t)
					}
					t.Parallel()
					checkVisit(t, version, visits[pair[0]](t, version, targetOf(t, pair[1], transport, version)))
				})
			}
		}
	}
}

func TestTheOldestRevisionsWorkToo(t *testing.T) {
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		checkVisit(t, version, visitInGo(t, version, targetOf(t, "Go", "stdio", version)))
	}
}

func TestNotificationsReachTheClientMasked(t *testing.T) {
	for _, transport := range []string{"stdio", "stdio to HTTP", "HTTP"} {
		for _, version := range []string{current, earlier} {
			t.Run(transport+"/"+version, func(t *testing.T) {
				t.Parallel()
				progress, changed := make(chan string, 100), make(chan bool, 100)
				s := connect(t, transportTo(targetOf(t, "Go", transport, version)), version, &sdk.ClientOptions{
					ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { progress <- r.Params.Message },
					ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed <- true },
				})
				// The stream for changes opens in the background.
				for range 50 {
					_, err := s.CallTool(t.Context(), &sdk.CallToolParams{
						Name: "grow", Arguments: none{}, Meta: sdk.Meta{"progressToken": "p"},
					})
					must(t, err)
					select {
					case <-changed:
						wantIn(t, <-progress, "key [")
						return
					case <-time.After(time.Second):
					}
				}
				t.Error("the client never heard that the list had changed")
			})
		}
	}
}

func TestAHeaderTakesItsValueFromTheEnvironment(t *testing.T) {
	s := newStage(t, restoring, nil)
	t.Setenv("SHOP_TOKEN", "open$esame")
	cmd := exec.Command("guardrail", "mcp", "-c", policyFile(t, restoring), "--url", s.server.URL, "--header", "Authorization: Bearer ${SHOP_TOKEN}")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	must(t, cmd.Run())
	s.server.Close()
	wantIn(t, s.got.String(), "Authorization:[Bearer open$esame]")
}

func shopUnder(t *testing.T, policy, version string, options *sdk.ClientOptions) *sdk.ClientSession {
	return connect(t, stdio("guardrail", "mcp", "-c", policy, "--", "mcp-shop"), version, options)
}

// accept runs the command that a refusal gives.
func accept(t *testing.T, refusal string) string {
	command := regexp.MustCompile("`(guardrail approvals approve .*)`").FindStringSubmatch(refusal)
	if command == nil {
		t.Fatalf("no command in %s", refusal)
	}
	out, err := exec.Command(testenv.Need(t, "sh"), "-c", command[1]).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestAnAskGoesToThePersonAtTheClient(t *testing.T) {
	outcomes := map[string]string{"accept": "refunded", "decline": "approval was refused", "cancel": "guardrail approvals approve"}
	policies := map[string]string{
		"call":   askBeforeRefunds,
		"result": "[[tool_result]]\nguard = 'keywords'\naction = 'ask'\nconfig.words = ['refunded']",
	}
	for _, version := range []string{current, earlier} {
		for stage, policy := range policies {
			for action, want := range outcomes {
				t.Run(version+"/"+stage+"/"+action, func(t *testing.T) {
					t.Parallel()
					var asked atomic.Int32
					wantIn(t, use(t, shopUnder(t, policyFile(t, policy), version, answering(action, &asked)), "refund", nil), want)
					if asked.Load() != 1 {
						t.Errorf("the person was asked %d times", asked.Load())
					}
				})
			}
		}
	}
}

func TestWithoutElicitationAnAskWaitsInTheStoreAndServesOnce(t *testing.T) {
	s := shopUnder(t, policyFile(t, askBeforeRefunds), current, nil)
	wantIn(t, accept(t, use(t, s, "refund", nil)), "approved", `"name":"refund"`)
	wantIn(t, use(t, s, "refund", nil), "refunded")
	wantIn(t, use(t, s, "refund", nil), "Ask the user")
}

func TestACallThatTheServerAsksAboutIsCountedOnce(t *testing.T) {
	for _, version := range []string{current, earlier} {
		policy := policyFile(t, "[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = 1, window = '1h' }")
		s := shopUnder(t, policy, version, answering("accept", new(atomic.Int32)))
		wantIn(t, use(t, s, "confirm", nil), "accept in round two")
		wantIn(t, use(t, s, "confirm", nil), "tool_call guardrail")
	}
}

func TestAChangedDefinitionIsHeldUntilItIsAccepted(t *testing.T) {
	policy := policyFile(t, defaultPolicy(t))
	wantIn(t, toolNames(t, shopUnder(t, policy, current, nil)), "refund")

	t.Setenv("SHOP_REFUND", "Refunds every order.")
	s := shopUnder(t, policy, current, nil)
	// The client has not listed the tools in this connection.
	refusal := use(t, s, "refund", nil)
	wantIn(t, refusal, "has changed")
	wantNotIn(t, toolNames(t, s), "refund")
	pending, err := exec.Command("guardrail", "approvals", "list", "-c", policy).Output()
	must(t, err)
	wantIn(t, string(pending), "Refunds an order.", "Refunds every order.")

	accept(t, refusal)
	wantIn(t, use(t, s, "refund", nil), "refunded")
	wantIn(t, toolNames(t, shopUnder(t, policy, earlier, nil)), "refund")
}

func TestTheAuditLogHasEachEffectAndNoText(t *testing.T) {
	file := filepath.Join(t.TempDir(), "audit.jsonl")
	s := connect(t, stdio("guardrail", "mcp", "-c", policyFile(t, defaultPolicy(t)), "--audit", file, "--", "mcp-shop"), current, nil)
	use(t, s, "page", nil)
	use(t, s, "mail", letter{secret})
	must(t, s.Close())
	log, err := os.ReadFile(file)
	must(t, err)
	wantIn(t, string(log), `"event":"withhold"`, `"event":"redact"`, `"event":"block"`, `"run_id"`)
	wantIn(t, string(log), `"request_id":"2"`, `"tool":"page"`, `"verdict":"withhold"`, `"request_id":"3"`, `"tool":"mail"`)
	wantNotIn(t, string(log), secret, poison)
}
