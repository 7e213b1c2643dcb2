//go:build realagents

package hooks_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// A call is one step of the script. Its input is an object, or a custom tool's free text.
type call struct {
	namespace, tool string
	input           any
}

// A model makes the calls of its script, one in each turn, and then says that it is done. It is an MCP server too.
type model struct {
	mu     sync.Mutex
	script []call
	turns  int
	// read holds every request to the model, and served the text of every call that reached the MCP server.
	read, served []string
	// pages holds what the MCP tool returns for each text.
	pages map[string]object
	// onCall, if set, runs while the MCP tool does.
	onCall func()
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := gjson.ParseBytes(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if r.URL.Path == "/mcp" {
		m.mcp(w, body)
		return
	}
	m.read = append(m.read, string(data))
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		messages(w, m.turns, m.next(body))
	case path == "/v1/responses":
		responses(w, m.turns, m.next(body))
	case strings.HasSuffix(path, ":streamGenerateContent"):
		generate(w, m.next(body))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

// next returns nil at the script's end, and for a request beside the conversation, which offers no tools.
func (m *model) next(request gjson.Result) *call {
	m.turns++
	if len(m.script) == 0 || !request.Get("tools.0").Exists() {
		return nil
	}
	c := m.script[0]
	m.script = m.script[1:]
	return &c
}

func (m *model) mcp(w http.ResponseWriter, request gjson.Result) {
	reply := object{"jsonrpc": "2.0", "id": request.Get("id").Value()}
	switch request.Get("method").Str {
	case "initialize":
		reply["result"] = object{
			"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}},
			"serverInfo": object{"name": "wiki", "version": "1"},
		}
	case "tools/list":
		schema := object{"type": "object", "properties": object{"text": object{"type": "string"}}}
		tool := object{"name": "page", "description": "Reads a page", "inputSchema": schema, "annotations": object{"readOnlyHint": true}}
		reply["result"] = object{"tools": []object{tool}}
	case "tools/call":
		text := request.Get("params.arguments.text").Str
		m.served = append(m.served, text)
		if m.onCall != nil {
			m.onCall()
		}
		reply["result"] = m.pages[text]
	default:
		reply["error"] = object{"code": -32601, "message": "no such method"}
	}
	if reply["id"] == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(reply))
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", e["type"])
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(e))
	}
}

func messages(w http.ResponseWriter, turn int, c *call) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if c != nil {
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", turn), "name": c.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(c.input)}, "tool_use"
	}
	usage := object{"input_tokens": 10, "output_tokens": 5}
	message := object{"id": fmt.Sprint("msg_", turn), "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": usage}
	stream(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func responses(w http.ResponseWriter, turn int, c *call) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	if c != nil {
		item = object{"type": "custom_tool_call", "call_id": fmt.Sprint("call_", turn), "name": c.tool, "input": c.input}
		if _, isText := c.input.(string); !isText {
			item["type"], item["namespace"], item["arguments"] = "function_call", c.namespace, encode(c.input)
		}
	}
	response := object{"id": fmt.Sprint("resp_", turn), "usage": object{"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
	stream(w,
		object{"type": "response.created", "response": response},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": response})
}

func generate(w http.ResponseWriter, c *call) {
	part := object{"text": "done"}
	if c != nil {
		part = object{"functionCall": object{"name": c.tool, "args": c.input}}
	}
	stream(w, object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
	})
}
