// Package records splits a file of JSON Lines, or of JSON laid out in any other way, into its values.
package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Record is one value of a file. Its JSON may be faulty: Locate gives a fault its line in the file.
type Record struct {
	Line int
	JSON []byte
	// Err is set instead of JSON if the value is too large or could not be read.
	Err error
}

// Locate says where in the file a fault of this record lies.
func (r Record) Locate(err error) error {
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return &jsondoc.SyntaxError{Line: r.Line + syntax.Line - 1, Column: syntax.Column, Cause: syntax.Cause}
	}
	return fmt.Errorf("line %d: %w", r.Line, err)
}

// maxWhole bounds a file that is not JSON Lines, which has to be read before it can be split.
const maxWhole = 4 * abi.MaxRequestBytes

// Read yields the values of r in order; a top-level array counts as its items. In JSON Lines
// each line is yielded as soon as it has arrived, and a faulty one does not affect the next.
func Read(r io.Reader) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		in := &lines{Reader: bufio.NewReaderSize(textfile.NewReader(r), 64<<10)}
		first, ok := in.next()
		if !ok {
			return
		}
		if isOpening(first.JSON) {
			rest, err := io.ReadAll(io.LimitReader(in, maxWhole))
			whole := append(first.JSON[:len(first.JSON):len(first.JSON)], rest...)
			values, valid := split(whole, first.Line)
			switch {
			case err != nil:
				values = []Record{{Line: first.Line, Err: err}}
			case !valid && looksLikeLines(first.JSON, rest):
				values, in.Reader = []Record{first}, bufio.NewReader(io.MultiReader(bytes.NewReader(rest), in.Reader))
			case len(rest) == maxWhole:
				yield(Record{Line: first.Line, Err: fmt.Errorf("the file is larger than %d MiB; use JSON Lines", maxWhole>>20)})
				return
			}
			for _, v := range values {
				if !yield(v.trimmed()) {
					return
				}
			}
			first, ok = in.next()
		}
		for ok && yield(first.trimmed()) {
			first, ok = in.next()
		}
	}
}

func (r Record) trimmed() Record {
	r.JSON = bytes.TrimRight(r.JSON, " \t\r\n")
	return r
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// isOpening reports whether a line starts an array, or a value that goes on in the next line.
func isOpening(line []byte) bool {
	_, err := jsontext.NewDecoder(bytes.NewBuffer(line), lenient...).ReadValue()
	return errors.Is(err, io.ErrUnexpectedEOF) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("["))
}

// looksLikeLines tells JSON Lines whose first line is cut short from a faulty value that spans lines.
func looksLikeLines(first, rest []byte) bool {
	if string(bytes.TrimSpace(first)) == "[" {
		return false
	}
	for line := range bytes.Lines(rest) {
		if line[0] == '{' && jsontext.Value(line).IsValid(lenient...) {
			return true
		}
	}
	return false
}

// split returns the values of whole. From the first faulty one on, the rest is one record.
func split(whole []byte, line int) (values []Record, valid bool) {
	d, counted := jsontext.NewDecoder(bytes.NewBuffer(whole), lenient...), 0
	add := func(start, end int) {
		line += bytes.Count(whole[counted:start], []byte("\n"))
		values, counted = append(values, Record{Line: line, JSON: whole[start:end]}), start
	}
	for {
		start := int(d.InputOffset())
		var err error
		if kind := d.PeekKind(); kind == ']' || kind == '[' && d.StackDepth() == 0 {
			_, err = d.ReadToken()
		} else if value, readErr := d.ReadValue(); readErr == nil {
			add(int(d.InputOffset())-len(value), int(d.InputOffset()))
		} else {
			err = readErr
		}
		if errors.Is(err, io.EOF) {
			return values, true
		}
		if err != nil {
			rest := bytes.TrimLeft(whole[start:], ", \t\r\n")
			add(len(whole)-len(rest), len(whole))
			if jsontext.Value(rest).IsValid(lenient...) {
				// The fault is the separator, which must not let what follows pass as the last value.
				values[len(values)-1] = Record{Line: line, Err: errors.New("malformed JSON before this value")}
			}
			return values, false
		}
	}
}

type lines struct {
	*bufio.Reader
	number int
	done   bool
}

// next returns the next line that is not blank, with its line end.
func (l *lines) next() (Record, bool) {
	for !l.done {
		l.number++
		r := Record{Line: l.number}
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = l.ReadSlice('\n')
			if len(r.JSON)+len(piece) > abi.MaxRequestBytes+len("\r\n") {
				r.JSON, r.Err = nil, view.ErrTooLarge
			} else if r.Err == nil {
				r.JSON = append(r.JSON, piece...)
			}
		}
		if l.done = err != nil; l.done && !errors.Is(err, io.EOF) {
			r.JSON, r.Err = nil, err
		}
		if r.Err != nil || len(bytes.TrimSpace(r.JSON)) > 0 {
			return r, true
		}
	}
	return Record{}, false
}
