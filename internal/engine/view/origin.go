package view

import (
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Origin says where a byte of the text came from, as the ABI gives it under /origin.
// A guard reads it a member at a time, and a message at a time, so the last one is kept.
func (t *Text) Origin(offset int) jsondoc.Value {
	if owner := t.Owner(offset); !t.origin.IsSet() || owner != t.originOwner {
		t.origin, t.originOwner = t.originOf(owner), owner
	}
	return t.origin
}

func (t *Text) originOf(owner int) jsondoc.Value {
	var out jsondoc.Object
	start, end := 0, len(t.String)
	switch r := t.request; {
	case r.Stage == abi.ToolResult:
		out = out.Text("author", string(transcript.Tool))
	case !r.JudgesHistory():
		out = out.Text("author", string(transcript.Assistant))
	case owner >= 0:
		if !r.isAlone {
			first, last := r.History.Passage(owner)
			start, end = t.Start(first), t.Start(last+1)
		}
		out = describe(r.History, owner)
	}
	return jsondoc.Assembled(out.Int("start", int64(start)).Int("end", int64(end)).JSON())
}

func describe(t *transcript.Transcript, i int) jsondoc.Object {
	e := t.Entries[i]
	out := jsondoc.Object{}.Text("type", string(e.Kind)).Text("author", string(e.Author))
	if e.Message == transcript.NoMessage {
		return out
	}
	first, last := t.Ends(e.Message)
	return out.
		Int("message", int64(e.Message)).
		Add("first", strconv.AppendBool(nil, first)).
		Add("last", strconv.AppendBool(nil, last))
}
