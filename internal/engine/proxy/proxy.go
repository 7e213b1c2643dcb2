// Package proxy guards a call to a model on its way there and back, in any format.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const (
	defaultKeepAlive = 15 * time.Second
	// maxEmbeddingBytes has room for 2,048 vectors of 3,072 numbers, written out.
	maxEmbeddingBytes = 256 << 20
)

// A call is one request and its reply.
type call struct {
	wire.Session
	exchange *chain.Exchange
	route    *Route
	format   wire.Format
	upstream *Upstream
	// stream is nil unless the caller gets events.
	stream wire.Stream
	// reply is the upstream's, if that came whole.
	reply jsondoc.Value
	// failure is why a stream that was delivered in part broke off.
	failure *wire.Refusal
	keeping
}

// Guard answers a request for the upstream's path. Its body has been read, and its headers are fit to forward.
// It returns the refusal or the failure that it answered with, if any.
func (u *Upstream) Guard(w http.ResponseWriter, r *http.Request, body []byte, route *Route, path string, x *chain.Exchange) *wire.Refusal {
	c := &call{exchange: x, route: route, format: route.Format, upstream: u}
	c.Out, c.Judge = wire.NewWriter(w), c
	defer c.Out.Close()
	refusal := c.run(r, body, path)
	refusal = c.keep(r.Context(), refusal)
	// Counting a prompt's tokens must not spend what sending it will need.
	x.End(r.Context(), refusal == nil && route.job != counts)
	c.keeper.Release(r.Context())
	if refusal == nil {
		return c.failure
	}
	c.refuse(refusal)
	return refusal
}

func (c *call) run(r *http.Request, body []byte, path string) *wire.Refusal {
	ctx := r.Context()
	if refusal := c.checkRequest(r, body); refusal != nil {
		return refusal
	}
	if c.route.job != counts {
		c.exchange.Keep(ctx)
	}
	res, refusal := c.fetch(r, path) //nolint:bodyclose // The linter expects an error beside a response.
	if refusal != nil {
		return refusal
	}
	defer res.Body.Close()
	if encoding := res.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return wire.Unreadable(errors.New("it has a content encoding that was not asked for"))
	}
	c.Out.Header(func(h http.Header) { copyHeader(h, res.Header) })

	if c.route.job >= embeds && res.StatusCode < http.StatusBadRequest {
		return c.textless(ctx, res)
	}

	// The reply's own type decides how it is read, whatever the request asked for.
	kind := strings.ToLower(res.Header.Get("Content-Type"))
	isEvents := strings.HasPrefix(kind, "text/event-stream") || c.stream != nil && !strings.HasPrefix(kind, "application/json")
	if !isEvents || res.StatusCode >= http.StatusBadRequest {
		return c.whole(ctx, res)
	}
	if c.stream == nil {
		c.beginStream()
	}
	refusal = c.relay(ctx, res.Body)
	c.finishRecording(refusal)
	return refusal
}

// checkRequest leaves what may go upstream in Request.
func (c *call) checkRequest(r *http.Request, body []byte) *wire.Refusal {
	ctx := r.Context()
	var err error
	if c.Request, err = jsondoc.Parse(body); err != nil {
		return wire.Invalid(err)
	}
	history, refusal := c.read(ctx)
	if refusal != nil {
		return refusal
	}
	x := c.exchange
	x.Run.Proxied, x.Run.Model = true, c.Request.Member("model")
	stages := []abi.Stage{abi.Input, abi.Trajectory}
	if c.route.job == embeds {
		stages = stages[:1]
	}
	stop := c.resume(r)
	if stop == nil {
		stop = x.Request(ctx, history, stages...)
		c.Request = x.History.Body
	}
	c.noteMasks()
	if c.route.job == answers && c.Request.Member("stream").IsTrue() {
		c.NeedsUsage = x.CountsTokens()
		c.beginStream()
	}
	return RefusalOf(stop)
}

// textless passes on a reply that holds nothing that a model wrote.
func (c *call) textless(ctx context.Context, res *http.Response) *wire.Refusal {
	body, err := readReply(res, maxEmbeddingBytes)
	if err != nil {
		return upstreamFailure(ctx, "the upstream's reply broke off", err)
	}
	if c.route.job == stores {
		stored, _ := jsondoc.Parse(body)
		c.retain(ctx, stored, nil)
	}
	c.Out.Whole(res.StatusCode, cmp.Or(res.Header.Get("Content-Type"), "application/json"), body)
	return nil
}

func (c *call) beginStream() {
	c.stream = c.format.NewStream(&c.Session)
	c.Out.KeepAlive(cmp.Or(c.upstream.KeepAlive, defaultKeepAlive))
}

func (c *call) whole(ctx context.Context, res *http.Response) *wire.Refusal {
	body, err := readReply(res, wire.MaxReplyBytes)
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

func readReply(res *http.Response, limit int) ([]byte, error) {
	if res.ContentLength < 0 || res.ContentLength > 1<<20 {
		body, err := io.ReadAll(io.LimitReader(res.Body, int64(limit)+1))
		if len(body) > limit {
			return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
		}
		return body, err
	}
	body := make([]byte, res.ContentLength)
	_, err := io.ReadFull(res.Body, body)
	return body, err
}

func (c *call) refuse(r *wire.Refusal) {
	if r.Theirs != nil && c.passOn(r) {
		return
	}
	// Claude Code answers an error that it does not know by trying again with fewer features, which costs a completion each time.
	if c.exchange.Run.Client == claudeCode && r.Guard != "" && r.Final {
		r.Reply = cmp.Or(r.Reply, r.Message)
	}
	switch {
	case c.upstream.refused != nil && r.Cause != nil:
		c.Out.Close()
		c.upstream.refused(r)
	case c.stream != nil:
		c.stream.Refuse(r)
	case r.Reply == "" || c.route.job != answers:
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
