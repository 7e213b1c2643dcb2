package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

const (
	// firstBuffer is what a request gets before it has sent anything. It takes no room.
	firstBuffer = 32 << 10
	// While others need what it holds, an upload must bring minProgress in each progressPeriod.
	minProgress    = 128 << 10
	progressPeriod = 2 * time.Second
)

func (c *call) readBody() *wire.Refusal {
	if c.r.Method != http.MethodPost {
		return nil
	}
	if encoding := c.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return refusal(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request must not be compressed")
	}
	most := c.Server.MaxBody
	if c.r.ContentLength > int64(most) {
		return tooLarge(most)
	}
	if c.r.ContentLength >= 0 {
		most = int(c.r.ContentLength)
	}
	c.server.arriving.Add(1)
	defer c.server.arriving.Add(-1)
	// The byte to spare shows where the body ends.
	c.body = make([]byte, 0, min(firstBuffer, most+1))
	for {
		switch err := c.fill(); {
		case len(c.body) > most:
			return tooLarge(most)
		case err != nil:
			return c.uploadEnded(err)
		}
		if r := c.growBody(most + 1); r != nil {
			return r
		}
	}
}

func (c *call) uploadEnded(err error) *wire.Refusal {
	switch {
	case errors.Is(err, io.EOF):
		c.uploading.shrink(cap(c.body))
		return nil
	case errors.Is(err, errStalled):
		return refusal(http.StatusRequestTimeout, "request_timeout", "the request stalled while others waited for its room")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusal(http.StatusRequestTimeout, "request_timeout", "the request did not arrive within %s", c.Server.ClientTimeout)
	}
	return refusal(http.StatusBadRequest, "invalid_request", "the request broke off")
}

// growBody takes room for the whole body at once, or uploads that each had a part could all wait for the rest.
// A body of unknown length first gets a small one's room, and leaves enough free for one such body to finish.
func (c *call) growBody(whole int) *wire.Refusal {
	room, limit, size := whole, ceiling(c.uploadRoom(), whole-1), whole
	if c.r.ContentLength < 0 {
		size = min(2*cap(c.body), whole)
	}
	if size <= smallBody && whole > smallBody+1 {
		room, limit = smallBody, limit-whole
	}
	if room > c.uploading.bytes {
		if r := c.await(&c.uploading, room, limit); r != nil {
			return r
		}
		// The wait was not the client's.
		_ = http.NewResponseController(c.ResponseWriter).SetReadDeadline(time.Now().Add(c.Server.ClientTimeout))
	}
	c.body = append(make([]byte, 0, size), c.body...)
	return nil
}

var errStalled = errors.New("the upload stalled")

// fill reads until the buffer is full or the body ends.
func (c *call) fill() (err error) {
	watch := c.watchUpload()
	for err == nil && len(c.body) < cap(c.body) {
		var n int
		n, err = c.r.Body.Read(c.body[len(c.body):cap(c.body)])
		c.body = c.body[:len(c.body)+n]
		watch.progress.Add(int64(n))
	}
	if watch.stop() {
		return errStalled
	}
	return err
}

// An uploadWatch cuts off an upload that stalls in the way of others. One that is in nobody's way has all of client_timeout.
type uploadWatch struct {
	progress atomic.Int64

	mu           sync.Mutex
	timer        *time.Timer
	stopped, cut bool
}

func (c *call) watchUpload() *uploadWatch {
	w, holdsRoom := &uploadWatch{}, c.uploading.bytes > 0
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(progressPeriod, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		stalled := w.progress.Swap(0) < minProgress
		inTheWay := holdsRoom && c.server.uploads.isWanted() || c.server.arriving.Load() > int64(c.Server.MaxConcurrent)
		switch {
		case w.stopped:
		case stalled && inTheWay:
			w.cut = true
			_ = http.NewResponseController(c.ResponseWriter).SetReadDeadline(time.Now())
		default:
			w.timer.Reset(progressPeriod)
		}
	})
	return w
}

// stop reports whether the upload was cut off.
func (w *uploadWatch) stop() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	return w.cut
}
