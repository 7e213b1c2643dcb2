package proxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// maxRecorded bounds a reply that can be kept for an approval, as the upstream sent it.
const maxRecorded = 16 << 20

// keeping is the part of a call that keeps its reply for an approval, or delivers the one that was kept.
type keeping struct {
	// keeper is nil if no guard can ask about the reply, and recording is nil until there is one.
	keeper    *chain.Keeper
	recording *recording
	// caller is the request's context, if the reply is a kept one.
	caller context.Context
	// ended is true once the last event of a stream has been read.
	ended bool
}

// A recording copies a reply as it is read. Its data is a line of the JSON of a head, and then the body.
type recording struct {
	io.ReadCloser
	data []byte
	// err is why the data is not all of the reply.
	err error
}

type head struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
}

var errBrokeOff = errors.New("it broke off")

func (r *recording) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if len(r.data)+n > maxRecorded {
		r.data, r.err = nil, chain.ErrTooLargeToKeep
	}
	if r.err == nil {
		r.data = append(r.data, p[:n]...)
	}
	return n, err
}

// resume comes before the request's guards.
func (c *call) resume(r *http.Request) *chain.Stop {
	if c.route.job > compacts {
		return nil
	}
	c.keeper = c.exchange.Keeper(r.Context(), func() []byte { return c.identity(r) })
	return c.keeper.Resume(r.Context())
}

// identity leaves out the order of keys and white space. It has the upstream's key, since one caller must not get
// a reply that another's has paid for.
func (c *call) identity(r *http.Request) []byte {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %q", c.upstream.URL, r.URL.Path, r.URL.RawQuery)
	for _, name := range credentialHeaders {
		fmt.Fprintf(digest, " %q", r.Header[name])
	}
	digest.Write(jsondoc.Normalised(c.Request.JSON()))
	return digest.Sum(nil)
}

// fetch returns the kept reply, or else the upstream's.
func (c *call) fetch(r *http.Request, path string) (res *http.Response, refusal *wire.Refusal) {
	if kept := c.keeper.Reply(r.Context()); kept != nil {
		c.caller = r.Context()
		res, refusal = replay(kept)
	} else {
		res, refusal = c.upstream.call(r, path, c.Request.JSON(), "application/json")
	}
	if c.keeper != nil && refusal == nil {
		c.recording = &recording{ReadCloser: res.Body, data: append(jsondoc.Encode(head{res.StatusCode, res.Header}), '\n')}
		res.Body = c.recording
	}
	return res, refusal
}

func replay(recorded []byte) (*http.Response, *wire.Refusal) {
	line, body, _ := bytes.Cut(recorded, []byte("\n"))
	var h head
	if err := json.Unmarshal(line, &h); err != nil {
		return nil, wire.Unreadable(err)
	}
	h.Header.Del("Date")
	return &http.Response{StatusCode: h.Status, Header: h.Header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body))}, nil
}

// finishRecording reads the rest of a stream that a guard asked about before its end.
func (c *call) finishRecording(refusal *wire.Refusal) {
	if !c.waits(refusal) {
		return
	}
	var err error
	if !c.ended {
		_, err = io.Copy(io.Discard, io.LimitReader(c.recording, maxRecorded))
	}
	if err != nil || c.failure != nil {
		c.recording.err = errBrokeOff
	}
}

func (c *call) waits(refusal *wire.Refusal) bool {
	return c.recording != nil && refusal != nil && refusal.Code == wire.CodeApproval
}

// handOver spends a kept reply that has passed before any of its calls is sent, so that it is delivered at most once.
func (c *call) handOver(ctx context.Context) *wire.Refusal {
	if c.caller == nil {
		return nil
	}
	if err := c.caller.Err(); err != nil {
		return upstreamFailure(c.caller, "the kept reply was not delivered", err)
	}
	c.keeper.Drop(ctx)
	c.exchange.Keep(ctx)
	return nil
}

// keep decides what becomes of a reply that was refused, and returns what the caller is to be told.
func (c *call) keep(ctx context.Context, refusal *wire.Refusal) *wire.Refusal {
	switch {
	case c.waits(refusal):
		return c.keepWaiting(ctx, refusal)
	case refusal == nil, c.caller == nil:
	case refusal.RetryAfter > 0, refusal.Code == wire.CodeFailed, ctx.Err() != nil:
		// The kept reply may pass another time.
	default:
		c.keeper.Drop(ctx)
	}
	return refusal
}

func (c *call) keepWaiting(ctx context.Context, refusal *wire.Refusal) *wire.Refusal {
	var other *chain.Stop
	err := c.recording.err
	if err == nil {
		other, err = c.keeper.Keep(ctx, c.recording.data)
	} else {
		c.keeper.Drop(ctx)
	}
	if other != nil {
		return RefusalOf(other)
	}
	if err != nil {
		refusal.Message += fmt.Sprintf("; the reply could not be kept (%v), so a retry asks the model again", err)
	}
	return refusal
}
