package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// A stream relays one streamed completion. It puts each choice together as an unstreamed one, and sends ahead
// only what a flow has cleared, and fields that it does not know.
type stream struct {
	judge *Judge
	out   *eventWriter
	// choices is in the order of their indexes.
	choices []*choice
	// last is the latest chunk with a choice. envelope is what was last sent around the choices.
	last, usage document.Value
	envelope    []byte
	// tail holds the chunks that finish a choice or count tokens, which follow all text.
	tail [][]byte
	size int
}

type choice struct {
	index           int
	message, echoes merged
	flows           map[string]*flow
	begun, finished bool
}

// relay reads the upstream's events until they end or a block is certain, and settles the stream.
func (s *stream) relay(ctx context.Context, body io.Reader) *Refusal {
	events := newEventReader(body, maxReplyBytes)
	for {
		data, err := events.next()
		var chunk document.Value
		switch data = bytes.TrimSpace(data); {
		case string(data) == "[DONE]", errors.Is(err, io.EOF) && s.finished():
			return s.settle(ctx, nil)
		case err != nil:
			return s.settle(ctx, upstreamFailure(ctx, "the upstream's stream broke off", err).json())
		case len(data) > 0:
			chunk, err = document.ParseValue(data)
		}
		if chunk.Member("error").IsSet() {
			return s.settle(ctx, append(member([]byte{'{'}, "error", chunk.Member("error").JSON()), '}'))
		}
		if err == nil {
			err = s.add(ctx, chunk)
		}
		if err != nil {
			return s.settle(ctx, unreadable(err).json())
		}
		if r := s.stopEarly(ctx); r != nil {
			return r
		}
		s.out.flush()
	}
}

func (s *stream) finished() bool {
	return len(s.choices) > 0 && !slices.ContainsFunc(s.choices, func(c *choice) bool { return !c.finished })
}

// stopEarly spares the upstream the rest of a reply that is sure to be blocked.
func (s *stream) stopEarly(ctx context.Context) *Refusal {
	for _, c := range s.choices {
		for key, f := range c.flows {
			if f.doomed {
				f.doomed = false
				if _, r := s.judge.Output(ctx, f.field, c.message.get(key).appendTo(nil)); r != nil {
					return r
				}
			}
		}
	}
	return nil
}

func (s *stream) add(ctx context.Context, chunk document.Value) error {
	choices, usage := chunk.Member("choices"), chunk.Member("usage")
	if err := chunk.CheckCase("choices"); err != nil {
		return err
	}
	if usage.IsSet() {
		s.usage = usage
	} else if choices.Kind() != abi.Array && !chunk.Member("id").IsSet() {
		// This is no chunk of a completion, so there is no telling where its text is.
		return nil
	}
	closing := choices.Count() <= 0 && (usage.IsSet() || len(s.tail) > 0)
	for item := range choices.Items() {
		c, err := s.choice(item)
		if err != nil {
			return err
		}
		c.finished = c.finished || hasText(item.Member("finish_reason"))
		s.last, closing = chunk, closing || c.finished
	}

	envelope := s.open(chunk)
	list, news := []byte{'['}, !bytes.Equal(envelope, s.envelope)
	for item := range choices.Items() {
		c, _ := s.choice(item)
		forward, more, err := s.addChoice(ctx, c, item, closing)
		if err != nil {
			return err
		}
		if len(list) > 1 {
			list = append(list, ',')
		}
		list, news = append(list, forward...), news || more
	}
	out := append(member(slices.Clip(envelope), "choices", append(list, ']')), '}')
	if closing {
		s.tail, s.size = append(s.tail, out), s.size+len(out)
	} else if news {
		s.envelope = envelope
		s.out.add(out)
	}
	if s.size+len(s.out.pending) > maxReplyBytes {
		return errReplySize
	}
	return nil
}

// open returns a chunk without its choices or closing brace. OpenAI pads each chunk to hide the length
// of its token, which means nothing once tokens are joined.
func (s *stream) open(chunk document.Value) []byte {
	out := make([]byte, 1, len(chunk.JSON()))
	out[0] = '{'
	for key, value := range chunk.Members() {
		if name := string(key.Bytes()); name != "choices" && name != "obfuscation" {
			out = member(out, name, value.JSON())
		}
	}
	return out
}

func (s *stream) choice(item document.Value) (*choice, error) {
	index, err := 0, error(nil)
	if v := item.Member("index"); v.IsSet() {
		index, err = strconv.Atoi(string(v.JSON()))
	}
	if err != nil || index < 0 || index >= maxChoices {
		return nil, fmt.Errorf("a choice's index is not from 0 to %d", maxChoices-1)
	}
	at, found := slices.BinarySearchFunc(s.choices, index, func(c *choice, index int) int { return cmp.Compare(c.index, index) })
	if !found {
		s.choices = slices.Insert(s.choices, at, &choice{index: index, message: merged{kind: abi.Object}, flows: map[string]*flow{}})
	}
	return s.choices[at], nil
}

// addChoice keeps what must be checked, and returns the rest with any text that is now cleared.
// news is false if that says nothing.
func (s *stream) addChoice(ctx context.Context, c *choice, item document.Value, closing bool) (out []byte, news bool, err error) {
	delta := item.Member("delta")
	if err := errors.Join(item.CheckCase(choiceKeys...), delta.CheckCase(messageKeys...)); err != nil {
		return nil, false, err
	}
	forward := []byte{'{'}
	if !closing {
		forward = c.openDelta()
		news = len(forward) > 1
	}
	for key, value := range delta.Members() {
		switch name := string(key.Bytes()); {
		case name == "role":
		case !slices.Contains(messageKeys, name):
			forward, news = member(forward, name, value.JSON()), news || value.IsSet()
		default:
			s.size += len(value.JSON())
			if err := c.message.addMember("", name, value); err != nil {
				return nil, false, err
			}
			if text := c.message.get(name); text.kind == abi.String && textFields[name] != "" && !closing {
				if c.flows[name] == nil {
					c.flows[name] = s.judge.newFlow(textFields[name])
				}
				if cleared := c.flows[name].advance(ctx, text.raw); cleared != "" {
					forward, news, s.out.begun = member(forward, name, quote(cleared)), true, true
				}
			}
		}
	}
	out = member(member([]byte{'{'}, "index", strconv.AppendInt(nil, int64(c.index), 10)), "delta", append(forward, '}'))
	for key, value := range item.Members() {
		switch name := string(key.Bytes()); {
		case slices.Contains(echoes, name):
			s.size += len(value.JSON())
			err = errors.Join(err, c.echoes.addMember("", name, value))
		case name != "index" && !slices.Contains(carriers, name):
			out, news = member(out, name, value.JSON()), news || value.IsSet()
		}
	}
	return append(out, '}'), news, err
}

// openDelta names the role once, as clients join it like any other string.
func (c *choice) openDelta() []byte {
	if c.begun {
		return []byte{'{'}
	}
	c.begun = true
	return []byte(`{"role":"assistant"`)
}
