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

func TestARealLiteLLMProxyAppliesThePolicy(t *testing.T) {
	program := testenv.Need(t, "litellm")
	s, model := servertest.Start(t, litePolicy, nil), httptest.NewServer(http.HandlerFunc(servertest.Parrot))
	defer model.Close()
	config := filepath.Join(t.TempDir(), "litellm.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, `
general_settings: {master_key: sk-test-master-key}
model_list:
  - model_name: m
    litellm_params: {model: openai/m, api_base: "%s/v1", api_key: none}
guardrails:
  - guardrail_name: guardrail
    litellm_params:
      guardrail: generic_guardrail_api
      mode: [pre_call, post_call]
      default_on: true
      api_base: "%s"
      api_key: gateway-key
      streaming_transform_mode: incremental_diff
`, model.URL, s.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	var said servertest.Buffer
	cmd := exec.CommandContext(t.Context(), program, "--config", config, "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_TELEMETRY=False", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &said, &said, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })

	ask := func(text string, stream bool) servertest.Response {
		for {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1:"+port+"/v1/chat/completions",
				strings.NewReader(fmt.Sprintf(`{"model":"m","stream":%t,"messages":[{"role":"user","content":%q}]}`, stream, text)))
			req.Header = http.Header{"Authorization": {"Bearer sk-test-master-key"}, "Content-Type": {"application/json"}}
			if res, err := http.DefaultClient.Do(req); err == nil {
				body, _ := io.ReadAll(res.Body)
				_ = res.Body.Close()
				return servertest.Response{Status: res.StatusCode, Body: string(body)}
			}
			select {
			case <-exited:
				t.Fatalf("litellm ended: %s", &said)
			case <-time.After(200 * time.Millisecond):
			}
		}
	}
	ask("an acorn and a golden walnut", false).Want(t, 200, "an [KEYWORD] and a [KEYWORD]")
	ask("forbidden", false).Want(t, 400, "input guardrail: keyword in message 1")
	ask("poison", false).Want(t, 400, "output guardrail")
	ask(`call sh {"user":"root"}`, false).Want(t, 400, "need masking")
	ask(`call sh {"user":"ann"}`, false).Want(t, 200, "tool_calls")

	streamed := ask("here is a golden walnut for you and for me", true).Want(t, 200)
	var text string
	for line := range strings.Lines(streamed.Body) {
		text += gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0.delta.content").String()
	}
	if want := "here is a [KEYWORD] for you and for me"; text != want {
		t.Errorf("streamed %q, want %q: %s", text, want, streamed.Body)
	}
}
