// Package llmtest is a scripted model that speaks chat completions, Responses and Anthropic's Messages, whole and
// streamed, as their providers do. It shares no code with the formats that it is there to test.
package llmtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Turn is what the model does.
type Turn struct {
	Thinking, Text string
	// Tool, if set, is called with the JSON in Arguments.
	Tool, Arguments string
	// Namespace is the tool's in the Responses API.
	Namespace string
}

// Signature is what the model signs its thinking with.
const Signature = "c2lnbmVk"

// Model is an http.Handler.
type Model struct {
	// Answer gets the request's body.
	Answer func(body string) Turn
	// Split cuts a text into deltas. The default takes three characters at a time.
	Split func(text string) []string
	// Stop, if above zero, is the number of events after which a stream breaks off.
	Stop int

	mu       sync.Mutex
	requests []string
}

// Requests returns the bodies so far.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

type object = map[string]any

// A reply is one answer being written.
type reply struct {
	Turn
	model  *Model
	w      http.ResponseWriter
	number int
	events int
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	m.requests = append(m.requests, string(body))
	out := &reply{model: m, w: w, number: len(m.requests)}
	m.mu.Unlock()
	out.Turn = m.Answer(string(body))
	whole, stream := out.completion, out.streamCompletion
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		whole, stream = out.response, out.streamResponse
	case strings.HasSuffix(r.URL.Path, "/messages"):
		whole, stream = out.message, out.streamMessage
	case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		whole = func() object { return object{"id": "conv_1", "input_tokens": 3, "data": []any{}} }
	}
	if gjson.GetBytes(body, "stream").Bool() {
		w.Header().Set("Content-Type", "text/event-stream")
		stream()
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(whole())
}

func (r *reply) id(prefix string) string { return fmt.Sprint(prefix, r.number) }

func (r *reply) split(text string) (pieces []string) {
	if r.model.Split != nil {
		return r.model.Split(text)
	}
	for piece := range slices.Chunk([]rune(text), 3) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

// send writes an event, under its type if it has one.
func (r *reply) send(event any) {
	r.events++
	if r.model.Stop > 0 && r.events > r.model.Stop {
		return
	}
	data := []byte("[DONE]")
	if members, ok := event.(object); ok {
		data, _ = json.Marshal(members)
		if name, named := members["type"]; named {
			fmt.Fprintf(r.w, "event: %s\n", name)
		}
	}
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	_ = http.NewResponseController(r.w).Flush()
}

// with returns a copy of an object with members set, given as pairs.
func with(o object, pairs ...any) object {
	out := object{}
	for key, value := range o {
		out[key] = value
	}
	for pair := range slices.Chunk(pairs, 2) {
		out[pair[0].(string)] = pair[1]
	}
	return out
}
