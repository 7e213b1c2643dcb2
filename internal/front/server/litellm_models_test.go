//go:build litellm

package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

// A script is what a model says to a request that holds "play NAME". It has text, or the arguments of a call.
type script struct{ text, arguments string }

var scripts = map[string]script{
	"clean":      {text: "here is a plain answer for you"},
	"mask":       {text: "here is a golden walnut for you"},
	"block":      {text: "here is some poison for you"},
	"call":       {arguments: `{"user":"ann"}`},
	"maskedcall": {arguments: `{"user":"root"}`},
	"badcall":    {arguments: `{"user":"wipe"}`},
}

var played = regexp.MustCompile(`play (\w+)`)

// threeModels serves the three APIs, and notes each request in heard.
func threeModels(heard io.Writer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(io.TeeReader(r.Body, heard))
		s, stream := scripts[string(played.FindSubmatch(body)[1])], gjson.GetBytes(body, "stream").Bool()
		var whole string
		var events []string
		switch r.URL.Path {
		case "/v1/responses":
			whole, events = s.response()
		case "/v1/messages":
			whole, events = s.message()
		default:
			r.Body = io.NopCloser(bytes.NewReader(s.forParrot(stream)))
			servertest.Parrot(w, r)
			return
		}
		if !stream {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, whole)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(event, "type"), event)
		}
	}
}

func (s script) forParrot(stream bool) []byte {
	text := s.text
	if s.arguments != "" {
		text = "call sh " + s.arguments
	}
	return fmt.Appendf(nil, `{"stream":%t,"messages":[{"content":%q}]}`, stream, text)
}

// deltas puts each three characters into an event.
func (s script) deltas(event string) (events []string) {
	for piece := range slices.Chunk([]byte(s.text+s.arguments), 3) {
		events = append(events, fmt.Sprintf(event, piece))
	}
	return events
}

func (s script) response() (whole string, events []string) {
	const place = `"item_id":"i1","output_index":0,"content_index":0`
	item := `{"type":"message","id":"i1","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":%q}]}`
	kind, field := "output_text", "text"
	if s.arguments != "" {
		item = `{"type":"function_call","id":"i1","call_id":"c1","name":"sh","status":"completed","arguments":%q}`
		kind, field = "function_call_arguments", "arguments"
	}
	const envelope = `{"id":"resp_1","object":"response","created_at":1700000000,"model":"m","status":%q,"output":[%s],` +
		`"usage":{"input_tokens":3,"output_tokens":4,"total_tokens":7}}`
	done := fmt.Sprintf(item, s.text+s.arguments)
	whole = fmt.Sprintf(envelope, "completed", done)
	return whole, slices.Concat(
		[]string{
			`{"type":"response.created","response":` + fmt.Sprintf(envelope, "in_progress", "") + `}`,
			`{"type":"response.output_item.added","output_index":0,"item":` + fmt.Sprintf(item, "") + `}`,
		},
		s.deltas(`{"type":"response.`+kind+`.delta",`+place+`,"delta":%q}`),
		[]string{
			fmt.Sprintf(`{"type":"response.%s.done",%s,%q:%q}`, kind, place, field, s.text+s.arguments),
			`{"type":"response.output_item.done","output_index":0,"item":` + done + `}`,
			`{"type":"response.completed","response":` + whole + `}`,
		})
}

func (s script) message() (whole string, events []string) {
	block, empty := fmt.Sprintf(`{"type":"text","text":%q}`, s.text), `{"type":"text","text":""}`
	delta, reason := `{"type":"text_delta","text":%q}`, `"end_turn"`
	if s.arguments != "" {
		block = `{"type":"tool_use","id":"c1","name":"sh","input":` + s.arguments + `}`
		empty = strings.Replace(block, s.arguments, "{}", 1)
		delta, reason = `{"type":"input_json_delta","partial_json":%q}`, `"tool_use"`
	}
	const envelope = `{"id":"msg_1","type":"message","role":"assistant","model":"m","content":[%s],"stop_reason":%s,` +
		`"usage":{"input_tokens":3,"output_tokens":4}}`
	return fmt.Sprintf(envelope, block, reason), slices.Concat(
		[]string{
			`{"type":"message_start","message":` + fmt.Sprintf(envelope, "", "null") + `}`,
			`{"type":"content_block_start","index":0,"content_block":` + empty + `}`,
		},
		s.deltas(`{"type":"content_block_delta","index":0,"delta":`+delta+`}`),
		[]string{
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":` + reason + `},"usage":{"output_tokens":4}}`,
			`{"type":"message_stop"}`,
		})
}
