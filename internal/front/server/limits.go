package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

const (
	// maxBuffered bounds the bodies of all requests under way. A check needs a few times its body's size.
	maxBuffered = 256 << 20
	// firstBuffer is what a request gets on the strength of its Content-Length, before it has sent anything.
	firstBuffer = 32 << 10
	writePiece  = 1 << 20
)

// enter takes a place among the requests under way, and reads the body. leave must follow, whatever it returns.
func (c *call) enter() *wire.Refusal {
	if c.server.active.Add(1) > int64(c.Server.MaxConcurrent) {
		return c.busy("more than %d requests are under way", c.Server.MaxConcurrent)
	}
	if c.r.Method != http.MethodPost {
		return nil
	}
	if encoding := c.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return refusal(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request must not be compressed")
	}
	return c.readBody()
}

func (c *call) leave() {
	c.server.active.Add(-1)
	c.server.buffered.Add(-c.buffered)
}

func (c *call) busy(format string, args ...any) *wire.Refusal {
	c.Header().Set("Retry-After", "1")
	return refusal(http.StatusTooManyRequests, "overloaded", format, args...)
}

func tooLarge(limit int) *wire.Refusal {
	return refusal(http.StatusRequestEntityTooLarge, "request_too_large", "the request is larger than %s", humanize.IBytes(uint64(limit)))
}

func (c *call) readBody() *wire.Refusal {
	most := c.Server.MaxBody
	if c.r.ContentLength > int64(most) {
		return tooLarge(most)
	}
	if c.r.ContentLength >= 0 {
		most = int(c.r.ContentLength)
	}
	for {
		if len(c.body) == cap(c.body) {
			size := min(max(4*cap(c.body), firstBuffer), most+1)
			more := int64(size) - c.buffered
			// Small requests are bounded by their number, so large ones cannot crowd them out.
			if c.buffered += more; c.server.buffered.Add(more) > maxBuffered && size > firstBuffer {
				return c.busy("the requests under way hold more than %d MiB", maxBuffered>>20)
			}
			c.body = append(make([]byte, 0, size), c.body...)
		}
		n, err := c.r.Body.Read(c.body[len(c.body):cap(c.body)])
		switch c.body = c.body[:len(c.body)+n]; {
		case len(c.body) > most:
			return tooLarge(most)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return refusal(http.StatusRequestTimeout, "request_timeout", "the request did not arrive within %s", c.Server.ClientTimeout)
		case err != nil:
			return refusal(http.StatusBadRequest, "invalid_request", "the request broke off")
		}
	}
}

// WriteHeader implements http.ResponseWriter.
func (c *call) WriteHeader(status int) {
	c.status = status
	c.allowWrite()
	c.ResponseWriter.WriteHeader(status)
}

// Write drops a client that stops reading. The time is for each piece, so a long stream is not cut off.
func (c *call) Write(p []byte) (written int, err error) {
	if c.status == 0 {
		c.status = http.StatusOK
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
