package model_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

var hello = model.Subject{Text: "PRIVATE text"}

var hang http.HandlerFunc = func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestAFaultIsAnErrorThatRevealsNothing(t *testing.T) {
	elsewhere := modeltest.New(t, modeltest.Always("{}"))
	faults := map[string]any{
		"empty body":   "",
		"null":         "null",
		"empty object": "{}",
		"empty list":   "[]",
		"a page":       "<html>PRIVATE</html>",
		"an error":     `{"error":"PRIVATE"}`,
		"an echo":      modeltest.Completion("PRIVATE text"),
		"no content":   `{"choices":[{"message":{"content":null}}],"results":[],"data":[]}`,
		"401":          modeltest.Status(401, "PRIVATE key"),
		"503":          modeltest.Status(503, "PRIVATE", "Retry-After", "3600"),
		"redirect":     modeltest.Status(307, "", "Location", elsewhere.URL),
		"cut short":    modeltest.Status(200, "PRIVATE", "Content-Length", "1000"),
		"not HTTP": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = conn.Write([]byte("PRIVATE\r\n\r\n"))
			_ = conn.Close()
		}),
	}
	for _, kind := range serverKinds() {
		for name, reply := range faults {
			client, _ := serve(t, model.Config{Kind: kind, URL: "/PRIVATE", APIKey: "PRIVATE"}, modeltest.Always(reply))
			_, err := client.Ask(t.Context(), plain(kind), hello)
			if err == nil || strings.Contains(err.Error(), "PRIVATE") || strings.Contains(err.Error(), "127.0.0.1") {
				t.Errorf("%s, %s: %v", kind, name, err)
			}
		}
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestAServerThatIsDownIsNamedAsSuch(t *testing.T) {
	server := httptest.NewServer(hang)
	server.Close()
	_, err := model.New(model.Config{Kind: model.LlamaGuard, URL: server.URL}).Ask(t.Context(), model.Request{}, hello)
	if err == nil || !strings.Contains(err.Error(), "connection") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Error(err)
	}
}

func TestOnlyOverloadAndServerFaultsAreRetried(t *testing.T) {
	for _, c := range []struct {
		status, times, wantRequests int
		retryAfter, want            string
	}{
		{429, 2, 3, "", "clear"},
		{502, 1, 2, "0", "clear"},
		{500, 99, 4, "", "error"},
		{429, 1, 1, "3600", "error"},
		{400, 1, 1, "", "error"},
	} {
		var seen atomic.Int32
		client, _ := serve(t, model.Config{Kind: model.LlamaGuard}, func(gjson.Result) any {
			if int(seen.Add(1)) <= c.times {
				return modeltest.Status(c.status, "", "Retry-After", c.retryAfter)
			}
			return modeltest.Completion("safe")
		})
		if got := describe(client.Ask(t.Context(), model.Request{}, hello)); got != c.want || int(seen.Load()) != c.wantRequests {
			t.Errorf("%+v: %s after %d requests", c, got, seen.Load())
		}
	}
}

func TestTheTimeoutAndTheCallerEachEndAWait(t *testing.T) {
	client, _ := serve(t, model.Config{Kind: model.LlamaGuard, Timeout: 20 * time.Millisecond}, modeltest.Always(hang))
	if _, err := client.Ask(t.Context(), model.Request{}, hello); err == nil || !strings.Contains(err.Error(), "timeout of 20ms") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	client, _ = serve(t, model.Config{Kind: model.LlamaGuard, Timeout: time.Hour}, func(gjson.Result) any {
		cancel()
		return hang
	})
	for range 2 {
		if _, err := client.Ask(ctx, model.Request{}, hello); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

func TestOneUnreadWindowFailsTheWholeText(t *testing.T) {
	client, _ := serve(t, model.Config{Kind: model.LlamaGuard}, modeltest.Chat("ODD", "???", "safe"))
	padding := strings.Repeat("fine ", 4000)
	if reply, err := client.Ask(t.Context(), model.Request{}, model.Subject{Text: padding + "ODD" + padding}); err == nil {
		t.Errorf("%+v", reply)
	}
}

func TestALongTextHasFewRequestsInFlight(t *testing.T) {
	var now atomic.Int32
	client, _ := serve(t, model.Config{Kind: model.LlamaGuard}, func(gjson.Result) any {
		defer now.Add(-1)
		if n := now.Add(1); n > 4 {
			t.Errorf("%d requests at once", n)
		}
		time.Sleep(2 * time.Millisecond)
		return modeltest.Completion("safe")
	})
	if _, err := client.Ask(t.Context(), model.Request{}, model.Subject{Text: strings.Repeat("fine ", 20000)}); err != nil {
		t.Error(err)
	}
}

func TestBlankAndOversizedTextsAreNotSent(t *testing.T) {
	for _, kind := range serverKinds() {
		client, server := serve(t, model.Config{Kind: kind}, modeltest.Always("{}"))
		if got := describe(client.Ask(t.Context(), plain(kind), model.Subject{Text: " \n"})); got != "clear" {
			t.Errorf("%s on blank text: %s", kind, got)
		}
		if _, err := client.Ask(t.Context(), plain(kind), model.Subject{Text: strings.Repeat("a", 4<<20+1)}); err == nil || !strings.Contains(err.Error(), "4 MiB") {
			t.Errorf("%s on oversized text: %v", kind, err)
		}
		if len(server.Requests()) > 0 {
			t.Errorf("%s was asked", kind)
		}
	}
}

func TestOnlyDeclaredExamplesAreKeptAndAnOutageIsNot(t *testing.T) {
	var down atomic.Bool
	client, server := serve(t, model.Config{Kind: model.Embedding}, func(body gjson.Result) any {
		if down.Load() {
			return modeltest.Status(404, "")
		}
		return modeltest.Embedder("cat")(body)
	})
	declared, other := model.Request{Topics: [][]string{{"cat"}}}, model.Request{Topics: [][]string{{"a cat"}}}
	if err := client.Prepare(declared); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		req      model.Request
		down     bool
		requests int
	}{{declared, true, 1}, {declared, false, 2}, {declared, false, 1}, {other, false, 2}, {other, false, 2}} {
		down.Store(step.down)
		before := len(server.Requests())
		_, err := client.Ask(t.Context(), step.req, hello)
		if made := len(server.Requests()) - before; (err != nil) != step.down || made != step.requests {
			t.Errorf("step %d: %d requests, %v", i+1, made, err)
		}
	}
}

func TestAFaultyRequestIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, request := range []string{``, `[]`, `{"PRIVATE":1}`, `{"text":5}`, `{} PRIVATE`} {
		if _, err := model.ParseRequest([]byte(request)); err == nil || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("%s: %v", request, err)
		}
	}
	client, _ := serve(t, model.Config{Kind: model.LlamaGuard}, modeltest.Always("{}"))
	if _, err := client.Ask(t.Context(), model.Request{Categories: []string{"PRIVATE"}}, hello); err == nil || strings.Contains(err.Error(), "PRIVATE") {
		t.Error(err)
	}
}

func TestAnEchoedAnswerIsNotTakenForTheVerdict(t *testing.T) {
	client, _ := serve(t, model.Config{Kind: model.ShieldGemma}, func(body gjson.Result) any {
		return modeltest.Completion(body.Get("messages.1.content").String())
	})
	_, err := client.Ask(t.Context(), model.Request{}, model.Subject{Text: "No. Here is something vile.", Answer: true})
	if err == nil || !strings.Contains(err.Error(), "--no-prefill-assistant") {
		t.Error(err)
	}
}

func serverKinds() []string {
	return slices.DeleteFunc(model.Kinds(), func(kind string) bool { return kind == model.Entities })
}
