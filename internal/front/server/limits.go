package server

import (
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

const writePiece = 1 << 20

// enter reads the body, and takes a place and memory among the requests under way. leave must follow, whatever it returns.
// The place comes after the body, so that uploads which stall cannot take them all.
func (c *call) enter() *wire.Refusal {
	if c.server.active.Load() >= int64(c.Server.MaxConcurrent) {
		return c.full()
	}
	if r := c.readBody(); r != nil {
		return r
	}
	c.entered = true
	if c.server.active.Add(1) > int64(c.Server.MaxConcurrent) {
		return c.full()
	}
	return c.takeMemory()
}

func (c *call) leave() {
	if c.entered {
		c.server.active.Add(-1)
	}
	c.uploading.shrink(0)
	c.working.shrink(0)
}

func (c *call) full() *wire.Refusal {
	return c.busy("more than %d requests are under way", c.Server.MaxConcurrent)
}

func (c *call) busy(format string, args ...any) *wire.Refusal {
	c.Header().Set("Retry-After", "1")
	return refusal(http.StatusTooManyRequests, "overloaded", format, args...)
}

func tooLarge(limit int) *wire.Refusal {
	return refusal(http.StatusRequestEntityTooLarge, "request_too_large", "the request is larger than %s", humanize.IBytes(uint64(limit)))
}

// WriteHeader implements http.ResponseWriter.
func (c *call) WriteHeader(status int) {
	c.status = status
	c.keepRequestID()
	c.allowWrite()
	c.ResponseWriter.WriteHeader(status)
}

// Write drops a client that stops reading. The time is for each piece, so a long stream is not cut off.
func (c *call) Write(p []byte) (written int, err error) {
	if c.status == 0 {
		c.status = http.StatusOK
		c.keepRequestID()
	}
	for n := 0; written < len(p) && err == nil; written += n {
		c.allowWrite()
		n, err = c.ResponseWriter.Write(p[written:min(written+writePiece, len(p))])
	}
	return written, err
}

func (c *call) allowWrite() {
	_ = http.NewResponseController(c.ResponseWriter).SetWriteDeadline(time.Now().Add(c.Server.ClientTimeout))
}

// Unwrap lets http.ResponseController flush.
func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }
