package e2e_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const canary = "canary-7351"

// A failure is a guard entry, or a checked value, that cannot be judged.
type failure struct {
	// entry and settings go into the policy, and wat is the body of the module g.wasm.
	entry, settings, wat string
	// value is the JSON that is checked. It holds the canary.
	value string
}

func failures(t *testing.T) map[string]failure {
	model := func(handler http.HandlerFunc) failure {
		s := httptest.NewServer(handler)
		t.Cleanup(s.Close)
		return failure{
			entry:    "guard = 'classify'\nconfig.tiers = [{ model = 'm' }]",
			settings: fmt.Sprintf("[models.m]\nkind = 'classifier'\nurl = %q\nlabel = 'bad'\ntimeout = '200ms'", s.URL),
		}
	}
	check := func(body string) failure {
		return failure{entry: "guard = 'g.wasm'\ntimeout = '100ms'\nmemory = '1MiB'", wat: `
			(import "guardrail_v1" "read" (func $read (param i32 i32 i32 i32) (result i32)))
			(import "guardrail_v1" "fail" (func $fail (param i32 i32)))
			(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
			(memory (export "memory") 1) (data (i32.const 0) "/text")
			(func $check (export "check") (result i32) ` + body + ` (i32.const 0))`}
	}
	const sound = "guard = 'length'\nconfig.max_chars = 100_000_000"
	deadStore := fmt.Sprintf("[store]\nurl = %q", "unix://"+filepath.Join(os.TempDir(), "guardrail-no-such-socket"))
	return map[string]failure{
		"a trap":               check("unreachable"),
		"an endless loop":      check("(loop $l (br $l))"),
		"endless recursion":    check("(drop (call $check))"),
		"too much memory":      check("(drop (memory.grow (i32.const 100)))"),
		"an exit":              check("(call $exit (i32.const 0))"),
		"a short buffer":       check("(drop (call $read (i32.const 0) (i32.const 5) (i32.const 8) (i32.const 1)))"),
		"a guard giving up":    check("(call $fail (i32.const 0) (i32.const 0))"),
		"a silent plug-in":     {entry: "guard = 'g.wasm'\nengine = 'extism'", wat: `(func (export "check") (result i32) (i32.const 0))`},
		"a store that is down": {entry: "guard = 'rate_limit'\nconfig = { limit = 9, window = '1h' }", settings: deadStore},
		"a model's outage":     model(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }),
		"a model's nonsense":   model(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }),
		"a model that hangs": model(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}),
		"a broken policy":  {entry: "guard = 'lenght'"},
		"a missing module": {entry: "guard = 'absent.wasm'"},
		"a wrong digest":   {entry: "guard = 'g.wasm'\nsha256 = '00'", wat: check("").wat},
		"malformed JSON":   {entry: sound, value: `["` + canary + `",]`},
		"a duplicate key":  {entry: sound, value: `{"a":"` + canary + `","a":1}`},
		"invalid UTF-8":    {entry: sound, value: `"` + canary + "\xff\""},
		"deep nesting":     {entry: sound, value: strings.Repeat("[", 200) + `"` + canary + `"` + strings.Repeat("]", 200)},
		"a huge request":   {entry: sound, value: `"` + canary + strings.Repeat("x", abi.MaxRequestBytes) + `"`},
	}
}

// An entry puts value through one way into the product. It reports whether that let it through, and what it said.
type entry struct {
	stage abi.Stage
	try   func(t *testing.T, policy, value string) (through bool, said string)
}

func inputRequest(value string) string {
	return `{"stage":"input","messages":[{"role":"user","content":` + value + `}]}`
}

func command(stdin string, args ...string) (status int, said string) {
	cmd := exec.Command("guardrail", args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}

// post sends a request to a new server. One that does not start lets nothing through.
func post(t *testing.T, policy, upstream, path, body string) (status int, said string) {
	var audit strings.Builder
	s, err := server.New(server.Config{Upstream: upstream, Audit: &audit}, func(opts ...host.Option) (*host.Host, error) {
		return host.Load(t.Context(), policy, append(opts, host.WithCacheDir(testenv.CacheDir()))...)
	})
	if err != nil {
		return 0, err.Error()
	}
	req, reply := httptest.NewRequest(http.MethodPost, "http://127.0.0.1"+path, strings.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("Content-Type", "application/json")
	s.ServeHTTP(reply, req)
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	return reply.Code, reply.Body.String() + audit.String()
}

func proxied(t *testing.T, policy, request, contentType, reply string) (upstreamCalled bool, said string) {
	var called atomic.Bool
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		called.Store(true)
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, reply)
	}))
	defer upstream.Close()
	_, said = post(t, policy, upstream.URL+"/v1", "/v1/chat/completions", request)
	return called.Load(), said
}

const hello = `"model":"m","messages":[{"role":"user","content":"hello"}]`

var entries = map[string]entry{
	"library": {abi.Input, func(t *testing.T, policy, value string) (bool, string) {
		h, err := host.Load(t.Context(), policy, host.WithCacheDir(testenv.CacheDir()))
		if err == nil {
			defer h.Close()
			err = h.CheckJSON(t.Context(), []byte(inputRequest(value))).Err()
		}
		return err == nil || errors.As(err, new(*host.Tripped)), fmt.Sprint(err)
	}},
	"command": {abi.Input, func(_ *testing.T, policy, value string) (bool, string) {
		status, said := command(inputRequest(value), "check", "-c", policy, "--requests", "-")
		return status != 2, said
	}},
	"hook": {abi.ToolCall, func(_ *testing.T, policy, value string) (bool, string) {
		status, said := command(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":`+value+`}}`, "hook", "claude-code", "-c", policy)
		return status != 2, said
	}},
	"check API": {abi.Input, func(t *testing.T, policy, value string) (bool, string) {
		_, said := post(t, policy, "", "/v1/check", inputRequest(value))
		return strings.Contains(said, `"verdict":"pass"`), said
	}},
	"LiteLLM API": {abi.Input, func(t *testing.T, policy, value string) (bool, string) {
		_, said := post(t, policy, "", "/beta/litellm_basic_guardrail_api", `{"input_type":"request","request_data":{},"texts":[`+value+`]}`)
		return strings.Contains(said, `"NONE"`), said
	}},
	"proxy, inbound": {abi.Input, func(t *testing.T, policy, value string) (bool, string) {
		return proxied(t, policy, `{"model":"m","messages":[{"role":"user","content":`+value+`}]}`, "application/json", `{"choices":[]}`)
	}},
	"proxy, outbound": {abi.Output, func(t *testing.T, policy, value string) (bool, string) {
		_, said := proxied(t, policy, "{"+hello+"}", "application/json", `{"choices":[{"index":0,"message":{"role":"assistant","content":`+value+`}}]}`)
		return strings.Contains(said, canary), said
	}},
	"proxy, streamed": {abi.Output, func(t *testing.T, policy, value string) (bool, string) {
		_, said := proxied(t, policy, `{"stream":true,`+hello+"}", "text/event-stream",
			`data: {"choices":[{"index":0,"delta":{"content":`+value+`},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		return strings.Contains(said, canary), said
	}},
}

func (f failure) through(t *testing.T, e entry) (bool, string) {
	dir := t.TempDir()
	files := map[string][]byte{"guardrail.toml": fmt.Appendf(nil, "%s\n[[%s]]\n%s", f.settings, e.stage, f.entry)}
	if f.wat != "" {
		files["g.wasm"] = testenv.Wat(t, "(module "+f.wat+")")
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return e.try(t, filepath.Join(dir, "guardrail.toml"), cmp.Or(f.value, `"`+canary+`"`))
}

func TestNoFailureLetsARequestThroughAnyEntryPoint(t *testing.T) {
	all := failures(t)
	maps.Copy(all, sandboxFailures())
	for way, e := range entries {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			if through, said := (failure{entry: "guard = 'length'\nconfig.max_chars = 99"}).through(t, e); !through {
				t.Fatalf("a sound request did not get through, so this entry point shows nothing: %s", said)
			}
			for kind, f := range all {
				t.Run(kind, func(t *testing.T) {
					if through, said := f.through(t, e); through || strings.Contains(said, canary) {
						t.Errorf("through: %v; it said: %.300s", through, said)
					}
				})
			}
		})
	}
}
