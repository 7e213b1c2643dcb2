package wire

import (
	"net/http"
	"strings"
	"sync"
	"time"
)

// Writer writes one response: whole, or as events. It sends no event until Begin, so that an early block can still be
// an HTTP error. Only the keep-alive runs beside its caller.
type Writer struct {
	// pending holds the events that have not been sent.
	pending []byte

	mu sync.Mutex
	w  http.ResponseWriter
	// begun is true once events may go out, and started once the header has.
	begun, started, closed bool
	timer                  *time.Timer
	silence                time.Duration
	ping                   func() []byte
}

// NewWriter returns a Writer that must be closed before w's handler returns.
func NewWriter(w http.ResponseWriter) *Writer { return &Writer{w: w} }

// KeepAlive sends a sign of life after each silence, whatever is being waited for.
func (e *Writer) KeepAlive(silence time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.timer == nil {
		e.silence = silence
		e.timer = time.AfterFunc(silence, e.sendPing)
	}
}

// SetPing replaces the comment that keeps a connection alive, for clients that do not count comments.
// The function runs on another goroutine, but never during a Flush.
func (e *Writer) SetPing(ping func() []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ping = ping
}

func (e *Writer) sendPing() {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
	case e.ping != nil:
		e.send(e.ping())
	default:
		e.send([]byte(":\n"))
	}
}

// Header lets f change the response's header, unless that has gone.
func (e *Writer) Header(f func(http.Header)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.started {
		f(e.w.Header())
	}
}

// Whole sends a whole response and closes the Writer, unless events have gone out: then it reports false.
func (e *Writer) Whole(status int, contentType string, body []byte) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.started {
		return false
	}
	e.closed = true
	e.w.Header().Set("Content-Type", contentType)
	writeWhole(e.w, status, body)
	return true
}

// Refuse is Whole for an error.
func (e *Writer) Refuse(r *Refusal, body []byte) bool {
	e.Header(r.Advise)
	return e.Whole(r.Status, "application/json", body)
}

// AppendEvent appends an event, which may have no name.
func AppendEvent(out []byte, name string, data []byte) []byte {
	if name != "" && !strings.ContainsAny(name, "\r\n") {
		out = append(out, "event: "+name+"\n"...)
	}
	out = append(out, "data: "...)
	for _, c := range data {
		// JSON has line ends only between its tokens, where they mean nothing. Here they would end the event.
		if c != '\n' && c != '\r' {
			out = append(out, c)
		}
	}
	return append(out, "\n\n"...)
}

// Add queues an event.
func (e *Writer) Add(name string, data []byte) { e.pending = AppendEvent(e.pending, name, data) }

// Pending returns the size of the queue.
func (e *Writer) Pending() int { return len(e.pending) }

// Discard empties the queue, and reports whether any event has been sent.
func (e *Writer) Discard() (sent bool) {
	e.pending = nil
	return e.begun
}

// Begin lets the queue go out from now on.
func (e *Writer) Begin() { e.begun = true }

// Flush sends the queue, once the response has begun.
func (e *Writer) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.begun = e.begun || e.started
	if e.begun && len(e.pending) > 0 && !e.closed {
		e.send(e.pending)
		e.pending = e.pending[:0]
	}
}

// End sends the queue.
func (e *Writer) End() {
	e.Begin()
	e.Flush()
	e.Close()
}

// Close stops the keep-alive.
func (e *Writer) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	if e.timer != nil {
		e.timer.Stop()
	}
}

func (e *Writer) send(data []byte) {
	if !e.started {
		e.started = true
		h := e.w.Header()
		h.Set("Content-Type", "text/event-stream; charset=utf-8")
		h.Set("Cache-Control", "no-cache")
		h.Set("X-Accel-Buffering", "no")
	}
	// A failed write cancels the request's context, which ends the upstream's stream.
	_, _ = e.w.Write(data)
	_ = http.NewResponseController(e.w).Flush()
	if e.timer != nil {
		e.timer.Reset(e.silence)
	}
}
