// Package view is one check as guards see it: values by path, the subject as plain text, and the same check with
// spans of that text masked. A front end builds a Request from what it has read, and nothing is parsed twice.
package view

import (
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Request is a valid check. Its views are built on first use, so it serves one goroutine at a time.
type Request struct {
	Stage   abi.Stage
	Context *Context
	// History is the subject at the input and trajectory stages. At the others it may be nil.
	History *transcript.Transcript
	// Output is the subject at the output stage: one value, or the strings that make up one text.
	Output []jsondoc.Value
	// Tool is the subject at the tool stages. At the others it may be nil.
	Tool *Tool

	// Field says which of a reply's texts the Output is. It is empty unless a reply was read.
	Field transcript.Field
	// Aside is true for an Output that is not the model's answer, such as its reasoning, or its words beside a tool call.
	Aside bool
	// Opaque, if set, confines the reading of the Output or the tool's result to strings that are not under these keys.
	Opaque jsondoc.Keys
	// Again is true for a tool's result that an earlier turn has been through.
	Again bool
	// Seen is true for what is no news to the model: a tool that the provider has run, or an echo of the request.
	// Nothing is restored in it, and it is too late to withhold it.
	Seen bool
	// Masks holds the values that were masked on their way to the model.
	Masks *mask.Set

	// sent is the JSON that the request came as, which may have keys of the caller's own.
	sent jsondoc.Value
	reading
}

// reading is how a Request's subject is read, and what has been worked out from it.
type reading struct {
	// only, if set, confines the text to these passages of a request. isAlone confines the paths too, and lead comes before the text.
	only    []*Passage
	of      *Request
	isAlone bool
	lead    string

	// ResultSum, if set, spares hashing a tool's result that its conversation has hashed.
	ResultSum memo.Sum

	texts       [scopes]*Text
	passages    [scopes][]*Passage
	excerpt     *transcript.Transcript
	contextSums map[Reads]memo.Sum
}

// unread returns a copy of the whole request, with nothing worked out.
func (r *Request) unread() *Request {
	c := *r
	c.reading = reading{}
	return &c
}

// Tool is a call, with its result at the tool_result stage.
type Tool struct {
	// Name is empty for a result that names no tool.
	ID, Name string
	// Arguments is as it was sent: an object, a string that holds one, or free text.
	Arguments, Result jsondoc.Value

	// decoded is the Arguments, unwrapped if they came as a string of JSON.
	decoded jsondoc.Value
	sent    jsondoc.Value
}

func (t *Tool) arguments() jsondoc.Value {
	if t.decoded.Kind() == abi.Absent {
		t.decoded = t.Arguments.Unwrap()
	}
	return t.decoded
}

// JSON returns the tool in the form of a request.
func (t *Tool) JSON() []byte {
	if t.sent.IsSet() {
		return t.sent.JSON()
	}
	var out jsondoc.Object
	if t.ID != "" {
		out = out.Text("id", t.ID)
	}
	return out.Text("name", t.Name).Add("arguments", t.Arguments.JSON()).Add("result", t.Result.JSON()).JSON()
}

// envelope returns the tool without its result.
func (t *Tool) envelope() []byte {
	if t.sent.IsSet() {
		return t.sent.With("result", jsondoc.Null)
	}
	return (&Tool{ID: t.ID, Name: t.Name, Arguments: t.Arguments}).JSON()
}

func (t *Tool) edited(edits []jsondoc.Replacement) *Tool {
	if t.sent.IsSet() {
		return readTool(t.sent.Edited(edits))
	}
	return &Tool{ID: t.ID, Name: t.Name, Arguments: t.Arguments.Edited(edits), Result: t.Result.Edited(edits)}
}

// ToolName returns the name of the tool that is the subject, if there is one.
func (r *Request) ToolName() string {
	if r.Stage != abi.ToolCall && r.Stage != abi.ToolResult {
		return ""
	}
	return r.Tool.Name
}

// Subject returns the JSON of what the stage judges: the messages, the output or the tool.
func (r *Request) Subject() []byte {
	switch r.Stage {
	case abi.Output:
		return r.output().JSON()
	case abi.ToolCall, abi.ToolResult:
		return r.Tool.JSON()
	default:
		return r.History.List().JSON()
	}
}

func (r *Request) output() jsondoc.Value {
	switch {
	case len(r.Output) == 0:
		return jsondoc.Value{}
	case len(r.Output) == 1:
		return r.Output[0]
	case r.isJoined():
		var joined []byte
		for _, part := range r.Output {
			joined = append(joined, part.Bytes()...)
		}
		return jsondoc.String(string(joined))
	}
	parts := make([][]byte, len(r.Output))
	for i, part := range r.Output {
		parts[i] = part.JSON()
	}
	return jsondoc.Assembled(jsondoc.Array(parts...))
}

// isJoined reports whether the parts of the Output are one text, which a client shows without breaks.
func (r *Request) isJoined() bool {
	return r.Opaque == nil && !slices.ContainsFunc(r.Output, func(v jsondoc.Value) bool { return v.Kind() != abi.String })
}

// Size returns about how many bytes of JSON the request has.
func (r *Request) Size() int {
	size := len(r.Context.Deps.JSON())
	if r.History != nil {
		size += r.History.Size
	}
	for _, part := range r.Output {
		size += len(part.JSON())
	}
	if r.Tool != nil {
		size += len(r.Tool.Arguments.JSON()) + len(r.Tool.Result.JSON())
	}
	return size
}

// Edited returns the request with replacements in its subject.
func (r *Request) Edited(edits []jsondoc.Replacement) (*Request, error) {
	if len(edits) == 0 {
		return r, nil
	}
	edited := r.unread()
	var err error
	switch r.Stage {
	case abi.Output:
		edited.Output = make([]jsondoc.Value, len(r.Output))
		for i, part := range r.Output {
			edited.Output[i] = part.Edited(edits)
		}
	case abi.ToolCall, abi.ToolResult:
		edited.Tool = r.Tool.edited(edits)
	default:
		edited.History, err = r.History.Edited(edits)
	}
	return edited, err
}

// Changes returns the replacements that make r's output, arguments or result those of a later edit of it.
func (r *Request) Changes(edited *Request) (changes []jsondoc.Replacement) {
	add := func(before, after jsondoc.Value) {
		if before != after {
			changes = append(changes, jsondoc.Replacement{Old: before, New: after.JSON()})
		}
	}
	for i, part := range r.Output {
		add(part, edited.Output[i])
	}
	if r.Tool != nil {
		add(r.Tool.Arguments, edited.Tool.Arguments)
		add(r.Tool.Result, edited.Tool.Result)
	}
	return changes
}

// Detach returns a copy that shares nothing with r or its caller, for use after the check has returned.
func (r *Request) Detach() (*Request, error) {
	c := r.unread()
	c.Output, c.Masks = nil, r.Masks.Clone()
	c.Context, c.sent = r.Context.detached(), r.sent.Clone()
	for _, part := range r.Output {
		c.Output = append(c.Output, part.Clone())
	}
	if r.Tool != nil {
		c.Tool = readTool(jsondoc.Assembled(slices.Clone(r.Tool.JSON())))
	}
	var err error
	if r.History != nil {
		c.History, err = r.History.Detached()
	}
	return c, err
}
