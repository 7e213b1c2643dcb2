package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const (
	capturing = "[server]\ncapture = 'capture.jsonl'\n"
	address   = "kim.park@mailbox.org"
	maskPII   = "[[input]]\nguard = 'pii'\naction = 'redact'\nrestore = true\n"
)

var token = "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)

func beside(s *servertest.Server, name string) string {
	return filepath.Join(filepath.Dir(s.PolicyFile), name)
}

// captured waits for so many rows to be written or dropped, and returns the file, all of which eval must be able to read.
func captured(t *testing.T, s *servertest.Server, rows int, headers ...string) string {
	t.Helper()
	eventually(t, "the capture", func() bool {
		metrics := s.Do("GET /metrics", "", headers...).Body
		for written := range rows + 1 {
			if strings.Contains(metrics, fmt.Sprintf(`capture_rows_total{result="written"} %d`+"\n", written)) &&
				strings.Contains(metrics, fmt.Sprintf(`capture_rows_total{result="dropped"} %d`+"\n", rows-written)) {
				return true
			}
		}
		return false
	})
	file, err := os.ReadFile(beside(s, "capture.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for row := range dataset.Read("capture.jsonl", strings.NewReader(string(file)), dataset.Options{Unlabelled: true}) {
		if row.Err != nil {
			t.Errorf("line %d: %v", row.Line, row.Err)
		}
	}
	return string(file)
}

func column(lines, path string) (all []string) {
	for line := range strings.Lines(lines) {
		all = append(all, gjson.Get(line, path).String())
	}
	return all
}

// badge is a user's own guard, which can read only a tool's result.
var badge = host.WithGuard("badge", func(_ context.Context, s host.Subject) (host.Result, error) {
	var result string
	if found, err := s.Decode("/tool/result", &result); !found || err != nil {
		return host.Result{}, fmt.Errorf("no result in %s", s.Text())
	}
	i := strings.Index(s.Text(), "badge-")
	if i < 0 {
		return host.Result{}, nil
	}
	return host.Result{Block: true, Spans: []host.Span{{Start: i, End: i + len("badge-0000")}}}, nil
})

func TestACaptureHoldsNothingThatThePolicyMasksOrTakesForASecret(t *testing.T) {
	quoted := servertest.Quote
	results := `{"messages":[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[
		{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}},
		{"id":"b","type":"function","function":{"name":"read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"forbidden"},{"role":"tool","tool_call_id":"b","content":"badge-4711"}]}`
	cases := []struct {
		name, policy, route, body string
		rows                      int
		hidden, kept              string
	}{
		{"blocked before the masking guard ran", words("input", "block", "forbidden") + maskPII,
			chat, input("forbidden " + address), 1, address, "forbidden [EMAIL_"},
		{"blocked as a secret", "[[input]]\nguard = 'secrets'", chat, input("use " + token), 1, token, `"verdict":"block"`},
		{"only logged as a secret", "[[input]]\nguard = 'secrets'\naction = 'log'", check, input("use " + token), 1, token, `"masked":true`},
		{"blocked by a pattern", "[[input]]\nguard = 'regex'\nconfig = { deny = ['PIN-\\d+'], require = ['please'] }",
			check, input("it is PIN-9921"), 1, "9921", "it is [REDACTED_"},
		{"restored in the answer", maskPII, chat, input("write to " + address), 3, address, `"output":"write to [EMAIL_`},
		{"restored in a call", maskPII, chat, input(`call mail {"to":"` + address + `"}`), 3, address, `"name":"mail"`},
		{"in a blocked call, and so in its history", "[[tool_call]]\nguard = 'secrets'",
			chat, input(`call post {"body":"` + token + `"}`), 3, token, `"guard":"secrets"`},
		{"excused as known", "[[output]]\nguard = 'pii'\naction = 'redact'\nknown = ['user']", chat, input(address), 3, address, "[EMAIL_"},
		{"outside the guard's scope", maskPII, chat,
			`{"messages":[{"role":"system","content":"` + address + `"},{"role":"user","content":"hi"}],"user":"` + address + `",` +
				`"tools":[{"type":"function","function":{"name":"f","description":"mails ` + address + `"}}]}`, 3, address, "mails [EMAIL_"},
		{"in the history and the context of another stage", maskPII, check,
			`{"stage":"output","output":"ok","messages":[{"role":"user","content":"` + address + `"}],` +
				`"context":{"session_id":"` + address + `","deps":{"plan":"free","owner":"` + address + `"}}}`, 1, address, `"plan":"free"`},
		{"in the arguments beside a result", maskPII, check,
			`{"stage":"tool_result","tool":{"name":"f","arguments":{"to":"` + address + `"},"result":"sent","note":"` + address + `"}}`,
			1, address, `"result":"sent"`},
		{"behind an escape in nested JSON", maskPII, check, input(`{"to":"kim.park\u0040mailbox.org"}`), 1, "kim.park", "[EMAIL_"},
		{"a number in JSON", maskPII, check, `{"stage":"output","output":{"card":4532015112830366}}`, 1, "4532015112830366", `"card":"[`},
		{"in Chinese", words("input", "block", "禁止") + maskPII, check, input("禁止，我的手机号是13912345678"), 1, "13912345678", "禁止"},
		{"in signed thinking", maskPII, "POST /v1/messages/count_tokens",
			`{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":[` +
				`{"type":"thinking","thinking":"ask ` + address + `","signature":"c2ln"}]},{"role":"user","content":"go"}]}`, 2, address, "ask [EMAIL_"},
		{"a credential for the upstream", maskPII, "POST /v1/responses/input_tokens",
			`{"input":"hi","tools":[{"type":"mcp","server_label":"x","authorization":"open-sesame","headers":{"K":"open-sesame"}}]}`,
			2, "open-sesame", `"hi"`},
		{"in a later result than the blocked one", words("tool_result", "block", "forbidden") + "[[tool_result]]\nguard = 'badge'\naction = 'redact'",
			chat, results, 1, "4711", `"result":"forbidden"`},
		{"through LiteLLM", words("input", "block", "forbidden") + maskPII,
			lite, `{"input_type":"request","texts":["forbidden",` + quoted(address) + `]}`, 1, address, "forbidden"},
		{"in embeddings", maskPII, "POST /v1/embeddings", `{"input":["a",` + quoted(address) + `]}`, 1, address, "[EMAIL_"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := servertest.Start(t, capturing+c.policy, servertest.Parrot, badge)
			s.Do(c.route, c.body)
			if file := captured(t, s, c.rows); strings.Contains(file, c.hidden) || !strings.Contains(file, c.kept) {
				t.Errorf("want %s and no %s in: %s%s", c.kept, c.hidden, file, s.Log.String())
			}
		})
	}
}

func TestARequestThatCannotBeMaskedIsNotCaptured(t *testing.T) {
	s := servertest.Start(t, capturing+words("input", "block", "forbidden")+"[[input]]\nguard = 'chatty'\naction = 'redact'\non_error = 'pass'", nil, chatty)
	s.Do(check, input("forbidden crash"))
	s.Do(check, input("rude, and it does not say where"))
	s.Do(check, input("fine"))
	if got := column(captured(t, s, 3), "messages.0.content"); !slices.Equal(got, []string{"fine"}) {
		t.Errorf("captured %q", got)
	}
	if log := s.Log.String(); !strings.Contains(log, "the input guard chatty failed") || strings.Contains(log, "crash") {
		t.Errorf("the log says: %s", log)
	}
}

func TestACaptureHasTheStagesThatThePolicyDoesNotGuardUnderTheRequestsID(t *testing.T) {
	model := &llmtest.Model{Answer: func(string) llmtest.Turn { return llmtest.Turn{Text: "One moment.", Tool: "find", Arguments: "{}"} }}
	s := servertest.Start(t, capturing+words("input", "block", "forbidden"), model.ServeHTTP)
	s.Do("POST /v1/responses", `{"input":[{"type":"function_call","call_id":"a","name":"find","arguments":"{}"},`+
		`{"type":"function_call_output","call_id":"a","output":"none"}]}`, "X-Request-Id: turn-1").Want(t, 200)
	file := captured(t, s, 5)
	if got := column(file, "stage"); !slices.Equal(got, []string{"tool_result", "input", "trajectory", "output", "tool_call"}) {
		t.Errorf("captured %q", got)
	}
	if ids := slices.Compact(column(file, "id")); !slices.Equal(ids, []string{"turn-1"}) {
		t.Errorf("the ids are %q", ids)
	}
}

func TestACaptureIsPrivateAndKeepsTheNewestRowsWithinItsSize(t *testing.T) {
	s := servertest.Start(t, capturing+"capture_size = '64KiB'\n"+maskPII, nil)
	// That is what a crash leaves.
	if err := os.WriteFile(beside(s, "capture.jsonl"), []byte(`{"guardrail_capture":1,"id":"to`), 0o600); err != nil {
		t.Fatal(err)
	}
	for i := range 40 {
		s.Do(check, input(fmt.Sprint(strings.Repeat("word ", 1000), i)))
	}
	s.Do(check, input(strings.Repeat("too large ", 4000))).Want(t, 200)
	if file := captured(t, s, 41); !strings.Contains(file, "word 39") || strings.Contains(file, "too large") {
		t.Errorf("the file does not end in the last row that fits")
	}
	for _, name := range []string{"capture.jsonl", "capture.jsonl.1"} {
		info, err := os.Stat(beside(s, name))
		if err != nil {
			t.Fatal(err)
		}
		if info.Size() > 32<<10 || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has %d bytes and the mode %v", name, info.Size(), info.Mode())
		}
	}
}

func TestACaptureRefusesAFileThatIsNotItsOwn(t *testing.T) {
	for name, want := range map[string]string{"guardrail.toml": "something other than a capture", ".": "name a plain file", "no/such.jsonl": "such.jsonl"} {
		_, err := servertest.TryStart(t, fmt.Sprintf("[server]\ncapture = %q\n", name)+maskPII, server.Config{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
