package proxy_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

// canned is an upstream that answers with what the request's context holds.
type canned struct{}

type cannedKey struct{}

func (canned) RoundTrip(r *http.Request) (*http.Response, error) {
	body := r.Context().Value(cannedKey{}).(string)
	kind := "text/event-stream"
	if strings.HasPrefix(body, "{") {
		kind = "application/json"
	}
	return &http.Response{StatusCode: 200, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1}, nil
}

// FuzzFormats gives the readers of every format a request and a reply. Whatever comes out must be JSON, or events of JSON.
func FuzzFormats(f *testing.F) {
	paths := []string{"/v1/chat/completions", "/v1/responses", "/v1/messages"}
	model := &llmtest.Model{Split: func(text string) []string { return strings.SplitAfter(text, " ") }}
	model.Answer = func(string) llmtest.Turn {
		return llmtest.Turn{Thinking: "an acorn", Text: "the old oak 😀 is an acorn", Tool: "f", Arguments: `{"q": "acorn"}`}
	}
	for i, path := range paths {
		for _, stream := range []string{"false", "true"} {
			request := `{"stream":` + stream + `,"input":[` + toolTurn + `],"messages":[` + toolTurn + `],"system":"acorn"}`
			reply := httptest.NewRecorder()
			model.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, strings.NewReader(request)))
			f.Add(uint8(i), request, reply.Body.String())
		}
	}
	policy := words("input", "redact", "acorn", "restore = true", "scope = 'all'") + words("input", "withhold", "lose") +
		words("output", "redact", "acorn") + words("output", "block", "elm", "reply = 'No.'") + words("tool_call", "redact", "acorn")
	transport := hosttest.Load(f, policy, nil).Transport(canned{})
	f.Fuzz(func(t *testing.T, format uint8, request, reply string) {
		ctx := context.WithValue(t.Context(), cannedKey{}, reply)
		r, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://model"+paths[int(format)%len(paths)], strings.NewReader(request))
		res, err := transport.RoundTrip(r)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
		if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
			if !gjson.ValidBytes(body) {
				t.Fatalf("got %s", body)
			}
			return
		}
		for line := range bytes.Lines(body) {
			if data, isData := bytes.CutPrefix(line, []byte("data: ")); isData && !gjson.ValidBytes(data) && string(data) != "[DONE]\n" {
				t.Fatalf("got %s", line)
			}
		}
	})
}
