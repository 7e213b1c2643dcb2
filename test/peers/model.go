package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

// callerKey is LiteLLM's master key. It guards only a model that does not exist.
const callerKey = "sk-benchmark"

// A model takes no time, and keeps the last request that it heard.
type model struct {
	mu     sync.Mutex
	answer llmtest.Turn
	heard  string
	// stray is set once a proxy has tried to reach the network.
	stray error
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body strings.Builder
	body.Grow(int(max(r.ContentLength, 0)))
	_, _ = io.Copy(&body, r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.URL.Host != "" {
		m.stray = fmt.Errorf("a proxy tried to reach %s", r.URL.Host)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	m.heard, r.Body = body.String(), http.NoBody
	(&llmtest.Model{Answer: func(string) llmtest.Turn { return m.answer }}).ServeHTTP(w, r)
}

func (m *model) willSay(answer llmtest.Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer, m.heard = answer, ""
}

// heardOf returns the last request, which must have all the messages that were sent.
func (m *model) heardOf(sent string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if gjson.Get(m.heard, "messages.#").Int() != gjson.Get(sent, "messages.#").Int() {
		return "", errors.New("the model did not get every message")
	}
	return m.heard, m.stray
}
