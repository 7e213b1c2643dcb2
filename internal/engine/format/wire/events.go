package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// EventReader reads a text/event-stream as the HTML standard defines it, and keeps only each event's data.
type EventReader struct {
	lines *bufio.Scanner
	limit int
	// searched is how much of the line under way holds no line end. afterCR is true if a line feed would finish a CRLF.
	searched         int
	afterCR, started bool
}

// NewEventReader refuses an event that is larger than limit.
func NewEventReader(r io.Reader, limit int) *EventReader {
	e := &EventReader{lines: bufio.NewScanner(r), limit: limit}
	e.lines.Buffer(nil, limit)
	e.lines.Split(e.split)
	return e
}

// split ends a line at a carriage return without waiting to see what follows, which could take a while.
func (e *EventReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if e.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	for i := max(start, e.searched); i < len(data); i++ {
		if data[i] == '\n' || data[i] == '\r' {
			e.searched, e.afterCR = 0, data[i] == '\r'
			return i + 1, data[start:i], nil
		}
	}
	if e.searched = len(data); atEOF && len(data) > start {
		e.searched = 0
		return len(data), data[start:], nil
	}
	return 0, nil, nil
}

// Next returns the next event's data, which is the caller's to keep, or io.EOF. Events without data come out empty,
// as a sign of life. Unlike a browser it returns a last event that lacks its blank line, as OpenAI's clients do.
func (e *EventReader) Next() ([]byte, error) {
	var data []byte
	for e.lines.Scan() {
		line := e.lines.Bytes()
		if !e.started {
			line, e.started = bytes.TrimPrefix(line, []byte("\uFEFF")), true
		}
		if len(line) == 0 {
			return bytes.TrimSuffix(data, []byte("\n")), nil
		}
		if name, value, _ := bytes.Cut(line, []byte(":")); string(name) == "data" {
			if data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n'); len(data) > e.limit {
				return nil, e.tooLarge()
			}
		}
	}
	switch err := e.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, e.tooLarge()
	case err != nil:
		return nil, err
	case data != nil:
		return data[:len(data)-1], nil
	}
	return nil, io.EOF
}

func (e *EventReader) tooLarge() error {
	return fmt.Errorf("an event is larger than %d bytes", e.limit)
}
