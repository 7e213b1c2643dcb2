package view

import (
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// ErrCannotWithhold means that a finding must block instead.
var ErrCannotWithhold = errors.New("the finding cannot be withheld")

// Withhold returns the request with each message or tool result that holds a span replaced by a notice, or r itself if
// all lie in sealed text. The user's newest message cannot be withheld: there would be nothing to answer.
func (r *Request) Withhold(scope Scope, spans []abi.Span) (*Request, error) {
	if r.Seen {
		return nil, ErrCannotWithhold
	}
	if r.Stage == abi.ToolResult {
		return r.Edited(transcript.Withheld(r.Tool.Result, r.Opaque))
	}
	editable, err := r.editable()
	if err != nil {
		return nil, err
	}
	t, found := editable.History, editable.Text(scope).Owners(spans)
	if len(found) == 0 {
		return nil, ErrCannotWithhold
	}
	newest := t.NewestOfUser()
	for i := range found {
		if e := t.Entries[i]; e.Message == newest && e.Author == transcript.User {
			return nil, ErrCannotWithhold
		}
	}
	edits := t.Withhold(found)
	if len(edits) > 0 {
		return editable.Edited(edits)
	}
	for i := range found {
		if !t.Entries[i].Seal.IsSet() {
			return nil, ErrCannotWithhold
		}
	}
	return r.unchanged(), nil
}

// Restore returns the request with masks undone, in keys too.
func (r *Request) Restore(set *mask.Set) (*Request, error) {
	text := r.Text(Conversation)
	switch growth := set.Growth(text.String); {
	case growth == 0:
		return r, nil
	case growth > abi.MaxRequestBytes:
		return nil, ErrTooLarge
	}
	return r.Edited(text.Rewrite(func(s string) string { return set.Restore(s, r.ToolName()) }, true))
}

// lookupMasked lists where the text has a value that was masked on its way to the model.
func (r *Request) lookupMasked() (jsondoc.Value, error) {
	if r.Masks.Len() == 0 || r.Stage != abi.Output && r.Stage != abi.ToolCall {
		return jsondoc.Value{}, nil
	}
	text := r.Text(Conversation)
	if !text.masked.IsSet() {
		spans, err := r.Masks.Find(text.String)
		if err != nil {
			return jsondoc.Value{}, err
		}
		text.masked = jsondoc.Assembled(jsondoc.Encode(append([]abi.Span{}, spans...)))
	}
	return text.masked, nil
}
