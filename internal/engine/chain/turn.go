package chain

import (
	"context"
	"errors"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Stop is why a request or a reply may not go on.
type Stop struct {
	Decision
	// Asks holds every check that waits for a person. Each approval serves once, so one at a time they would never add up.
	Asks []Decision
	// Unchecked is true if no check gave the decision, and so no observer has heard of it.
	Unchecked bool
}

// A sweep gathers the outcomes of several checks.
type sweep struct {
	edits []jsondoc.Replacement
	asks  []Decision
	end   *Stop
}

// note reports whether the sweep goes on. An ask does not end it, so that a later block wins.
func (s *sweep) note(d Decision) bool {
	switch d.Verdict {
	case Pass:
	case Ask:
		if !slices.ContainsFunc(s.asks, func(other Decision) bool { return other.ApprovalID == d.ApprovalID }) {
			s.asks = append(s.asks, d)
		}
	default:
		s.end = &Stop{Decision: d}
	}
	return s.end == nil
}

func (s *sweep) stop() *Stop {
	if s.end == nil && len(s.asks) > 0 {
		return &Stop{Decision: s.asks[0], Asks: s.asks}
	}
	return s.end
}

func faulty(stage abi.Stage, err error) *Stop {
	return &Stop{Decision: Failed(stage, "", err), Unchecked: true}
}

// Request applies the tool_result, input and trajectory stages to what is about to go to a model.
// It leaves what may go on in History.
func (x *Exchange) Request(ctx context.Context, history *transcript.Transcript) *Stop {
	x.History = history
	if stop := x.recallUsage(ctx); stop != nil {
		return stop
	}
	if stop := x.results(ctx); stop != nil {
		return stop
	}
	for _, stage := range []abi.Stage{abi.Input, abi.Trajectory} {
		if !x.Has(stage) {
			continue
		}
		masked, d := x.Check(ctx, &view.Request{Stage: stage, Context: x.Run, History: x.History})
		var s sweep
		if s.note(d); s.stop() != nil {
			return s.stop()
		}
		x.History = masked.History
	}
	return nil
}

// results checks old results too, since a client sends them again as it has them: unmasked.
func (x *Exchange) results(ctx context.Context) *Stop {
	var s sweep
	newest := x.History.Newest()
	for _, e := range x.History.Entries {
		if e.Kind == transcript.ToolResult && !x.tool(ctx, &s, x.History, e, e.Message < newest) {
			break
		}
	}
	if stop := s.stop(); stop != nil {
		return stop
	}
	masked, err := x.History.Edited(s.edits)
	if err != nil {
		return faulty(abi.ToolResult, err)
	}
	x.History = masked
	return nil
}

// tool checks a call or a result, and reports whether the sweep goes on.
func (x *Exchange) tool(ctx context.Context, s *sweep, history *transcript.Transcript, e transcript.Entry, again bool) bool {
	stage := view.StageOf(e)
	if !x.Has(stage) {
		return true
	}
	r, err := view.OfTool(x.Run, history, e)
	if err != nil {
		s.end = faulty(stage, err)
		return false
	}
	r.Again = again
	masked, d := x.Check(ctx, r)
	s.edits = append(s.edits, r.Changes(masked)...)
	return s.note(d)
}

var errSound = errors.New("audio cannot be masked, and its transcript is missing or needs masking")

// Reply applies the output and tool stages to what a model answered, and returns the edits that it needs.
func (x *Exchange) Reply(ctx context.Context, reply *transcript.Reply) ([]jsondoc.Replacement, *Stop) {
	if stop := x.addUsage(ctx, reply); stop != nil {
		return nil, stop
	}
	s := sweep{edits: reply.Blanks}
	changed := make([]bool, len(reply.Choices))
	for i, choice := range reply.Choices {
		if changed[i] = x.choiceTexts(ctx, &s, choice); s.end != nil {
			return nil, s.end
		}
	}
	if len(reply.Other) > 0 && !x.text(ctx, &s, x.OtherText(reply.Other, reply.Opaque)) {
		return nil, s.end
	}
	// Calls come last, so that a blocked text puts nothing before an approver.
	for i, choice := range reply.Choices {
		before := len(s.edits)
		if !x.choiceTools(ctx, &s, choice) {
			return nil, s.end
		}
		if changed[i] || len(s.edits) > before {
			s.edits = append(s.edits, choice.Echoes...)
		}
	}
	return s.edits, s.stop()
}

// choiceTexts reports whether any of the model's words were changed.
func (x *Exchange) choiceTexts(ctx context.Context, s *sweep, choice transcript.Choice) (changed bool) {
	if !x.Has(abi.Output) {
		return false
	}
	transcribed := false
	for _, r := range view.OfTexts(x.Run, x.History, choice.Entries) {
		before := len(s.edits)
		if !x.text(ctx, s, r) {
			return false
		}
		masked := len(s.edits) > before
		changed = changed || masked && r.Field != transcript.OtherField
		transcribed = transcribed || r.Field == transcript.AudioField && !masked
	}
	if choice.Sound && !transcribed {
		d := Decision{Verdict: Block, Reason: errSound.Error(), Stage: abi.Output}
		s.end = &Stop{Decision: d.worded(), Unchecked: true}
	}
	return changed
}

// choiceTools shows each call the others of its reply, which will run beside it.
func (x *Exchange) choiceTools(ctx context.Context, s *sweep, choice transcript.Choice) bool {
	var history *transcript.Transcript
	for _, e := range choice.Entries {
		if e.Tool == nil {
			continue
		}
		if history == nil {
			history = x.History.Then(choice.Transcript)
		}
		if !x.tool(ctx, s, history, e, false) {
			return false
		}
	}
	return true
}

// OtherText returns the check of strings that came from the upstream but are not the model's words.
func (x *Exchange) OtherText(values []jsondoc.Value, opaque jsondoc.Keys) *view.Request {
	return &view.Request{
		Stage: abi.Output, Context: x.Run, History: x.History,
		Output: values, Field: transcript.OtherField, Aside: true, Opaque: opaque,
	}
}

// Text applies the output stage to one text of a reply ahead of the rest, and returns the edits that it needs.
func (x *Exchange) Text(ctx context.Context, r *view.Request) ([]jsondoc.Replacement, *Stop) {
	var s sweep
	x.text(ctx, &s, r)
	return s.edits, s.stop()
}

type textKey struct {
	field transcript.Field
	aside bool
	json  string
}

func (x *Exchange) text(ctx context.Context, s *sweep, r *view.Request) bool {
	if !x.Has(abi.Output) {
		return true
	}
	var json []byte
	for _, part := range r.Output {
		json = append(append(json, part.JSON()...), ',')
	}
	if len(json) > abi.MaxRequestBytes {
		s.end = faulty(abi.Output, view.ErrTooLarge)
		return false
	}
	key := textKey{r.Field, r.Aside, string(json)}
	parts, known := x.texts[key]
	if !known {
		masked, d := x.Check(ctx, r)
		if d.Verdict != Pass {
			return s.note(d)
		}
		if x.texts == nil {
			x.texts = map[textKey][]jsondoc.Value{}
		}
		parts = masked.Output
		x.texts[key] = parts
	}
	for i, part := range r.Output {
		if string(part.JSON()) != string(parts[i].JSON()) {
			s.edits = append(s.edits, jsondoc.Replacement{Old: part, New: parts[i].JSON()})
		}
	}
	return true
}
