package wire

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Writer writes one response: whole, or as events. It sends no event until Begin, so that an early block can still be
// an HTTP error. Only the keep-alive runs beside its caller.
type Writer struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	pending []event
	size    int
	// begun is true once events may go out, started once the header has, and sent once an event other than a ping has.
	begun, started, sent, closed bool
	timer                        *time.Timer
	silence                      time.Duration
	ping                         event
	// numberKey, if set, is the member that numbers the events.
	numberKey string
	number    int64
}

type event struct {
	name string
	data []byte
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

// SetPing replaces the comment that keeps a connection alive with an event.
func (e *Writer) SetPing(name string, data []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ping = event{name, data}
}

// Number has each event, which must be an object, numbered under a key as it goes out. Call it first.
func (e *Writer) Number(key string) { e.numberKey = key }

func (e *Writer) sendPing() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	e.begun = true
	out := e.drain()
	if e.ping.data != nil {
		e.send(e.appendEvent(out, e.ping))
	} else {
		e.send(append(out, ":\n"...))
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

func (e *Writer) appendEvent(out []byte, next event) []byte {
	if next.name != "" && !strings.ContainsAny(next.name, "\r\n") {
		out = append(out, "event: "+next.name+"\n"...)
	}
	data := next.data
	if e.numberKey != "" {
		data = jsondoc.Object(slices.Clip(data[:len(data)-1])).Int(e.numberKey, e.number).JSON()
		e.number++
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

func (e *Writer) drain() (out []byte) {
	for _, next := range e.pending {
		out = e.appendEvent(out, next)
		e.sent = true
	}
	e.pending, e.size = e.pending[:0], 0
	return out
}

// Add queues an event, which may have no name.
func (e *Writer) Add(name string, data []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending = append(e.pending, event{name, data})
	e.size += len(data)
}

// Pending returns the size of the queue.
func (e *Writer) Pending() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.size
}

// Discard empties the queue if none of the stream has been sent. It reports whether some has.
func (e *Writer) Discard() (sent bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.sent {
		e.pending, e.size = nil, 0
	}
	return e.sent
}

// Begin lets the queue go out from now on.
func (e *Writer) Begin() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.begun = true
}

// Flush sends the queue, once the response has begun.
func (e *Writer) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.begun && len(e.pending) > 0 && !e.closed {
		e.send(e.drain())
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
