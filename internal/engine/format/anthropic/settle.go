package anthropic

import (
	"cmp"
	"context"
	"slices"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

func (s *stream) Settle(ctx context.Context, failure *wire.Refusal) *wire.Refusal {
	if !s.message.IsSet() || failure != nil && len(s.blocks) == 0 {
		return cmp.Or(failure, wire.Unreadable(errOrder))
	}
	if failure != nil {
		// Of a reply that broke off nothing may run, and half a block of another kind means nothing.
		s.blocks = slices.DeleteFunc(s.blocks, func(b *block) bool {
			_, isText := streamed[b.kind]
			return isCall(b.kind) || !b.stopped && !isText
		})
	}
	held, r := wire.CheckOther(ctx, s.Judge, s.format.Vocabulary.Opaque, s.held.Events()...)
	if r != nil {
		return r
	}
	checked, r := s.Judge.Reply(ctx, s.whole())
	if r != nil {
		return r
	}
	for i, block := range slices.Collect(checked.Member("content").Items()) {
		if i < s.settled {
			continue
		}
		if r := s.sendBlock(i, s.blocks[i], block); r != nil {
			return r
		}
		s.settled++
	}
	if failure != nil {
		s.Out.Add("error", s.format.Refusal(failure))
	} else {
		s.sendHeld(held)
	}
	s.Out.End()
	return nil
}

func (s *stream) sendHeld(events []jsondoc.Value) {
	last := ""
	for _, event := range events {
		last = event.Member("type").Str()
		s.Out.Add(last, event.JSON())
	}
	if last != "message_stop" {
		s.event("message_stop", nil)
	}
}

// whole returns the content and the count of tokens. The rest of the message has been checked by itself.
func (s *stream) whole() jsondoc.Value {
	blocks := make([][]byte, len(s.blocks))
	for i, b := range s.blocks {
		blocks[i] = b.json()
	}
	usage := s.message.Member("usage")
	for _, key := range []string{"input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		if later := s.usage.Member(key); later.IsSet() {
			usage = jsondoc.Assembled(usage.With(key, later.JSON()))
		}
	}
	return jsondoc.Assembled(jsondoc.Object{}.Add("id", s.message.Member("id").JSON()).Text("role", "assistant").
		Add("content", jsondoc.Array(blocks...)).Add("usage", usage.JSON()).JSON())
}

func (s *stream) Refuse(r *wire.Refusal) {
	sent := s.Out.Discard()
	if r.Reply == "" {
		if !s.Out.Refuse(r, s.format.Refusal(r)) {
			s.Out.Add("error", s.format.Refusal(r))
			s.Out.End()
		}
		return
	}
	index, text := 0, r.Reply
	if sent && s.message.IsSet() {
		index = s.settled
	} else {
		start := standIn(r, s.Request, s.message).Add("content", jsondoc.Array()).Add("stop_reason", jsondoc.Null)
		s.event("message_start", jsondoc.Object{}.Add("message", start.JSON()))
	}
	if sent && index < len(s.blocks) && s.blocks[index].opened {
		s.event("content_block_stop", indexed(index))
		index, text = index+1, "\n\n"+text
	}
	s.sendStart(index, textBlock(""))
	s.sendDelta(index, "text_delta", "text", jsondoc.Quote(text))
	s.event("content_block_stop", indexed(index))
	s.event("message_delta", jsondoc.Object{}.
		Add("delta", []byte(`{"stop_reason":"end_turn","stop_sequence":null}`)).
		Add("usage", jsondoc.Object{}.Int("output_tokens", s.usage.Member("output_tokens").Int()).JSON()).
		Add("guardrail", r.Mark()))
	s.event("message_stop", nil)
	s.Out.End()
}
