package chain

import (
	"cmp"
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// spread masks the values that have an id wherever else they stand in the request's subject.
func (x *Exchange) spread(r *view.Request) (*view.Request, error) {
	// Results that come in a history are searched with it, all at once.
	if x.masks.Len() == 0 || fromModel(r.Stage) || r.Stage == abi.ToolResult && x.sweeping {
		return r, nil
	}
	// The history is searched again only when there is something new to search for.
	if r.JudgesHistory() {
		if !x.unspread {
			return r, nil
		}
		x.unspread = false
	}
	subject, spans, err := x.findValues(r)
	if err != nil || len(spans) == 0 {
		return r, err
	}
	spread, err := subject.Redact(view.All, spans, func(_, text string) string {
		// A value that lies across two strings is two coincidences.
		return cmp.Or(x.masks.MaskOf(text), text)
	})
	if errors.Is(err, jsondoc.ErrUnmaskable) {
		return r, nil
	}
	return spread, err
}

// findValues returns the places of the values, in the text of the request that it returns. It leaves out the passages
// that an earlier turn found to have none of these same values.
func (x *Exchange) findValues(r *view.Request) (*view.Request, []Span, error) {
	if !r.JudgesHistory() {
		spans, err := x.masks.Find(r.Text(view.All).String)
		return r, spans, err
	}
	stem := x.masks.Sum()
	var unknown []*view.Passage
	for _, p := range r.Passages(view.All) {
		if _, hasNone := x.host.memo.Get(stem.Then(p.Sum)); !hasNone {
			unknown = append(unknown, p)
		}
	}
	if unknown == nil {
		return r, nil, nil
	}
	subject := r.Only(unknown)
	text := subject.Text(view.All)
	spans, err := x.masks.Find(text.String)
	if err != nil {
		return r, nil, err
	}
	rest := spans
	for i, p := range unknown {
		for len(rest) > 0 && rest[0].End <= text.Starts[i] {
			rest = rest[1:]
		}
		isLast := i == len(unknown)-1
		if len(rest) == 0 || !isLast && rest[0].Start >= text.Starts[i+1] {
			x.host.memo.Put(stem.Then(p.Sum), nil)
		}
	}
	return subject, spans, nil
}
