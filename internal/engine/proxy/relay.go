package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// relay reads the upstream's events until they end or a block is certain, and settles the stream.
func (c *call) relay(ctx context.Context, body io.Reader) *wire.Refusal {
	events := wire.NewEventReader(flushFirst{body, c.Out}, wire.MaxReplyBytes)
	for last := false; !last && c.failure == nil; {
		data, err := events.Next()
		data = bytes.TrimSpace(data)
		switch {
		case string(data) == "[DONE]", errors.Is(err, io.EOF) && c.stream.Complete():
			last = true
		case err != nil:
			c.failure = upstreamFailure(ctx, "the upstream's stream broke off", err)
		case len(data) > 0:
			var refusal *wire.Refusal
			if last, refusal = c.event(ctx, data); refusal != nil {
				c.Out.Flush()
				return refusal
			}
		}
	}
	c.Out.Flush()
	c.ended = true
	// A caller who hangs up has had some of the text, so the check and its record go ahead.
	return c.stream.Settle(context.WithoutCancel(ctx), c.failure)
}

// flushFirst sends what is queued before it waits for more, so events that arrive together leave in one write.
type flushFirst struct {
	io.Reader
	out *wire.Writer
}

func (r flushFirst) Read(p []byte) (int, error) {
	r.out.Flush()
	return r.Reader.Read(p)
}

func (c *call) event(ctx context.Context, data []byte) (last bool, _ *wire.Refusal) {
	event, err := jsondoc.Parse(data)
	if failure := c.format.Failure(event); failure.IsSet() {
		c.failure = c.theirError(ctx, wire.StatusOf(failure), jsondoc.Object{}.
			Add("type", event.Member("type").JSON()).Add("error", failure.JSON()).JSON())
		return true, nil
	}
	if err == nil {
		last, err = c.stream.Add(ctx, event)
	}
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return true, refusal
	}
	if err != nil {
		c.failure = wire.Unreadable(err)
	}
	return last, nil
}
