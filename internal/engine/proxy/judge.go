package proxy

import (
	"context"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Filter implements wire.Judge.
func (c *call) Filter(field transcript.Field) wire.Filter { return c.exchange.Filter(field) }

// Text implements wire.Judge.
func (c *call) Text(ctx context.Context, field transcript.Field, text jsondoc.Value) (jsondoc.Value, *wire.Refusal) {
	x := c.exchange
	edits, stop := x.Text(ctx, &view.Request{
		Stage: abi.Output, Context: x.Run, History: x.History, Output: []jsondoc.Value{text}, Field: field, Aside: true,
	})
	return text.Edited(edits), RefusalOf(stop)
}

// Reply implements wire.Judge.
func (c *call) Reply(ctx context.Context, body jsondoc.Value) (jsondoc.Value, *wire.Refusal) {
	reply, err := c.format.Reply(body)
	if err != nil {
		return jsondoc.Value{}, wire.Unreadable(err)
	}
	edits, stop := c.exchange.Reply(ctx, reply)
	return body.Edited(edits), RefusalOf(stop)
}

// errorOpaque names the members of an upstream's error that clients go by.
var errorOpaque = transcript.KeysOf("type", "code", "id", "request_id")

// theirError checks an upstream's error, which may quote what the guards would not let through.
// One that may not go on keeps its status, so that the client still knows whether to try again.
func (c *call) theirError(ctx context.Context, status int, body []byte) *wire.Refusal {
	r := &wire.Refusal{Status: status, Code: wire.CodeUpstream, Message: "the upstream reported an error", Theirs: body}
	text, err := jsondoc.Parse(body)
	isJSON := err == nil
	if !isJSON {
		text = jsondoc.String(string(body))
	}
	edits, stop := c.exchange.Text(ctx, c.exchange.OtherText([]jsondoc.Value{text}, errorOpaque))
	switch {
	case stop != nil:
		r.Theirs, r.Decided = nil, true
		r.Message += ", which is withheld: " + stop.Message
	case len(edits) > 0 && isJSON:
		r.Theirs = text.Replace(edits)
	case len(edits) > 0:
		r.Theirs = text.Edited(edits).Bytes()
	}
	return r
}
