package audit

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// maxQueued holds some 30,000 lines.
	maxQueued = 8 << 20
	// patience is how long a line may wait before its reader counts as stalled.
	patience     = 250 * time.Millisecond
	closeTimeout = time.Second
	// failureMemory is how long a failed write counts against an output that has not been tried since.
	failureMemory = 10 * time.Second
)

// Writer passes lines on in order, to a reader that may stall or exit. While the reader keeps up, Write returns
// once the line is written, so that a crash loses no record of an answer that was given. Otherwise the line is queued.
type Writer struct {
	to io.Writer
	// missed, if set, is given each line that could not be written.
	missed func(line []byte)
	// caughtUp, if set, may write a line of its own whenever a write has emptied the queue.
	caughtUp func(io.Writer)

	mu sync.Mutex
	// queue begins with the line that is being written.
	queue    []*queuedLine
	queued   int
	draining bool
	full     bool
	failedAt time.Time
	// drained is closed when draining ends.
	drained chan struct{}
	// torn says that a write failed halfway through a line. Only drain uses it.
	torn bool
}

type queuedLine struct {
	text    []byte
	added   time.Time
	settled chan struct{}
}

// NewWriter returns a Writer that drops the lines which cannot be written or queued. It suits an operator's log,
// which often shares its pipe with the audit log.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

// Write takes one line. It never fails.
func (w *Writer) Write(text []byte) (int, error) {
	line := &queuedLine{text: bytes.Clone(text), added: time.Now(), settled: make(chan struct{})}
	switch w.add(line) {
	case OK:
		await(line.settled, patience)
	case Diverted:
		w.miss(line)
	default:
	}
	return len(text), nil
}

func await(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func (w *Writer) add(line *queuedLine) State {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.full = w.queued+len(line.text) > maxQueued
	if w.full {
		return Diverted
	}
	w.queue = append(w.queue, line)
	w.queued += len(line.text)
	if !w.draining {
		w.draining, w.drained = true, make(chan struct{})
		go w.drain()
	}
	if w.isStalled() {
		return Stalled
	}
	return OK
}

func (w *Writer) isStalled() bool {
	return len(w.queue) > 0 && time.Since(w.queue[0].added) >= patience
}

func (w *Writer) state() State {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.full, time.Since(w.failedAt) < failureMemory:
		return Diverted
	case w.isStalled():
		return Stalled
	}
	return OK
}

func (w *Writer) drain() {
	for line := w.first(); line != nil; line = w.first() {
		err := w.writeLine(line.text)
		wasQueued, isLast := w.remove(line, err)
		switch {
		case err != nil && wasQueued:
			w.miss(line)
		case err == nil && isLast && w.caughtUp != nil:
			w.caughtUp(w.to)
		}
		close(line.settled)
	}
}

// first returns the line to write next. If there is none, draining ends.
func (w *Writer) first() *queuedLine {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) > 0 {
		return w.queue[0]
	}
	w.draining = false
	close(w.drained)
	return nil
}

// writeLine makes one write of a line, so that processes which share a file do not mix theirs.
func (w *Writer) writeLine(text []byte) error {
	if w.torn {
		text = append([]byte("\n"), text...)
	}
	n, err := w.to.Write(text)
	if n > 0 {
		w.torn = n < len(text)
	}
	return err
}

// remove takes a line off the queue, unless Close has done so.
func (w *Writer) remove(line *queuedLine, err error) (wasQueued, isLast bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.full, w.failedAt = false, time.Time{}
	if err != nil {
		w.failedAt = time.Now()
	}
	if len(w.queue) == 0 || w.queue[0] != line {
		return false, false
	}
	w.queue[0] = nil
	w.queue = w.queue[1:]
	w.queued -= len(line.text)
	return true, len(w.queue) == 0
}

func (w *Writer) miss(line *queuedLine) {
	if w.missed != nil {
		w.missed(line.text)
	}
}

// Close waits a second for the queue to empty, and gives up the lines that are left.
func (w *Writer) Close() {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	if drained == nil {
		return
	}
	await(drained, closeTimeout)

	w.mu.Lock()
	left := w.queue
	w.queue, w.queued = nil, 0
	w.mu.Unlock()
	for _, line := range left {
		w.miss(line)
	}
}
