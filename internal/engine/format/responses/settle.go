package responses

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

func (s *stream) Settle(ctx context.Context, failure *wire.Refusal) *wire.Refusal {
	if failure == nil && !s.last.IsSet() {
		failure = wire.BadUpstream("the upstream's stream ended before its response did")
	}
	if failure != nil && len(s.items) == 0 {
		return failure
	}
	response := s.last.Member("response")
	if failure != nil {
		response = jsondoc.Assembled(s.created.With("status", jsondoc.Quote("failed")))
	}
	broken := failure != nil || s.last.Member("type").Str() == "response.failed"
	unknown, r := wire.CheckOther(ctx, s.Judge, s.format.Vocabulary.Opaque, s.unknown.Events()...)
	if r != nil {
		return r
	}
	output := s.output(response.Member("output"), broken)
	checked, r := s.Judge.Reply(ctx, jsondoc.Assembled(response.With("output", output)))
	if r != nil {
		return r
	}
	if r := s.sendRest(checked, broken); r != nil {
		return r
	}
	for _, event := range unknown {
		s.forward(event)
	}
	if failure != nil {
		s.fail(failure, checked)
	} else {
		s.event(strings.TrimPrefix(s.last.Member("type").Str(), "response."), jsondoc.Object{}.Add("response", checked.JSON()))
	}
	s.Out.End()
	return nil
}

// output returns the response's items, and leaves only those in s.items. An item is as its done event gave it, or else
// as the last event did, which some servers leave empty.
func (s *stream) output(final jsondoc.Value, broken bool) []byte {
	listed := slices.Collect(final.Items())
	for len(s.items) < len(listed) {
		s.items = append(s.items, &item{})
	}
	var kept []*item
	var all [][]byte
	for i, it := range s.items {
		whole := it.done
		if !whole.IsSet() && i < len(listed) {
			whole = listed[i]
		}
		if !whole.IsSet() {
			whole = it.soFar()
		}
		// Of a response that broke off nothing may run.
		if whole.IsSet() && (!broken || hasParts(whole.Member("type").Str())) {
			kept, all = append(kept, it), append(all, whole.JSON())
		}
	}
	s.items = kept
	return jsondoc.Array(all...)
}

// soFar returns an item that never came whole, made of the texts that did come.
func (it *item) soFar() jsondoc.Value {
	if len(it.parts) == 0 {
		return jsondoc.Value{}
	}
	out := it.added.Without("content", "summary")
	switch {
	case it.added.IsSet():
	case it.parts[0].kind.field == transcript.ReasoningField:
		out = out.Text("type", "reasoning")
	default:
		out = out.Text("type", "message").Text("role", "assistant")
	}
	lists := map[string][][]byte{}
	for _, p := range it.parts {
		lists[p.kind.list] = append(lists[p.kind.list], p.kind.part(wire.Quoted(p.text).JSON()))
	}
	for _, list := range slices.Sorted(maps.Keys(lists)) {
		out = out.Add(list, jsondoc.Array(lists[list]...))
	}
	return jsondoc.Assembled(out.JSON())
}

func (s *stream) sendRest(checked jsondoc.Value, broken bool) *wire.Refusal {
	if !s.created.IsSet() {
		s.open(opening(checked))
	}
	for i, whole := range slices.Collect(checked.Member("output").Items()) {
		if i < s.settled {
			continue
		}
		if r := s.sendItem(i, s.items[i], whole, !broken || s.items[i].done.IsSet()); r != nil {
			return r
		}
		s.settled++
	}
	return nil
}

// opening returns a response as it was when it began.
func opening(response jsondoc.Value) jsondoc.Value {
	return jsondoc.Assembled(response.Without("status", "output", "usage").Text("status", "in_progress").Add("output", jsondoc.Array()).JSON())
}

// fail says it twice. OpenAI's libraries raise an event that has an error, and Codex reads only response.failed, and
// tries again unless that has a code that it knows to be final.
func (s *stream) fail(r *wire.Refusal, response jsondoc.Value) {
	failure := jsondoc.Assembled(r.OpenAI()).Member("error")
	message := cmp.Or(failure.Member("message").Str(), r.Message)
	code := cmp.Or(failure.Member("code").Str(), r.Code)
	s.Out.Add("error", jsondoc.Object{}.
		Text("type", "error").Text("code", code).Text("message", message).Add("param", jsondoc.Null).Add("error", failure.JSON()).JSON())
	if r.Final {
		code = "invalid_prompt"
	}
	failed := response.Without("status", "error").
		Text("status", "failed").
		Add("error", jsondoc.Object{}.Text("code", code).Text("message", message).JSON())
	s.event("failed", jsondoc.Object{}.Add("response", failed.JSON()))
}

func (s *stream) Refuse(r *wire.Refusal) {
	sent := s.Out.Discard() && s.created.IsSet()
	if r.Reply == "" && s.Out.Refuse(r, r.OpenAI()) {
		return
	}
	response := jsondoc.Assembled(s.format.StandIn(r, s.Request, s.last.Member("response")))
	if !sent {
		s.open(opening(response))
	}
	if r.Reply == "" {
		s.fail(r, s.created)
		s.Out.End()
		return
	}
	index := 0
	if sent {
		index = s.settled
	}
	if sent && index < len(s.items) && s.items[index].announced {
		s.cutShort(index, s.items[index])
		index++
	}
	// Nothing of this item has been sent, so nothing can disagree with it.
	_ = s.sendItem(index, &item{}, response.At("/output/0"), true)
	s.event("completed", jsondoc.Object{}.Add("response", response.JSON()))
	s.Out.End()
}

// cutShort ends an item with the text that the client has had of it.
func (s *stream) cutShort(index int, it *item) {
	if len(it.parts) == 0 {
		return
	}
	it.parts, it.progress = it.parts[:1], nil
	it.parts[0].text = wire.Escaped(jsondoc.String(it.parts[0].flow.Sent()))
	_ = s.sendItem(index, it, jsondoc.Assembled(it.soFar().With("status", jsondoc.Quote("incomplete"))), true)
}
