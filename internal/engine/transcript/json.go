package transcript

import (
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// List returns the messages as one JSON list: the one that was sent, where that holds them all.
func (t *Transcript) List() jsondoc.Value {
	if !t.list.IsSet() {
		all := make([][]byte, len(t.Messages))
		for i, m := range t.Messages {
			all[i] = m.JSON()
		}
		t.list = jsondoc.Assembled(jsondoc.Array(all...))
	}
	return t.list
}

// Tail returns the latest messages as a list: so many at most, in about so many bytes, but all of the last turn.
// It leaves out a system prompt that is no message, since each request brings its own.
func (t *Transcript) Tail(most, bytes int) (list []byte, all bool) {
	var kept [][]byte
	all = true
	for _, m := range slices.Backward(t.Messages) {
		if m.Author == System && !m.Whole.IsSet() {
			continue
		}
		raw := m.JSON()
		bytes -= len(raw)
		isLastTurn := m.Author == Assistant && m.Turn == t.Messages[len(t.Messages)-1].Turn
		if !isLastTurn && (len(kept) >= most || bytes < 0) {
			all = false
			break
		}
		kept = append(kept, raw)
	}
	slices.Reverse(kept)
	return jsondoc.Array(kept...), all
}

// JSON returns the message as it was sent, in an envelope if it had none.
func (m Message) JSON() []byte {
	if m.Whole.IsSet() {
		return m.Whole.JSON()
	}
	out := jsondoc.Object{}.Text("role", m.Role)
	if len(m.Content) == 1 {
		return out.Add("content", m.Content[0].JSON()).JSON()
	}
	var blocks [][]byte
	for _, content := range m.Content {
		if content.Kind() != abi.Array {
			blocks = append(blocks, content.JSON())
		}
		for block := range content.Items() {
			blocks = append(blocks, block.JSON())
		}
	}
	return out.Add("content", jsondoc.Array(blocks...)).JSON()
}

// ArgumentsJSON gives a call without arguments an empty object, however the client spelt that.
func ArgumentsJSON(v jsondoc.Value) []byte {
	if !v.HasText() {
		return []byte("{}")
	}
	return v.JSON()
}
