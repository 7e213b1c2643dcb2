package chat

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

var done = []byte("[DONE]")

func (s *stream) Settle(ctx context.Context, failure *wire.Refusal) *wire.Refusal {
	if failure != nil && !slices.ContainsFunc(s.choices, (*choice).hasSpoken) {
		return failure
	}
	whole, err := jsondoc.Parse(s.completion(failure != nil))
	if err != nil {
		return wire.Unreadable(err)
	}
	checked, r := s.Judge.Reply(ctx, whole)
	if r != nil {
		return r
	}
	var rests [][]byte
	for i, item := range slices.Collect(checked.Member("choices").Items()) {
		deltas, r := s.choices[i].rest(item)
		if r != nil {
			return r
		}
		rests = append(rests, deltas...)
	}
	// Clients add up the usage of all chunks.
	envelope := s.open(s.last, "usage")
	for key := range s.beside {
		s.beside[key] = checked.Member(key)
	}
	envelope = s.beside.addTo(envelope)
	for _, rest := range rests {
		s.Out.Add("", withChoices(envelope, rest))
	}
	for _, chunk := range s.tail {
		s.Out.Add("", chunk)
	}
	if failure != nil {
		s.Out.Add("", failure.OpenAI())
	} else {
		s.Out.Add("", done)
	}
	s.Out.End()
	return nil
}

func (c *choice) hasSpoken() bool {
	return slices.ContainsFunc(c.message.keys, func(key string) bool {
		said := c.message.members[key]
		return said.kind != abi.String || len(said.raw) > 0
	})
}

func (s *stream) completion(broken bool) []byte {
	choices := make([][]byte, len(s.choices))
	for i, c := range s.choices {
		if broken && !c.finished {
			// Half a call is not the call that the model meant, and nothing may run it. Its echoes go too.
			c.message.keys = slices.DeleteFunc(c.message.keys, func(key string) bool {
				return key == "tool_calls" || key == "function_call" || slices.Contains(echoes, key)
			})
			c.echoes = merged{}
		}
		out := c.beside.addTo(jsondoc.Object{}.Add("message", c.message.appendTo(nil)))
		for _, key := range c.echoes.keys {
			out = out.Add(key, c.echoes.members[key].appendTo(nil))
		}
		choices[i] = out.JSON()
	}
	out := jsondoc.Object{}.Add("choices", jsondoc.Array(choices...))
	if _, held := s.beside["usage"]; !held {
		out = out.Add("usage", s.usage.JSON())
	}
	return s.beside.addTo(out).JSON()
}

// rest turns a checked choice into the deltas that complete it. The reasoning has its own, since some clients
// take a delta for either reasoning or the answer.
func (c *choice) rest(checked jsondoc.Value) (deltas [][]byte, _ *wire.Refusal) {
	message := checked.Member("message")
	reasoning, r := c.unsent(message, true)
	if r != nil {
		return nil, r
	}
	if reasoning != nil {
		deltas = append(deltas, choiceDelta(c.index, reasoning).JSON())
	}
	answer, r := c.unsent(message, false)
	if answer == nil {
		answer = c.openDelta()
	}
	out := choiceDelta(c.index, answer)
	for key, value := range checked.Members() {
		if key.Str() != "message" {
			out = out.Add(key.Str(), value.JSON())
		}
	}
	return append(deltas, out.JSON()), r
}

// unsent returns a delta with what is left of the reasoning, or of all else. It is nil if nothing is.
func (c *choice) unsent(message jsondoc.Value, reasoning bool) (delta jsondoc.Object, _ *wire.Refusal) {
	for key, value := range message.Members() {
		name, raw := key.Str(), value.JSON()
		if isReasoning(name) != reasoning {
			continue
		}
		if f := c.flows[name]; f.HasSent() {
			rest, r := f.Rest(value)
			if r != nil {
				return nil, r
			}
			raw = jsondoc.Quote(rest)
		}
		if reasoning && string(raw) == `""` {
			continue
		}
		if delta == nil {
			delta = c.openDelta()
		}
		delta = delta.Add(name, raw)
	}
	return delta, nil
}

func (s *stream) Refuse(r *wire.Refusal) {
	sent := s.Out.Discard()
	if r.Reply == "" {
		if !s.Out.Refuse(r, r.OpenAI()) {
			s.Out.Add("", r.OpenAI())
			s.Out.End()
		}
		return
	}
	n := choicesWanted(s.Request)
	if len(s.choices) > 0 {
		n = max(n, s.choices[len(s.choices)-1].index+1)
	}
	envelope := standInEnvelope("chat.completion.chunk", r, s.Request, s.last)
	for i := range n {
		c, text := s.choiceAt(i), r.Reply
		c.hasRole = c.hasRole && sent
		if sent && c.flows["content"].HasSent() {
			text = "\n\n" + text
		}
		s.Out.Add("", withChoices(envelope, choiceDelta(i, c.openDelta().Text("content", text)).JSON()))
		s.Out.Add("", withChoices(envelope, jsondoc.Object{}.Int("index", int64(i)).Add("delta", []byte("{}")).Text("finish_reason", "stop").JSON()))
	}
	wantsUsage := s.usage.IsSet() || s.Request.At("/stream_options/include_usage").IsTrue()
	if wantsUsage && !s.hidesUsage {
		s.Out.Add("", withChoices(slices.Clip(envelope).Add("usage", usageOrZero(s.usage))))
	}
	s.Out.Add("", done)
	s.Out.End()
}
