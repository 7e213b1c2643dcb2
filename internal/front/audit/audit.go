// Package audit writes the audit log: one JSON object to a line, which never holds checked text.
//
//	log := audit.New(file, os.Stderr)
//	defer log.Close()
//	h, err := host.Load(ctx, name, host.WithObserver(audit.Observe))
//
//	x := version.Begin(run)
//	ctx, trail := log.Follow(ctx, x) // every check of x under ctx is recorded
//	trail.Failed(stage, "too_large") // for a refusal that no check made
//
// The lines are a stored format. A field may be added, but any other change needs a new [Version].
package audit

import (
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Version is in every line. A line that has none is of version 1, where a redact, a withhold or an ask has
// the guard's own verdict, and an approved request has another ask.
const Version = 2

// maxValue bounds the values that a caller chooses, so that a few requests cannot fill the queue.
const maxValue = 1 << 10

// State says where the lines are going.
type State string

// The states.
const (
	OK State = "ok"
	// Stalled lines wait in memory for their reader.
	Stalled State = "stalled"
	// Diverted lines go to the spare output, since the first fails or its queue is full.
	Diverted State = "diverted"
	// Losing lines are only counted, since neither output takes them.
	Losing State = "losing"
)

// Log is an audit log. It is safe for concurrent use, and a reader that stalls or exits does not hold up its callers.
type Log struct {
	// Heard, if set before the first check, is given the Record of each line of a Trail, and of each exchange that passed.
	Heard func(*Record)

	out, spare *Writer

	diverted, lost atomic.Int64
	// gap counts the lines that out has missed and has not yet been told of.
	gap atomic.Int64
}

// New returns a log that writes to out. Lines that out does not take go to spare. A nil out discards, and spare may be nil.
func New(out, spare io.Writer) *Log {
	l := &Log{}
	if out == nil {
		return l
	}
	l.out = &Writer{to: out, missed: l.divert, caughtUp: l.markGap}
	if spare != nil {
		l.spare = &Writer{to: spare, missed: l.lose}
	}
	return l
}

// Event records something other than a check, such as a reload. Its fields are pairs of a key and a value.
func (l *Log) Event(name string, fields ...any) {
	if l.out != nil {
		_, _ = l.out.Write(encode(name, fields...))
	}
}

// usualLine spares most lines from growing.
const usualLine = 512

func encode(event string, fields ...any) []byte {
	line := make(jsondoc.Object, 0, usualLine).
		Text("time", time.Now().Format(time.RFC3339Nano)).
		Text("event", event).
		Int("version", Version)
	for i := 0; i+1 < len(fields); i += 2 {
		key, _ := fields[i].(string)
		switch value := fields[i+1].(type) {
		case string:
			line = line.Text(key, bounded(value))
		case float64:
			line = line.Add(key, strconv.AppendFloat(nil, value, 'f', -1, 64))
		default:
			line = line.Add(key, jsondoc.Encode(value))
		}
	}
	return append(line.JSON(), '\n')
}

func bounded(text string) string {
	if len(text) <= maxValue {
		return text
	}
	return strings.ToValidUTF8(text[:maxValue], "") + "…"
}

func (l *Log) divert(line []byte) {
	l.gap.Add(1)
	l.diverted.Add(1)
	if l.spare == nil {
		l.lose(line)
		return
	}
	_, _ = l.spare.Write(line)
}

func (l *Log) lose([]byte) { l.lost.Add(1) }

// markGap tells a reader that has come back how many lines it missed.
func (l *Log) markGap(w io.Writer) {
	missed := l.gap.Load()
	if missed == 0 {
		return
	}
	if _, err := w.Write(encode("audit_gap", "lines", missed)); err == nil {
		l.gap.Add(-missed)
	}
}

// State reports where a line would go now.
func (l *Log) State() State {
	if l.out == nil {
		return OK
	}
	state := l.out.state()
	hasSpare := l.spare != nil && l.spare.state() != Diverted
	if state == Diverted && !hasSpare {
		return Losing
	}
	return state
}

// Missed counts the lines that the first output did not take, and those of them that the spare did not take either.
func (l *Log) Missed() (diverted, lost int64) { return l.diverted.Load(), l.lost.Load() }

// Close gives each output a second to take the lines that wait. Call Missed afterwards to learn whether any were lost.
func (l *Log) Close() {
	for _, w := range []*Writer{l.out, l.spare} {
		if w != nil {
			w.Close()
		}
	}
}
