package document

import "github.com/guardrail/guardrail/abi"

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
		request["messages"], pointer = []map[string]string{{"role": "user", "content": text}}, "/messages/0/content"
	}
	return request, pointer
}
