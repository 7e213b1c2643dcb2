// Package proxy guards a call to a model on its way there and back, in any format.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const defaultKeepAlive = 15 * time.Second

// A call is one request and its reply.
type call struct {
	wire.Session
	exchange *chain.Exchange
	format   wire.Format
	upstream *Upstream
	// stream is nil unless the caller gets events.
	stream wire.Stream
	// reply is the upstream's, if that came whole.
	reply jsondoc.Value
	// failure is why a stream that was delivered in part broke off.
	failure *wire.Refusal
}

// Guard answers a request for the upstream's path. Its body has been read, and its headers are fit to forward.
// It returns the refusal or the failure that it answered with, if any.
func (u *Upstream) Guard(w http.ResponseWriter, r *http.Request, body []byte, format wire.Format, path string, x *chain.Exchange) *wire.Refusal {
	c := &call{exchange: x, format: format, upstream: u}
	c.Out, c.Judge = wire.NewWriter(w), c
	defer c.Out.Close()
	refusal := c.run(r, body, path)
	x.End(r.Context(), refusal == nil)
	if refusal == nil {
		return c.failure
	}
	c.refuse(refusal)
	return refusal
}

func (c *call) run(r *http.Request, body []byte, path string) *wire.Refusal {
	ctx := r.Context()
	if refusal := c.checkRequest(ctx, body); refusal != nil {
		return refusal
	}
	c.exchange.Keep(ctx)
	res, refusal := c.upstream.call(r, path, c.Request.JSON()) //nolint:bodyclose // The linter expects an error beside a response.
	if refusal != nil {
		return refusal
	}
	defer res.Body.Close()
	if encoding := res.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return wire.Unreadable(errors.New("it has a content encoding that was not asked for"))
	}
	c.Out.Header(func(h http.Header) { copyHeader(h, res.Header) })

	// The reply's own type decides how it is read, whatever the request asked for.
	kind := strings.ToLower(res.Header.Get("Content-Type"))
	isEvents := strings.HasPrefix(kind, "text/event-stream") || c.stream != nil && !strings.HasPrefix(kind, "application/json")
	if !isEvents || res.StatusCode >= http.StatusBadRequest {
		return c.whole(ctx, res)
	}
	if c.stream == nil {
		c.beginStream()
	}
	return c.relay(ctx, res.Body)
}

// checkRequest leaves what may go upstream in Request.
func (c *call) checkRequest(ctx context.Context, body []byte) *wire.Refusal {
	var err error
	if c.Request, err = jsondoc.Parse(body); err != nil {
		return wire.Invalid(err)
	}
	history, err := c.format.Request(c.Request)
	if err != nil {
		return wire.Invalid(err)
	}
	x := c.exchange
	x.Run.Proxied, x.Run.Model = true, c.Request.Member("model")
	stop := x.Request(ctx, history)
	c.Request = x.History.Body
	if c.Request.Member("stream").IsTrue() {
		c.NeedsUsage = x.CountsTokens()
		c.beginStream()
	}
	return RefusalOf(stop)
}

func (c *call) beginStream() {
	c.stream = c.format.NewStream(&c.Session)
	c.Out.KeepAlive(cmp.Or(c.upstream.KeepAlive, defaultKeepAlive))
}

func (c *call) whole(ctx context.Context, res *http.Response) *wire.Refusal {
	body, err := readReply(res)
	if err != nil {
		return upstreamFailure(ctx, "the upstream's reply broke off", err)
	}
	reply, err := jsondoc.Parse(body)
	if res.StatusCode >= http.StatusBadRequest || c.isOnlyFailure(reply) {
		return c.theirError(ctx, res.StatusCode, body)
	}
	if err != nil {
		return wire.Unreadable(err)
	}
	c.reply = reply
	checked, refusal := c.Reply(ctx, reply)
	if refusal != nil {
		return refusal
	}
	if !c.Out.Whole(res.StatusCode, "application/json", checked.JSON()) {
		return wire.BadUpstream("the upstream was asked for a stream, and after a long wait sent a whole reply")
	}
	return nil
}

// isOnlyFailure reports whether a body is an error, which some servers send with status 200, and has no reply beside it.
func (c *call) isOnlyFailure(body jsondoc.Value) bool {
	if !c.format.Failure(body).IsSet() {
		return false
	}
	_, err := c.format.Reply(body)
	return errors.Is(err, wire.ErrNoReply)
}

func readReply(res *http.Response) ([]byte, error) {
	if res.ContentLength < 0 || res.ContentLength > 1<<20 {
		body, err := io.ReadAll(io.LimitReader(res.Body, wire.MaxReplyBytes+1))
		if len(body) > wire.MaxReplyBytes {
			return nil, wire.ErrReplySize
		}
		return body, err
	}
	body := make([]byte, res.ContentLength)
	_, err := io.ReadFull(res.Body, body)
	return body, err
}

// relay reads the upstream's events until they end or a block is certain, and settles the stream.
func (c *call) relay(ctx context.Context, body io.Reader) *wire.Refusal {
	events := wire.NewEventReader(body, wire.MaxReplyBytes)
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
				return refusal
			}
			c.Out.Flush()
		}
	}
	// A caller who hangs up has had some of the text, so the check and its record go ahead.
	return c.stream.Settle(context.WithoutCancel(ctx), c.failure)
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

func (c *call) refuse(r *wire.Refusal) {
	if r.Theirs != nil && c.passOn(r) {
		return
	}
	switch {
	case c.stream != nil:
		c.stream.Refuse(r)
	case r.Reply == "":
		c.Out.Refuse(r, c.format.Refusal(r))
	default:
		c.Out.Whole(http.StatusOK, "application/json", c.format.StandIn(r, c.Request, c.reply))
	}
}

// passOn sends an upstream's error that is not JSON, under its own type. It reports false if that is not what happened.
// No event can carry such a body, so the refusal then loses it.
func (c *call) passOn(r *wire.Refusal) bool {
	if json.Valid(r.Theirs) {
		return false
	}
	body := r.Theirs
	r.Theirs = nil
	kind := "text/plain"
	c.Out.Header(func(h http.Header) { kind = cmp.Or(h.Get("Content-Type"), kind) })
	return c.Out.Whole(r.Status, kind, body)
}
