package document

import (
	"bytes"
	"encoding/json"

	"github.com/guardrail/guardrail/abi"
)

// Plain returns the request that puts one text to a stage, as the value that encoding/json would write,
// and the pointer to the text in it. At the tool_call stage the text is the arguments.
func Plain(stage abi.Stage, tool, text string) (request map[string]any, pointer string) {
	request = map[string]any{"stage": stage}
	switch stage {
	case abi.Output:
		request["output"], pointer = text, "/output"
	case abi.ToolCall:
		request["tool"], pointer = map[string]string{"name": tool, "arguments": text}, "/tool/arguments"
	case abi.ToolResult:
		request["tool"], pointer = map[string]string{"name": tool, "result": text}, "/tool/result"
	default:
		type message struct {
			Role    string `json:"role"`
			Content string `json:"content"`
		}
		request["messages"], pointer = []message{{"user", text}}, "/messages/0/content"
	}
	return request, pointer
}

// Decode returns valid JSON as maps and slices, with every digit of its numbers.
func Decode(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

// Encode writes values that came from JSON, and so cannot fail, with sorted keys and no needless escapes.
func Encode(v any) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}
