package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const chat = "POST /v1/chat/completions"

var quote = servertest.Quote

// words is a policy entry for the keywords guard.
func words(stage, action, word string, more ...string) string {
	return fmt.Sprintf("[[%s]]\nguard = 'keywords'\naction = %q\nconfig = { words = [%q] }\n%s\n", stage, action, word, strings.Join(more, "\n"))
}

func say(text string, stream bool) string {
	return fmt.Sprintf(`{"model":"m","stream":%t,"messages":[{"role":"user","content":%s}]}`, stream, quote(text))
}

func answers(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}
}

func streams(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { servertest.Send(w, events...) }
}

// overheard is a parrot that writes down its requests.
func overheard(heard *servertest.Buffer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, heard))
		servertest.Parrot(w, r)
	}
}

var broken = host.WithGuard("broken", func(context.Context, host.Subject) (host.Result, error) {
	return host.Result{}, errors.New("out of order")
})

// bothWays runs a test unstreamed and streamed.
func bothWays(t *testing.T, test func(t *testing.T, stream bool)) {
	t.Run("whole", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}

// joined is what a client makes of a reply, by "choice.field".
type joined map[string]string

// join reads a reply, streamed or not. It notes the error, the usage, and any text that follows a finish marker.
func join(res servertest.Response) joined {
	j := joined{}
	events := []string{res.Body}
	if strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		events = strings.Split(strings.TrimSuffix(res.Body, "\n\n"), "\n\n")
	}
	for _, event := range events {
		data := strings.TrimPrefix(event, "data: ")
		if data != "[DONE]" && !gjson.Valid(data) {
			j["malformed"] = data
		}
		j.add("error", gjson.Get(data, "error.code"))
		j.add("usage", gjson.Get(data, "usage.total_tokens"))
		for _, choice := range gjson.Get(data, "choices").Array() {
			at, message := choice.Get("index").Raw+".", choice.Get("delta")
			if !message.Exists() {
				message = choice.Get("message")
			}
			if j[at+"finish"] != "" && message.Raw != "{}" {
				j["late"] = message.Raw
			}
			for _, field := range []string{"role", "content", "reasoning_content", "refusal"} {
				j.add(at+field, message.Get(field))
			}
			for _, call := range message.Get("tool_calls").Array() {
				j.add(at+"call"+call.Get("index").Raw, call.Get("function.name"))
				j.add(at+"call"+call.Get("index").Raw, call.Get("function.arguments"))
			}
			j.add(at+"finish", choice.Get("finish_reason"))
		}
	}
	return j
}

func (j joined) add(key string, value gjson.Result) {
	if value.String() != "" {
		j[key] += value.String()
	}
}

func (j joined) want(t *testing.T, pairs ...string) {
	t.Helper()
	for pairs = append(pairs, "late", "", "malformed", ""); len(pairs) > 0; pairs = pairs[2:] {
		if j[pairs[0]] != pairs[1] {
			t.Fatalf("%s is %q, want %q, in %q", pairs[0], j[pairs[0]], pairs[1], j)
		}
	}
}
