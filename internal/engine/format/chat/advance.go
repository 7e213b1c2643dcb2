package chat

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// answerFields maps the keys whose text follows the reasoning.
var answerFields = map[string]transcript.Field{"content": transcript.ContentField, "refusal": transcript.RefusalField}

func isReasoning(key string) bool { return slices.Contains(reasoningKeys, key) }

// noteOrder notices a server that reasons on after the answer has begun.
func (c *choice) noteOrder(delta jsondoc.Value) {
	for key, value := range delta.Members() {
		if c.answering && value.Kind() == abi.String && value.HasText() && isReasoning(key.Str()) {
			c.interleaved = true
		}
	}
	c.answering = c.answering || len(bytes.TrimSpace([]byte(delta.Member("content").Str()))) > 0
}

// advance sends what is newly cleared of a choice's texts. Clients rely on all reasoning coming before the answer.
// So the answer's first words end the reasoning, and where the two are interleaved the answer waits.
func (s *stream) advance(ctx context.Context, c *choice) *wire.Refusal {
	for _, key := range c.message.keys {
		if !isReasoning(key) {
			continue
		}
		cleared, r := s.cleared(ctx, c, key, transcript.ReasoningField)
		if r != nil {
			return r
		}
		s.sendText(c, key, cleared)
	}
	for _, key := range c.message.keys {
		field, isAnswer := answerFields[key]
		if !isAnswer || c.interleaved && !c.flows[key].HasSent() {
			continue
		}
		cleared, r := s.cleared(ctx, c, key, field)
		if r == nil && strings.TrimSpace(cleared) != "" {
			r = s.endReasoning(ctx, c)
		}
		if r != nil {
			return r
		}
		s.sendText(c, key, cleared)
	}
	return nil
}

func (s *stream) cleared(ctx context.Context, c *choice, key string, field transcript.Field) (string, *wire.Refusal) {
	text := c.message.get(key)
	if text.kind != abi.String {
		return "", nil
	}
	if c.flows[key] == nil {
		c.flows[key] = wire.NewFlow(s.Judge, field)
	}
	return c.flows[key].Advance(ctx, text.raw)
}

func (s *stream) endReasoning(ctx context.Context, c *choice) *wire.Refusal {
	for _, key := range c.message.keys {
		if c.flows[key] == nil || !isReasoning(key) {
			continue
		}
		rest, r := c.flows[key].End(ctx, c.message.get(key).raw)
		if r != nil {
			return r
		}
		s.sendText(c, key, rest)
	}
	return nil
}

func (s *stream) sendText(c *choice, key, text string) {
	if text == "" {
		return
	}
	// Clients add up the usage of all chunks.
	s.Out.Add("", withChoices(s.open(s.last, "usage"), choiceDelta(c.index, c.openDelta().Text(key, text)).JSON()))
	s.Out.Begin()
}
