package litellm

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

func (c *Call) response(ctx context.Context, x *chain.Exchange) ([]string, *wire.Refusal) {
	var err error
	if messages := c.body.Member("structured_messages"); messages.IsSet() {
		if x.History, err = format.Messages(messages); err != nil {
			return nil, wire.Invalid(err)
		}
	}
	if _, _, stop := x.Recall(ctx, c.name(), transcript.NoGap); stop != nil {
		return nil, proxy.RefusalOf(stop)
	}
	reply, err := c.reply()
	if err != nil {
		return nil, wire.Unreadable(err)
	}
	edits, stop := x.Reply(ctx, reply)
	if stop != nil {
		return nil, proxy.RefusalOf(stop)
	}
	if slices.ContainsFunc(edits, func(edit jsondoc.Replacement) bool { return !c.body.Member("texts").Holds(edit.Old) }) {
		return nil, cannotMask(abi.ToolCall)
	}
	texts := make([]string, len(c.texts))
	for i, text := range c.texts {
		texts[i] = text.Edited(edits).Str()
	}
	return texts, nil
}

// reply takes each text for a choice's answer, unless there are calls: then none is an answer.
func (c *Call) reply() (*transcript.Reply, error) {
	turns := slices.Collect(slices.Chunk(c.texts, 1))
	if c.body.Member("tool_calls").Count() > 0 {
		turns = [][]jsondoc.Value{c.texts}
	}
	reply := &transcript.Reply{Body: c.body}
	for _, texts := range turns {
		r := format.Vocabulary.NewReader()
		r.Bare("assistant", texts...)
		readCalls(r, c.body)
		t, err := r.Done()
		if err != nil {
			return nil, err
		}
		reply.Choices = append(reply.Choices, transcript.Choice{Transcript: t})
	}
	return reply, nil
}
