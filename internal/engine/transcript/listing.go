package transcript

import (
	"strconv"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// A listing is what was said and done, as the ABI lists it under /context/entries. An entry's JSON is made only when
// it is read, since a guard that looks back on a long run needs few of them.
type listing struct {
	// entries holds the index of each listed entry, and positions the way back.
	entries, positions []int
	whole, outline     jsondoc.Value
	// made and arguments are by position.
	made, arguments map[int]jsondoc.Value
}

func (t *Transcript) listing() *listing {
	if t.listed != nil {
		return t.listed
	}
	l := &listing{
		entries: make([]int, 0, len(t.Entries)), positions: make([]int, len(t.Entries)),
		made: map[int]jsondoc.Value{}, arguments: map[int]jsondoc.Value{},
	}
	for i := range t.Entries {
		if kind := t.Entries[i].Kind; kind != Other && kind != ToolDefinition {
			l.positions[i] = len(l.entries)
			l.entries = append(l.entries, i)
		}
	}
	t.listed = l
	return l
}

// Listed returns the value at a path below /context/entries.
func (t *Transcript) Listed(path string) jsondoc.Value {
	l := t.listing()
	if path == "" && !l.whole.IsSet() {
		all := make([][]byte, len(l.entries))
		for position, i := range l.entries {
			all[position] = t.entryJSON(i, l.positions)
		}
		l.whole = jsondoc.Assembled(jsondoc.Array(all...))
	}
	if l.whole.IsSet() {
		return l.whole.At(path)
	}
	token, rest := jsondoc.CutPointer(path)
	position, ok := jsondoc.Index(token, len(l.entries))
	if !ok {
		return jsondoc.Value{}
	}
	e := &t.Entries[l.entries[position]]
	if e.Tool != nil && rest == "/name" {
		return jsondoc.String(e.Tool.Name)
	}
	if member, inside := jsondoc.CutPointer(rest); member == "arguments" && e.Kind == ToolCall && e.Tool.Arguments.HasText() {
		if !l.arguments[position].IsSet() {
			l.arguments[position] = e.Tool.Arguments.Unwrap()
		}
		return l.arguments[position].At(inside)
	}
	if !l.made[position].IsSet() {
		l.made[position] = jsondoc.Assembled(t.entryJSON(l.entries[position], l.positions))
	}
	return l.made[position].At(rest)
}

// Outline returns the string under /context/outline: a line for each listed entry, with its type, author, message, turn and call.
func (t *Transcript) Outline() jsondoc.Value {
	l := t.listing()
	if l.outline.IsSet() {
		return l.outline
	}
	const lineBytes = 40
	out := make([]byte, 0, lineBytes*len(l.entries))
	for _, i := range l.entries {
		e := &t.Entries[i]
		call := -1
		if e.Kind == ToolResult && e.Tool.Call >= 0 {
			call = l.positions[e.Tool.Call]
		}
		out = append(out, e.Kind...)
		out = append(append(out, ' '), e.Author...)
		for _, n := range []int{e.Message, t.Messages[e.Message].Turn, call} {
			out = strconv.AppendInt(append(out, ' '), int64(n), 10)
		}
		out = append(out, '\n')
	}
	l.outline = jsondoc.String(string(out))
	return l.outline
}

func (t *Transcript) entryJSON(i int, positions []int) []byte {
	e := t.Entries[i]
	out := jsondoc.Object{}.
		Text("type", string(e.Kind)).
		Text("role", t.Messages[e.Message].Role).
		Int("message", int64(e.Message)).
		Text("author", string(e.Author)).
		Int("turn", int64(t.Messages[e.Message].Turn))
	if e.Kind == ToolResult && e.Tool.Call >= 0 {
		out = out.Int("call", int64(positions[e.Tool.Call]))
	}
	if e.Tool != nil {
		out = out.Text("id", e.Tool.ID).Text("name", e.Tool.Name)
	}
	if e.Kind == ToolCall {
		return out.Add("arguments", ArgumentsJSON(e.Tool.Arguments.Unwrap())).JSON()
	}
	if e.Kind == ToolResult && e.Tool.IsError {
		out = out.Add("is_error", []byte("true"))
	}
	if e.Kind == ToolResult && e.Tool.Result.IsSet() {
		out = out.Add("result", e.Tool.Result.JSON())
	}
	return out.Text("text", t.PlainText(i)).JSON()
}
