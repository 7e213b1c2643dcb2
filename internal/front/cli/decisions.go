package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const (
	pipeBuffer = 64 << 10
	// maxHeld is the longest that a decision waits for later ones, which a model may be slow to give.
	maxHeld = 20 * time.Millisecond
)

// A decisionWriter prints decisions as JSON Lines, several at a time while requests are waiting.
type decisionWriter struct {
	line  bytes.Buffer
	timer *time.Timer

	mu  sync.Mutex
	out *bufio.Writer
}

func newDecisionWriter(w io.Writer) *decisionWriter {
	d := &decisionWriter{out: bufio.NewWriterSize(w, pipeBuffer)}
	// The writer keeps its error for the next call.
	d.timer = time.AfterFunc(maxHeld, func() { _ = d.flush() })
	return d
}

func (w *decisionWriter) write(d host.Decision) error {
	line, err := w.encode(d)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.out.Buffered() == 0 {
		w.timer.Reset(maxHeld)
	}
	_, err = w.out.Write(line)
	return err
}

// encode is printJSON with a short cut for the value that a pass carries, over which encoding/json takes longer than the guards.
func (w *decisionWriter) encode(d host.Decision) ([]byte, error) {
	// The value is the last member, so it takes the place of a stand-in at the end of the line.
	const standIn, after = "0", "}\n"
	var carried []byte
	for _, field := range []*json.RawMessage{&d.Messages, &d.Output, &d.Tool} {
		if len(*field) > 0 {
			carried, *field = *field, json.RawMessage(standIn)
		}
	}
	w.line.Reset()
	if err := printJSON(&w.line, d); err != nil || carried == nil {
		return w.line.Bytes(), err
	}
	w.line.Truncate(w.line.Len() - len(standIn+after))
	w.line.Grow(len(carried) + len(after))
	w.line.Write(jsondoc.AppendCompact(w.line.AvailableBuffer(), carried))
	w.line.WriteString(after)
	return w.line.Bytes(), nil
}

func (w *decisionWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Flush()
}

// flushingBefore returns in, for a caller that may wait for its decisions before it sends more.
func (w *decisionWriter) flushingBefore(in io.Reader) io.Reader {
	return bufio.NewReaderSize(flushingReader{in, w}, pipeBuffer)
}

type flushingReader struct {
	in  io.Reader
	out *decisionWriter
}

func (r flushingReader) Read(p []byte) (int, error) {
	_ = r.out.flush()
	return r.in.Read(p)
}
