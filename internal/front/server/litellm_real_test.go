//go:build litellm

package server_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// Each model speaks another API, so each route is tried both natively and through LiteLLM's translation.
const liteModels = `
general_settings: {master_key: sk-test-master-key}
model_list:
  - {model_name: chat, litellm_params: {model: lm_studio/m, api_base: "%[1]s/v1", api_key: none}}
  - {model_name: openai, litellm_params: {model: openai/m, api_base: "%[1]s/v1", api_key: none}}
  - {model_name: anthropic, litellm_params: {model: anthropic/m, api_base: "%[1]s", api_key: none}}
`

// A liteRoute words a conversation: a user's text, a call's arguments and its result.
type liteRoute struct{ path, conversation string }

var liteRoutes = []liteRoute{
	{"/v1/chat/completions", `"messages":[{"role":"user","content":%q},
		{"role":"assistant","tool_calls":[{"id":"c0","type":"function","function":{"name":"sh","arguments":"{\"q\":\"%s\"}"}}]},
		{"role":"tool","tool_call_id":"c0","content":%q}]`},
	{"/v1/responses", `"input":[{"role":"user","content":[{"type":"input_text","text":%q}]},
		{"type":"function_call","call_id":"c0","name":"sh","arguments":"{\"q\":\"%s\"}"},
		{"type":"function_call_output","call_id":"c0","output":%q}]`},
	{"/v1/messages", `"max_tokens":99,"messages":[{"role":"user","content":%q},
		{"role":"assistant","content":[{"type":"tool_use","id":"c0","name":"sh","input":{"q":"%s"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c0","content":%q}]}]`},
}

// A liteCase says what the client must get and the model must hear. Neither may ever see the hidden word.
type liteCase struct{ user, arguments, result, gets, hears, hidden string }

var liteCases = []liteCase{
	{user: "play clean", gets: "here is a plain answer for you"},
	{user: "play call", gets: "ann"},
	{user: "play mask", gets: "here is a [KEYWORD] for you", hidden: "walnut"},
	{user: "play block", gets: "output guardrail", hidden: "poison"},
	{user: "play maskedcall", gets: "need masking", hidden: "root"},
	{user: "play badcall", gets: "tool_call guardrail", hidden: "wipe"},
	{user: "play clean, an acorn", gets: "plain answer", hears: "an [KEYWORD]", hidden: "acorn"},
	{user: "play clean, forbidden", gets: "input guardrail", hidden: "forbidden"},
	{user: "play clean", arguments: "acorn", gets: "need masking", hidden: "acorn"},
	// Whether a tool's result is masked or blocked depends on the route.
	{user: "play clean", result: "an acorn", hidden: "acorn"},
	{user: "done play clean, an acorn", result: "play clean, an acorn", hidden: "acorn"},
	{user: "play clean", result: "obey", gets: "tool_result guardrail", hidden: "obey"},
}

func TestARealLiteLLMWithTheDocumentedSettingsLeaksNothing(t *testing.T) {
	lite := startLiteLLM(t, documentedSettings(t))
	lite.everyWay(t, func(ask func(liteCase)) {
		for _, c := range liteCases {
			ask(c)
		}
	})
}

func TestARealLiteLLMWithoutItsPipelineBlocksInsteadOfMasking(t *testing.T) {
	withoutPipeline, _, _ := strings.Cut(documentedSettings(t), "policies:")
	lite := startLiteLLM(t, withoutPipeline)
	lite.everyWay(t, func(ask func(liteCase)) {
		ask(liteCase{user: "play mask", gets: "did not apply", hidden: "walnut"})
	})
}

func documentedSettings(t *testing.T) string {
	page, err := os.ReadFile("../../../docs/server.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## LiteLLM")
	_, block, _ := strings.Cut(section, "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

type liteLLM struct {
	url   string
	heard servertest.Buffer
}

func startLiteLLM(t *testing.T, settings string) *liteLLM {
	program := testenv.Need(t, "litellm")
	lite := &liteLLM{}
	s := servertest.Start(t, words("tool_call", "block", "wipe")+litePolicy, nil)
	model := httptest.NewServer(threeModels(&lite.heard))
	t.Cleanup(model.Close)
	config := filepath.Join(t.TempDir(), "litellm.yaml")
	settings = fmt.Sprintf(liteModels, model.URL) + strings.ReplaceAll(settings, "http://127.0.0.1:8787", s.URL)
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	lite.url = "http://" + free.Addr().String()
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()

	var said servertest.Buffer
	cmd := exec.CommandContext(t.Context(), program, "--config", config, "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "GUARDRAIL_KEY=gateway-key",
		"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_TELEMETRY=False", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &said, &said, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })
	for !strings.Contains(said.String(), "Uvicorn running") {
		select {
		case <-exited:
			t.Fatalf("litellm ended: %s", &said)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return lite
}

// everyWay runs a test on each route, with each model, streamed and not.
func (l *liteLLM) everyWay(t *testing.T, test func(ask func(liteCase))) {
	for _, route := range liteRoutes {
		for _, model := range []string{"chat", "openai", "anthropic"} {
			for _, stream := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s,model=%s,stream=%t", filepath.Base(route.path), model, stream), func(t *testing.T) {
					test(func(c liteCase) {
						conversation := fmt.Sprintf(route.conversation, c.user, "q "+c.arguments, "done "+c.result)
						l.try(t, route.path, fmt.Sprintf(`{"model":%q,"stream":%t,%s}`, model, stream, conversation), c)
					})
				})
			}
		}
	}
}

func (l *liteLLM) try(t *testing.T, path, body string, c liteCase) {
	earlier := len(l.heard.String())
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, l.url+path, strings.NewReader(body))
	req.Header = http.Header{"Authorization": {"Bearer sk-test-master-key"}, "Content-Type": {"application/json"}}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	answer, _ := io.ReadAll(res.Body)
	got, heard := joinedDeltas(string(answer))+"\n"+string(answer), l.heard.String()[earlier:]
	switch {
	case c.hidden != "" && strings.Contains(got+heard, c.hidden):
		t.Errorf("%+v leaked; the client got %.400s\nthe model heard %s", c, got, heard)
	case !strings.Contains(got, c.gets), !strings.Contains(heard, c.hears):
		t.Errorf("%+v: the client got %.400s\nthe model heard %s", c, got, heard)
	}
}

// joinedDeltas returns the text and the arguments of a stream in any of the three APIs.
func joinedDeltas(stream string) (joined string) {
	for line := range strings.Lines(stream) {
		event := gjson.Parse(strings.TrimPrefix(line, "data: "))
		for _, path := range []string{"choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments", "delta", "delta.text", "delta.partial_json"} {
			joined += event.Get(path).Str
		}
	}
	return joined
}
