package dataset

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// A layout is how one CSV file is written.
type layout struct {
	columns []string
	comma   rune
	// padded is true if a space follows each comma.
	padded bool
	// lines and bytes measure the header and what stands above it, such as a title or Excel's "sep=;".
	lines, bytes int
}

func (l layout) reader(r io.Reader) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.TrimLeadingSpace, c.FieldsPerRecord = l.comma, l.padded, -1
	return c
}

// findHeader takes the first line that names the columns that a row needs, with the separator that makes it so.
func (o Options) findHeader(head []byte) (layout, error) {
	var (
		l, near layout
		fault   error
	)
	for line := range bytes.Lines(head) {
		l.lines, l.bytes = l.lines+1, l.bytes+len(line)
		for _, l.comma = range ",;\t" {
			l.padded = l.comma != '\t' && bytes.Count(line, []byte{byte(l.comma)}) > 0 &&
				bytes.Count(line, []byte{byte(l.comma)}) == bytes.Count(line, []byte{byte(l.comma), ' '})
			l.columns, _ = l.reader(bytes.NewReader(line)).Read()
			for i, name := range l.columns {
				l.columns[i] = fold(name)
			}
			if !slices.ContainsFunc(o.subjects(), func(name string) bool { return slices.Contains(l.columns, name) }) {
				continue
			}
			if err := o.checkColumns(l.columns); err == nil {
				return l, nil
			} else if fault == nil {
				near, fault = l, err
			}
		}
	}
	if fault != nil {
		return near, fault
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.IndexByte(head, 0) >= 0 {
		return layout{lines: 1}, errors.New("the file is not text; save it as CSV UTF-8 or JSON Lines")
	}
	return layout{lines: 1}, fmt.Errorf("no header names a %q column; add one, or use --text-field", o.subjects()[0])
}

func (o Options) checkColumns(columns []string) error {
	for i, name := range columns {
		if o.uses(name) && slices.Contains(columns[:i], name) {
			return fmt.Errorf("the header has two %q columns", name)
		}
	}
	needsLabels := !o.Unlabelled && !o.IgnoreLabels
	if needsLabels && !slices.Contains(columns, o.LabelField) {
		return fmt.Errorf("the header has no %q column; add it, or use --label-field or --unlabelled", o.LabelField)
	}
	return nil
}

func readCSV(in *bufio.Reader, o Options, yield func(int, fields, error) bool) {
	head, _ := in.Peek(sniffBytes)
	if len(bytes.TrimSpace(head)) == 0 {
		return
	}
	// Excel's "CSV (Macintosh)" ends its lines with a carriage return alone.
	if i := bytes.IndexAny(head, "\r\n"); i >= 0 && head[i] == '\r' && !bytes.HasPrefix(head[i:], []byte("\r\n")) {
		in = bufio.NewReaderSize(returnsAsNewlines{in}, sniffBytes)
		head, _ = in.Peek(sniffBytes)
	}
	l, err := o.findHeader(head)
	if err != nil {
		yield(l.lines, nil, err)
		return
	}
	_, _ = in.Discard(l.bytes)
	rows := &rowReader{layout: l, source: &rowBuffer{r: in}, line: l.lines + 1}
	for {
		line, cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			return
		}
		var f fields
		if err == nil {
			f, err = l.fields(cells)
		}
		if (err != nil || len(f) > 0) && !yield(line, f, err) {
			return
		}
	}
}

// fields returns none for a blank row, or for the header again where files were joined.
func (l layout) fields(cells []string) (fields, error) {
	if slices.EqualFunc(cells, l.columns, func(cell, name string) bool { return fold(strings.TrimPrefix(cell, "\uFEFF")) == name }) {
		return nil, nil
	}
	f := fields{}
	for i, cell := range cells {
		switch {
		case strings.TrimSpace(cell) == "":
		case !utf8.ValidString(cell):
			return nil, errors.New("the row is not UTF-8; save the file as CSV UTF-8")
		case i >= len(l.columns):
			return nil, fmt.Errorf("the row has more cells than the header's %d; put a cell that holds %q in quotes", len(l.columns), l.comma)
		default:
			f[l.columns[i]] = jsondoc.String(cell)
		}
	}
	return f, nil
}

type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
