package wire

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Held keeps events for the end of a stream. Fragments of one text are joined, or a word could hide across two events.
type Held struct {
	events []heldEvent
	// joins finds the event that a fragment continues, by all else that the two say.
	joins map[string]int
}

type heldEvent struct {
	jsondoc.Value
	// delta is the joined text, with its escapes, of an event that has one.
	delta []byte
}

// Add keeps an event.
func (h *Held) Add(event jsondoc.Value) {
	delta := event.Member("delta")
	if delta.Kind() != abi.String {
		h.events = append(h.events, heldEvent{Value: event})
		return
	}
	rest := string(event.Without("delta", "sequence_number", "obfuscation"))
	i, ok := h.joins[rest]
	if !ok {
		if h.joins == nil {
			h.joins = map[string]int{}
		}
		i, h.joins[rest] = len(h.events), len(h.events)
		h.events = append(h.events, heldEvent{event, []byte{}})
	}
	h.events[i].delta = append(h.events[i].delta, Escaped(delta)...)
}

// Events returns what was kept.
func (h *Held) Events() []jsondoc.Value {
	all := make([]jsondoc.Value, len(h.events))
	for i, e := range h.events {
		all[i] = e.Value
		if e.delta != nil {
			all[i] = jsondoc.Assembled(e.With("delta", Quoted(e.delta).JSON()))
		}
	}
	return all
}

// CheckOther checks the strings of values that are not the model's words, and returns the values as they may go on.
func CheckOther(ctx context.Context, judge Judge, opaque jsondoc.Keys, values ...jsondoc.Value) ([]jsondoc.Value, *Refusal) {
	withText := slices.DeleteFunc(slices.Clone(values), func(v jsondoc.Value) bool { return !v.HoldsText(opaque) })
	edits, r := judge.Beside(ctx, &transcript.Reply{Other: withText, Opaque: opaque})
	checked := make([]jsondoc.Value, len(values))
	for i, v := range values {
		checked[i] = v.Edited(edits)
	}
	return checked, r
}
