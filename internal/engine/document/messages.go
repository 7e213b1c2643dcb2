package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// The types of part, which are also the types of entry.
const (
	typeInput      = "input"
	typeAssistant  = "assistant_text"
	typeReasoning  = "reasoning"
	typeToolCall   = "tool_call"
	typeToolResult = "tool_result"
)

// A part is one thing said or done in a message.
type part struct {
	kind    string
	message int
	// values hold the part's text: strings, or JSON to be read whole.
	values []Value
	tool   *toolPart
}

type toolPart struct {
	id, name string
	// result is a tool result's content as it was sent.
	result  Value
	isError bool
}

// messageReader flattens messages in OpenAI's chat and Anthropic's block formats into parts.
type messageReader struct {
	parts   []part
	message int
	err     error
}

func (r *Request) readMessages() error {
	if !r.messages.isSet() {
		return nil
	}
	if r.messages.Kind() != abi.Array {
		return errors.New(`"messages" must be a list`)
	}
	var m messageReader
	for message := range r.messages.items() {
		r.roles = append(r.roles, m.read(message))
		m.message++
		if m.err != nil {
			return fmt.Errorf("message %d %w", m.message, m.err)
		}
	}
	r.parts = m.parts
	return nil
}

// field finds a member in any letter case, as a model server written in Go would.
func (m *messageReader) field(object Value, name string) (found Value) {
	for key, value := range object.members() {
		if k := key.Bytes(); len(k) >= len(name) && bytes.EqualFold(k, []byte(name)) {
			if found.Kind() != abi.Absent {
				m.err = fmt.Errorf("has %q twice, in different letter cases", name)
			}
			found = value
		}
	}
	return found
}

var reasoningKeys = []string{"reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks"}

func (m *messageReader) read(message Value) (role string) {
	if message.Kind() != abi.Object {
		m.err = errors.New("must be an object")
		return ""
	}
	role = strings.ToLower(m.field(message, "role").str())
	content := m.field(message, "content")
	if content.Kind() == abi.Absent && role != "assistant" {
		if role != "" || !m.field(message, "type").isSet() {
			m.err = errors.New(`needs "content"`)
		} else {
			m.block(message, typeInput)
		}
		return role
	}

	if role == "tool" || role == "function" {
		m.toolResult(message, "tool_call_id", content)
		content = Value{}
	}
	if message.tree.nodes[message.index].next-message.index == 5 && role != "" && content.isSet() {
		// Only a role and plain content, as in most messages.
		m.content(content, textType(role))
		return role
	}
	for _, key := range reasoningKeys {
		m.content(m.field(message, key), typeReasoning)
	}
	m.content(content, textType(role))
	m.content(m.field(message, "refusal"), textType(role))
	m.content(m.field(m.field(message, "audio"), "transcript"), textType(role))
	m.toolCalls(message)
	return role
}

func textType(role string) string {
	if role == "assistant" {
		return typeAssistant
	}
	return typeInput
}

func (m *messageReader) toolCalls(message Value) {
	calls := m.field(message, "tool_calls")
	if calls.isSet() && calls.Kind() != abi.Array {
		m.err = errors.New(`has "tool_calls" that is not a list`)
	}
	for call := range calls.items() {
		m.toolCall(call)
	}
	if call := m.field(message, "function_call"); call.isSet() {
		m.toolCall(call)
	}
}

func (m *messageReader) toolCall(call Value) {
	tool := &toolPart{id: m.firstOf(call, "call_id", "id").str()}
	var values []Value
	for _, holder := range []Value{m.field(call, "function"), m.field(call, "custom"), call} {
		if tool.name == "" {
			tool.name = m.field(holder, "name").str()
		}
		for _, key := range []string{"arguments", "input", "args"} {
			if v := m.field(holder, key); v.isSet() {
				values = append(values, v)
			}
		}
	}
	if call.Kind() != abi.Object {
		m.err = errors.New("has a tool call that is not an object")
	}
	m.parts = append(m.parts, part{kind: typeToolCall, message: m.message, values: values, tool: tool})
}

func (m *messageReader) toolResult(holder Value, idKey string, content Value) {
	outer := len(m.parts)
	m.content(content, typeToolResult)
	var values []Value
	for _, p := range m.parts[outer:] {
		values = append(values, p.values...)
	}
	m.parts = append(m.parts[:outer], part{kind: typeToolResult, message: m.message, values: values, tool: &toolPart{
		id:      m.field(holder, idKey).str(),
		name:    m.field(holder, "name").str(),
		result:  content,
		isError: string(m.field(holder, "is_error").JSON()) == "true",
	}})
}

func (m *messageReader) firstOf(object Value, names ...string) Value {
	for _, name := range names {
		if v := m.field(object, name); v.isSet() {
			return v
		}
	}
	return Value{}
}

func (m *messageReader) add(kind string, v Value) {
	if v.isSet() {
		m.parts = append(m.parts, part{kind: kind, message: m.message, values: []Value{v}})
	}
}

func (m *messageReader) content(v Value, kind string) {
	if v.Kind() != abi.Array {
		m.block(v, kind)
		return
	}
	for item := range v.items() {
		m.block(item, kind)
	}
}

// block reads one part of a content list. What it does not recognise, it reads whole.
func (m *messageReader) block(v Value, kind string) {
	if v.Kind() != abi.Object {
		m.add(kind, v)
		return
	}
	blockType := strings.ToLower(m.field(v, "type").str())
	outer := len(m.parts)
	switch blockType {
	case "text", "input_text", "output_text", "summary_text", "refusal":
		m.add(kind, m.field(v, "refusal"))
	case "thinking", "reasoning", "reasoning.text", "reasoning.summary":
		kind = typeReasoning
		m.content(m.field(v, "thinking"), kind)
		m.content(m.field(v, "summary"), kind)
	case "redacted_thinking", "reasoning.encrypted":
		m.add(kind, m.field(v, "text"))
		return
	case "tool_use", "server_tool_use", "mcp_tool_use", "function_call":
		m.toolCall(v)
	case "tool_result", "mcp_tool_result":
		m.toolResult(v, "tool_use_id", m.field(v, "content"))
	case "function_call_output":
		m.toolResult(v, "call_id", m.field(v, "output"))
	case "image", "image_url", "input_image", "audio", "audio_url", "input_audio",
		"video", "video_url", "file", "input_file", "document":
		if m.media(v, blockType, kind) {
			return
		}
		fallthrough
	default:
		m.add(kind, v)
		return
	}
	m.add(kind, m.field(v, "text"))
	if len(m.parts) == outer {
		m.add(kind, v)
	}
}

// media reads what a media block says in plain text. It reports false for data that only has a medium's type.
func (m *messageReader) media(v Value, blockType, kind string) bool {
	if !m.firstOf(v, blockType, "source", "data", "image_url", "file_data", "file_id", "file_url").isSet() {
		return false
	}
	for _, key := range []string{"title", "context", "text"} {
		m.add(kind, m.field(v, key))
	}
	source := m.field(v, "source")
	switch m.field(source, "type").str() {
	case "text":
		m.add(kind, m.field(source, "data"))
	case "content":
		m.content(m.field(source, "content"), kind)
	}
	return true
}
