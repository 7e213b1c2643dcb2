package chain

import (
	"context"
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

var errSound = errors.New("audio cannot be masked, and its transcript is missing or needs masking")

// Reply applies the output and tool stages to what a model answered, and returns the edits that it needs.
func (x *Exchange) Reply(ctx context.Context, reply *transcript.Reply) ([]jsondoc.Replacement, *Stop) {
	if stop := x.addUsage(ctx, reply); stop != nil {
		return nil, stop
	}
	s := sweep{edits: reply.Blanks}
	changed := make([]bool, len(reply.Choices))
	for i, choice := range reply.Choices {
		changed[i] = x.choiceTexts(ctx, &s, choice, reply.Aside)
		if s.end != nil {
			return nil, s.end
		}
	}
	if !x.beside(ctx, &s, reply) {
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
			if choice.Mend != nil {
				s.edits = append(s.edits, choice.Mend(s.edits)...)
			}
		}
	}
	return s.edits, s.stop()
}

func (x *Exchange) beside(ctx context.Context, s *sweep, reply *transcript.Reply) bool {
	if len(reply.Other) > 0 && !x.text(ctx, s, x.OtherText(reply.Other, reply.Opaque)) {
		return false
	}
	echoed := x.OtherText(reply.Echoed, reply.Opaque)
	echoed.Seen = true
	return len(reply.Echoed) == 0 || x.text(ctx, s, echoed)
}

// Beside checks what a reply holds beside its choices, ahead of those, and returns the edits that it needs.
func (x *Exchange) Beside(ctx context.Context, reply *transcript.Reply) ([]jsondoc.Replacement, *Stop) {
	var s sweep
	x.beside(ctx, &s, reply)
	return s.edits, s.stop()
}

// choiceTexts reports whether any of the model's words were changed.
func (x *Exchange) choiceTexts(ctx context.Context, s *sweep, choice transcript.Choice, aside bool) (changed bool) {
	if !x.judges(abi.Output) {
		x.watch.unguardedTexts(choice.Entries, aside)
		return false
	}
	transcribed := false
	for _, r := range view.OfTexts(x.Run, x.History, choice.Entries) {
		before := len(s.edits)
		r.Aside = r.Aside || aside
		if !x.text(ctx, s, r) {
			return false
		}
		masked := len(s.edits) > before
		changed = changed || masked && r.Field != transcript.OtherField
		transcribed = transcribed || r.Field == transcript.AudioField && !masked
	}
	x.sealChanged(ctx, s, choice.Entries)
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
		if !x.tool(ctx, s, history, e, func(r *view.Request) { r.Seen = e.Tool.Hosted || e.Kind == transcript.ToolResult }) {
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
	field       transcript.Field
	aside, seen bool
	json        string
}

func (x *Exchange) text(ctx context.Context, s *sweep, r *view.Request) bool {
	if !x.judges(abi.Output) {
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
	key := textKey{r.Field, r.Aside, r.Seen, string(json)}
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
