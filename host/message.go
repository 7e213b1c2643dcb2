package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// Message is a chat message in OpenAI's or Anthropic's format.
type Message struct {
	Role string
	// Content is a string, a list of parts, or nil.
	Content any
	// Fields holds every other key, such as name, tool_calls and tool_call_id.
	Fields map[string]any
}

// MarshalJSON writes Fields beside the role and the content.
func (m Message) MarshalJSON() ([]byte, error) {
	var e encoder
	e.message(m)
	return e.JSON, e.err
}

// UnmarshalJSON keeps the keys that it does not know in Fields, and numbers as json.Number.
func (m *Message) UnmarshalJSON(data []byte) error {
	var fields map[string]any
	if err := decode(data, &fields); err != nil {
		return err
	}
	role, ok := fields["role"].(string)
	if !ok {
		return errors.New(`a message needs "role", a string`)
	}
	*m = Message{Role: role, Content: fields["content"]}
	delete(fields, "role")
	delete(fields, "content")
	if len(fields) > 0 {
		m.Fields = fields
	}
	return nil
}

func decode(data []byte, target any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d.Decode(target)
}

func (e *encoder) message(m Message) {
	e.JSON = append(e.JSON, '{')
	e.member("role", m.Role)
	e.member("content", m.Content)
	if len(m.Fields) > 0 {
		for _, name := range slices.Sorted(maps.Keys(m.Fields)) {
			e.member(name, m.Fields[name])
		}
	}
	e.JSON = append(e.JSON, '}')
}

func (e *encoder) messages(messages []Message) {
	size := 0
	for _, m := range messages {
		text, _ := m.Content.(string)
		size += len(text) + len(text)/16 + 48
	}
	e.JSON = append(slices.Grow(e.JSON, size), '[')
	for i, m := range messages {
		if i > 0 {
			e.JSON = append(e.JSON, ',')
		}
		e.message(m)
	}
	e.JSON = append(e.JSON, ']')
}
