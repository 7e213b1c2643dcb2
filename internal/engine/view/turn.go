package view

import (
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// StageOf returns the stage that checks an entry by itself, or none if it is neither a call nor a result with a value.
func StageOf(e transcript.Entry) abi.Stage {
	switch {
	case e.Kind == transcript.ToolCall:
		return abi.ToolCall
	case e.Kind == transcript.ToolResult && e.Tool.Result.IsSet():
		return abi.ToolResult
	}
	return ""
}

// OfTool returns the check of an entry that is a call or a result.
func OfTool(run *Context, history *transcript.Transcript, e transcript.Entry) (*Request, error) {
	r := &Request{Stage: abi.ToolCall, Context: run, History: history, Tool: &Tool{ID: e.Tool.ID, Name: e.Tool.Name, Arguments: e.Tool.Arguments}}
	if e.Kind == transcript.ToolResult {
		r.Stage, r.Tool.Result, r.Opaque = abi.ToolResult, e.Tool.Result, e.Opaque
	} else if e.Tool.Fault != nil {
		return nil, e.Tool.Fault
	}
	if len(r.Tool.Arguments.JSON())+len(r.Tool.Result.JSON()) > abi.MaxRequestBytes {
		return nil, ErrTooLarge
	}
	return r, r.Tool.validate(r.Stage)
}

// OfTexts returns the checks at the output stage of the entries of one turn of a model.
//
// The parts of its content are one text, since that is how a client shows them. That is the answer, unless the turn
// calls a tool. An empty answer is an answer too, and a guard may require something of it.
func OfTexts(run *Context, history *transcript.Transcript, turn []transcript.Entry) []*Request {
	calls := slices.ContainsFunc(turn, func(e transcript.Entry) bool { return e.Kind == transcript.ToolCall && !e.Tool.Hosted })
	blank := Request{Stage: abi.Output, Context: run, History: history}
	content, other := blank, blank
	content.Field, content.Aside = transcript.ContentField, calls
	other.Field, other.Aside = transcript.OtherField, true
	var apart []*Request
	spoke := calls
	for _, e := range turn {
		switch {
		case e.Tool != nil || !e.Text[0].HasText():
		case e.Field == transcript.OtherField:
			other.Output = append(other.Output, e.Text...)
			other.Opaque = e.Opaque
		case e.Field == transcript.ContentField && e.Opaque == nil:
			content.Output = append(content.Output, e.Text...)
		default:
			r := blank
			r.Output, r.Field, r.Opaque = e.Text, e.Field, e.Opaque
			r.Aside = calls || e.Field != transcript.AudioField
			apart = append(apart, &r)
			spoke = spoke || e.Field != transcript.ReasoningField
		}
	}
	if content.Output == nil && !spoke {
		content.Output = []jsondoc.Value{jsondoc.String("")}
	}
	all := slices.Concat([]*Request{&content}, apart, []*Request{&other})
	return slices.DeleteFunc(all, func(r *Request) bool { return r.Output == nil })
}
