package litellm

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// request checks the messages, for their roles, and carries the masks over to the texts, which are what LiteLLM applies.
func (c *Call) request(ctx context.Context, x *chain.Exchange) ([]string, *wire.Refusal) {
	before, err := c.transcript()
	if err != nil {
		return nil, wire.Invalid(err)
	}
	if stop := x.Request(ctx, before, abi.Input, abi.Trajectory); stop != nil {
		return nil, proxy.RefusalOf(stop)
	}
	masks, ok := changes(before, x.History)
	texts := make([]string, len(c.texts))
	offered := map[string]int{}
	for i, text := range c.texts {
		texts[i] = text.Str()
		if masked, found := masks[texts[i]]; found {
			offered[texts[i]]++
			texts[i] = masked
		}
	}
	if !ok || !coversAll(offered, masks, before) {
		return nil, cannotMask(abi.Input)
	}
	x.HandOver(ctx, c.name())
	return texts, nil
}

// coversAll reports whether LiteLLM has offered each masked text as often as the messages hold it.
// On /v1/responses it does not offer a tool's result, which may well repeat what the user said.
func coversAll(offered map[string]int, masks map[string]string, messages *transcript.Transcript) bool {
	held := map[string]int{}
	for _, e := range messages.Entries {
		for _, text := range e.Text {
			if _, masked := masks[text.Str()]; masked && isListed(e) {
				held[text.Str()]++
			}
		}
	}
	return maps.EqualFunc(held, offered, func(held, offered int) bool { return offered >= held })
}

// transcript takes a text that is in no message for the user's.
func (c *Call) transcript() (*transcript.Transcript, error) {
	var strays []int
	read := func(r *transcript.Reader, body jsondoc.Value) {
		if messages := body.Member("structured_messages"); messages.Count() > 0 {
			r.List(messages)
		} else {
			readCalls(r, body)
		}
		texts := slices.Collect(body.Member("texts").Items())
		for _, i := range strays {
			r.Bare("user", texts[i])
		}
	}
	t, err := format.Vocabulary.Read(c.body, read)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, e := range t.Entries {
		for _, text := range e.Text {
			known[text.Str()] = known[text.Str()] || isListed(e)
		}
	}
	for i, text := range c.texts {
		if !known[text.Str()] {
			strays = append(strays, i)
		}
	}
	if strays == nil {
		return t, nil
	}
	return format.Vocabulary.Read(c.body, read)
}

// isListed reports whether LiteLLM lists such an entry's strings among its texts.
func isListed(e transcript.Entry) bool {
	return e.Kind == transcript.ToolResult || e.Field == transcript.ContentField
}

// changes maps each text that was masked to what it became. It reports false for a change that no text can carry.
func changes(before, after *transcript.Transcript) (masks map[string]string, ok bool) {
	masks = map[string]string{}
	if len(before.Entries) != len(after.Entries) {
		return nil, false
	}
	for i, e := range before.Entries {
		if len(e.Text) != len(after.Entries[i].Text) {
			return nil, false
		}
		for n, old := range e.Text {
			masked := after.Entries[i].Text[n]
			if bytes.Equal(old.JSON(), masked.JSON()) {
				continue
			}
			earlier, seen := masks[old.Str()]
			disagrees := seen && earlier != masked.Str()
			if !isListed(e) || old.Kind() != abi.String || disagrees {
				return nil, false
			}
			masks[old.Str()] = masked.Str()
		}
	}
	return masks, true
}
