package view

import (
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Scope picks the entries that make up the text.
type Scope int

// The scopes, in the order of ScopeNames.
const (
	Conversation Scope = iota
	Last
	All
	scopes
)

// ScopeNames holds each Scope's name in a policy.
var ScopeNames = []string{"conversation", "last", "all"}

// Text is a stage's subject as plain text.
type Text struct {
	jsondoc.Text
	// Scan is shared by the guards of a chain, so the text is folded once.
	Scan *match.Text
	// Starts says where each passage begins, in the text of a request from Only.
	Starts []int

	request *Request
	masked  jsondoc.Value
	// origin is that of the entry originOwner.
	origin      jsondoc.Value
	originOwner int
}

// Text returns the subject as plain text. The scope matters only where the subject is the messages.
func (r *Request) Text(scope Scope) *Text {
	if !r.JudgesHistory() || r.only != nil {
		scope = Conversation
	}
	if r.texts[scope] != nil {
		return r.texts[scope]
	}
	var text Text
	if p := r.onlyPassage(); p == nil {
		text = r.read(scope)
	} else {
		text = p.read(r)
	}
	text.request = r
	r.texts[scope] = &text
	return &text
}

func (r *Request) read(scope Scope) Text {
	var b jsondoc.TextBuilder
	var starts []int
	switch r.Stage {
	case abi.Output:
		b.Reserve(len(r.Output[0].JSON()), len(r.Output))
		joined := r.isJoined()
		for _, part := range r.Output {
			b.Add(part, jsondoc.Reading{Opaque: r.Opaque, Joined: joined})
		}
	case abi.ToolCall:
		b.Reserve(len(r.Tool.Arguments.JSON()), 1)
		b.Add(r.Tool.arguments(), jsondoc.Reading{Media: true})
	case abi.ToolResult:
		b.Reserve(len(r.Tool.Result.JSON()), 1)
		b.Add(r.Tool.Result, jsondoc.Reading{Opaque: r.Opaque})
	default:
		if r.only != nil {
			starts = r.addPassages(&b)
		} else {
			addEntries(&b, r.History, scope)
		}
	}
	plain := b.Text()
	return Text{Text: plain, Starts: starts, Scan: match.NewText(plain.String)}
}

// JudgesHistory reports whether the subject is the messages.
func (r *Request) JudgesHistory() bool { return r.Stage == abi.Input || r.Stage == abi.Trajectory }

func firstInScope(t *transcript.Transcript, scope Scope) int {
	if scope == Last {
		return t.Start(max(t.Kept, t.Newest()))
	}
	return t.Start(t.Kept)
}

func inScope(e *transcript.Entry, scope Scope) bool {
	return scope == All || e.Author != transcript.System
}

func addEntries(b *jsondoc.TextBuilder, t *transcript.Transcript, scope Scope) {
	first := firstInScope(t, scope)
	size := 0
	for i := first; i < len(t.Entries); i++ {
		if inScope(&t.Entries[i], scope) {
			size += textSize(t.Entries[i : i+1])
		}
	}
	b.Reserve(size, len(t.Entries)-first)
	for i := first; i < len(t.Entries); i++ {
		if inScope(&t.Entries[i], scope) {
			t.AddText(b, i)
		}
	}
}

// Redact returns the request with each span of its text masked, or r itself if all lie in sealed text.
// Spans must lie within the text. It reorders them.
func (r *Request) Redact(scope Scope, spans []abi.Span, mask jsondoc.Masker) (*Request, error) {
	editable, err := r.editable()
	if err != nil {
		return nil, err
	}
	edits, err := editable.Text(scope).Mask(spans, mask)
	if err != nil || len(edits) == 0 {
		return r.unchanged(), err
	}
	return editable.Edited(edits)
}

// Rewrite returns the request with each string of its subject, other than the system's, passed through f.
func (r *Request) Rewrite(f func(string) string) (*Request, error) {
	editable, err := r.editable()
	if err != nil {
		return nil, err
	}
	return editable.Edited(editable.Text(Conversation).Rewrite(f, false))
}

// editable returns a request with the same text whose subject lies in one JSON value.
func (r *Request) editable() (*Request, error) {
	if !r.JudgesHistory() || r.History.Body.IsSet() {
		return r, nil
	}
	whole, err := r.History.Whole()
	if err == nil && r.only != nil && len(whole.Entries) != len(r.History.Entries) {
		err = jsondoc.ErrUnmaskable
	}
	return &Request{Stage: r.Stage, Context: r.Context, History: whole, Tool: r.Tool, reading: reading{only: r.only}}, err
}

// Place says where a byte of the text came from, in words that quote none of it.
func (t *Text) Place(offset int) string {
	switch t.request.Stage {
	case abi.Output:
		return "the output"
	case abi.ToolCall:
		return "the tool arguments"
	case abi.ToolResult:
		return "the tool result"
	default:
	}
	owner := t.Owner(offset)
	if owner < 0 {
		return "the messages"
	}
	switch e := t.request.History.Entries[owner]; {
	case e.Message != transcript.NoMessage:
		return "message " + strconv.Itoa(e.Message+1-t.request.History.Kept)
	case e.Kind == transcript.ToolDefinition:
		return "a tool's definition"
	}
	return "the request's other fields"
}
