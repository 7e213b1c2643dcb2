package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const structuredKey = "structuredContent"

// toolAnswer returns the server's response to a call as the client may have it.
func (j *judge) toolAnswer(c *call, m message) message {
	m = j.scanEnvelope(abi.ToolResult, c.name, m)
	m = m.with("params", j.scanRest(abi.ToolResult, c.name, m.params))
	result := m.Member("result")
	if !result.IsSet() {
		failure := j.contents(c.view(), m.Member("error"))
		j.record(c, failure, true)
		return m.with("error", failure)
	}
	if result.Member("resultType").Str() == "input_required" {
		return m.with("result", j.inputRequired(c, result))
	}

	result = j.scanRest(abi.ToolResult, c.name, result, "content", structuredKey)
	masked, value := j.payload(c, result)
	j.record(c, value, result.Member("isError").IsTrue())
	if masked != result && breaksSchema(c.tool, result.Member(structuredKey), masked.Member(structuredKey)) {
		masked = withoutStructure(masked)
	}
	return m.with("result", masked)
}

func (j *judge) record(c *call, result jsondoc.Value, failed bool) {
	if j.err == nil {
		j.history.end(c, result, failed)
	}
}

// inputRequired checks a server's questions, and keeps the call for the request that answers them.
func (j *judge) inputRequired(c *call, result jsondoc.Value) jsondoc.Value {
	asker := c.view()
	// A mere question is no result of the tool, so it need not fit that one's schema.
	if !result.Member("content").HoldsText(nil) && !result.Member(structuredKey).IsSet() {
		asker.Name = methodElicit
	}
	result = j.contents(asker, result)
	if j.err != nil {
		return result
	}
	c.state, c.response = result.Member("requestState").Clone(), message{}
	return set(result, "requestState", j.park(c))
}

// payload checks what a tool returned, once. Guards see the value itself where the result has only one, however
// often it says it, so that a schema or a flow's rule reads as it does for any other tool. kept is what the history gets.
func (j *judge) payload(c *call, result jsondoc.Value) (masked, kept jsondoc.Value) {
	content, structured := result.Member("content"), result.Member(structuredKey)
	text, wrapped := soleText(content), wrappedText(structured)
	isEmpty := !content.IsSet() || content.Count() == 0
	edit := func(old jsondoc.Value, now []byte) jsondoc.Replacement {
		return jsondoc.Replacement{Old: old, New: now}
	}
	var subject, value jsondoc.Value
	var edits []jsondoc.Replacement
	switch {
	case text.IsSet() && !structured.IsSet():
		subject, value = text, j.document(c.view(), text)
		edits = append(edits, edit(text, value.JSON()))
	case text.IsSet() && wrapped.IsSet() && bytes.Equal(wrapped.Bytes(), text.Bytes()):
		subject, value = text, j.document(c.view(), text)
		edits = append(edits, edit(text, value.JSON()), edit(wrapped, value.JSON()))
	case structured.IsSet() && (isEmpty || repeats(text, structured)):
		subject, value = structured, j.document(c.view(), structured)
		edits = append(edits, edit(structured, value.JSON()), edit(text, jsondoc.Quote(string(value.JSON()))))
	default:
		subject = jsondoc.Assembled(jsondoc.Object{}.Add("content", content.JSON()).Add(structuredKey, structured.JSON()).JSON())
		value = j.document(c.view(), subject)
		edits = j.editsOfBoth(result, value)
		if structured.IsSet() {
			kept = value.Member(structuredKey)
		}
	}
	kept = cmp.Or(kept, value)
	if value == subject || j.err != nil {
		return result, kept
	}
	return result.Edited(edits), kept
}

func (j *judge) editsOfBoth(result, masked jsondoc.Value) (edits []jsondoc.Replacement) {
	for _, name := range []string{"content", structuredKey} {
		old, now := result.Member(name), masked.Member(name)
		if old.IsSet() && !now.IsSet() {
			j.fail(jsondoc.ErrUnmaskable)
		}
		edits = append(edits, jsondoc.Replacement{Old: old, New: now.JSON()})
	}
	return edits
}

// soleText returns the text of content that is one text block and nothing more.
func soleText(content jsondoc.Value) jsondoc.Value {
	block := content.At("/0")
	isSole := content.Kind() == abi.Array && content.Count() == 1 && block.Count() == 2
	if text := block.Member("text"); isSole && block.Member("type").Str() == "text" && text.Kind() == abi.String {
		return text
	}
	return jsondoc.Value{}
}

// wrappedText returns the text of {"result": "text"}, which is how Python's SDK gives a string.
func wrappedText(structured jsondoc.Value) jsondoc.Value {
	if text := structured.Member("result"); structured.Count() == 1 && text.Kind() == abi.String {
		return text
	}
	return jsondoc.Value{}
}

func repeats(text, structured jsondoc.Value) bool {
	if !text.IsSet() {
		return false
	}
	if bytes.Equal(text.Bytes(), structured.JSON()) {
		return true
	}
	parsed, err := jsondoc.Parse(text.Bytes())
	return err == nil && digestOf(parsed) == digestOf(structured)
}

// breaksSchema reports whether masking has made a value unfit for the tool's outputSchema. A client would throw it away.
func breaksSchema(t tool, before, after jsondoc.Value) bool {
	raw := t.definition.Member("outputSchema")
	if !raw.IsSet() || bytes.Equal(before.JSON(), after.JSON()) {
		return false
	}
	var schema jsonschema.Schema
	var value any
	if json.Unmarshal(raw.JSON(), &schema) != nil || json.Unmarshal(after.JSON(), &value) != nil {
		return false
	}
	// With no loader, a reference to another document is an error and is never fetched.
	resolved, err := schema.Resolve(nil)
	return err == nil && resolved.Validate(value) != nil
}

// withoutStructure gives the model the masked value as text. Only an error result may lack structuredContent.
func withoutStructure(result jsondoc.Value) jsondoc.Value {
	note := "guardrail: the tool ran, but after masking its result no longer fits its output schema. The result is: "
	blocks := [][]byte{textBlock(note + string(result.Member(structuredKey).JSON()))}
	if content := result.Member("content"); !repeats(soleText(content), result.Member(structuredKey)) {
		for block := range content.Items() {
			blocks = append(blocks, block.JSON())
		}
	}
	plain := result.Without("content", structuredKey, "isError").Add("content", jsondoc.Array(blocks...)).Add("isError", []byte("true"))
	return jsondoc.Assembled(plain.JSON())
}
