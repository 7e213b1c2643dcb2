package servertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

const (
	envelope = `"id":"chatcmpl-1","created":1700000000,"model":"m"`
	usage    = `"usage":{"prompt_tokens":3,"completion_tokens":4,"total_tokens":7}`
)

// Completion wraps choices, given as JSON.
func Completion(choices ...string) string {
	return `{` + envelope + `,"object":"chat.completion","choices":[` + strings.Join(choices, ",") + `],` + usage + `}`
}

// Chunk wraps the choices of one event.
func Chunk(choices ...string) string {
	return `{` + envelope + `,"object":"chat.completion.chunk","choices":[` + strings.Join(choices, ",") + `]}`
}

// Delta is a chunk with one delta of the first choice.
func Delta(delta string) string {
	return Chunk(`{"index":0,"delta":` + delta + `,"finish_reason":null}`)
}

// UsageChunk follows the last choice's end.
const UsageChunk = `{` + envelope + `,"object":"chat.completion.chunk","choices":[],` + usage + `}`

// Ending returns the events that end a stream of one choice.
func Ending(reason string) []string {
	return []string{Chunk(`{"index":0,"delta":{},"finish_reason":"` + reason + `"}`), UsageChunk, "[DONE]"}
}

// Send writes events at once.
func Send(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events {
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	_ = http.NewResponseController(w).Flush()
}

// Parrot is a model that answers with the last message, three characters to an event if asked to stream.
// After "call NAME ARGUMENTS" it calls that tool, and after "reverse TEXT" it says what no input guard saw.
func Parrot(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		fmt.Fprint(w, `{"object":"list","data":[{"id":"m","object":"model","created":1,"owned_by":"test"}]}`)
		return
	}
	body, _ := io.ReadAll(r.Body)
	text := gjson.GetBytes(body, "messages.@reverse.0.content").String()
	if rest, ok := strings.CutPrefix(text, "reverse "); ok {
		runes := []rune(rest)
		slices.Reverse(runes)
		text = string(runes)
	}
	opening, piece, reason := `{"role":"assistant","content":%s}`, `{"content":%s}`, "stop"
	if rest, ok := strings.CutPrefix(text, "call "); ok {
		name, arguments, _ := strings.Cut(rest, " ")
		opening = `{"role":"assistant","content":null,"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":` +
			Quote(name) + `,"arguments":%s}}]}`
		piece, text, reason = `{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}`, arguments, "tool_calls"
	}
	if !gjson.GetBytes(body, "stream").Bool() {
		fmt.Fprint(w, Completion(`{"index":0,"message":`+fmt.Sprintf(opening, Quote(text))+`,"finish_reason":"`+reason+`"}`))
		return
	}
	Send(w, Delta(fmt.Sprintf(opening, `""`)))
	for runes := range slices.Chunk([]rune(text), 3) {
		Send(w, Delta(fmt.Sprintf(piece, Quote(string(runes)))))
	}
	Send(w, Ending(reason)...)
}
