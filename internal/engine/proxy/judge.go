package proxy

import (
	"context"
	"errors"
	"net/http"
	"strings"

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
	if stop == nil {
		if refusal := c.handOver(ctx); refusal != nil {
			return jsondoc.Value{}, refusal
		}
	}
	if stop == nil && len(reply.Choices) > 0 {
		c.retain(ctx, body, reply.Choices[0].Transcript)
	}
	c.noteMasks()
	return body.Edited(edits), RefusalOf(stop)
}

// Seal implements wire.Judge.
func (c *call) Seal(ctx context.Context, text, signature jsondoc.Value) ([]byte, *wire.Refusal) {
	envelope, stop := c.exchange.Seal(ctx, text, signature)
	return envelope, RefusalOf(stop)
}

// Beside implements wire.Judge.
func (c *call) Beside(ctx context.Context, reply *transcript.Reply) ([]jsondoc.Replacement, *wire.Refusal) {
	edits, stop := c.exchange.Beside(ctx, reply)
	return edits, RefusalOf(stop)
}

// maskedHeader says whether the request, the reply or both had something masked or withheld.
const maskedHeader = "Guardrail-Masked"

func (c *call) noteMasks() {
	var where []string
	request, reply := c.exchange.Masked()
	if request {
		where = append(where, "request")
	}
	if reply {
		where = append(where, "reply")
	}
	if where != nil {
		c.Out.Header(func(h http.Header) { h.Set(maskedHeader, strings.Join(where, ", ")) })
	}
}

// read reads the request, after what was kept of the turns that the provider holds.
func (c *call) read(ctx context.Context) (*transcript.Transcript, *wire.Refusal) {
	var history *transcript.Transcript
	var err error
	if stateful, ok := c.format.(wire.Stateful); ok {
		c.Request = stateful.Prepare(c.Request)
		name, without := stateful.Recalls(c.Request)
		earlier, gap, stop := c.exchange.Recall(ctx, name, without)
		if stop != nil {
			return nil, RefusalOf(stop)
		}
		history, err = stateful.RequestAfter(c.Request, earlier, gap)
	} else {
		history, err = c.format.Request(c.Request)
	}
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return nil, refusal
	}
	if err != nil {
		return nil, wire.Invalid(err)
	}
	return history, nil
}

func (c *call) retain(ctx context.Context, body jsondoc.Value, reply *transcript.Transcript) {
	if stateful, ok := c.format.(wire.Stateful); ok {
		c.exchange.Retain(ctx, stateful.Retains(c.Request, body), reply)
	}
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
