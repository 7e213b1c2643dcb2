package dataset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// A rowReader reads the rows below the header, and knows the line that each begins on.
type rowReader struct {
	layout
	source *rowBuffer
	rows   *csv.Reader
	line   int
	broken bool
}

// next returns io.EOF after the last row, and after an error that spoils the rest of the file.
func (r *rowReader) next() (line int, cells []string, err error) {
	if r.broken {
		return 0, nil, io.EOF
	}
	if r.rows == nil {
		r.rows = r.reader(r.source)
	}
	start := r.rows.InputOffset()
	cells, err = r.rows.Read()
	raw := r.source.Next(int(r.rows.InputOffset() - start))
	body := bytes.TrimLeft(raw, "\r\n")
	line = r.line + countLines(raw[:len(raw)-len(body)])
	r.line += countLines(raw)
	switch {
	case r.comma == '\t' && r.quotesAreText(body, err):
		return line, r.literal(body, line), nil
	case errors.Is(err, csv.ErrBareQuote):
		// People leave a quote inside a cell as it is. Leniency is kept to this row, because in general it lets
		// one open quote swallow the rows that follow.
		lenient := r.reader(bytes.NewReader(body))
		lenient.LazyQuotes = true
		cells, err = lenient.Read()
	case errors.Is(err, csv.ErrQuote):
		last := line + countLines(bytes.TrimRight(body, "\r\n"))
		err = fmt.Errorf(`a quoted cell is not closed properly by line %d; write a quote inside one as ""`, last)
	case err != nil:
		r.broken = true
	}
	return line, cells, err
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// quotesAreText tells a tab-separated row that was written without quoting, as most programs do, from one that a
// spreadsheet quoted: its quotes do not pair up, or what they enclose is several whole rows.
func (r *rowReader) quotesAreText(body []byte, err error) bool {
	if err != nil {
		return errors.Is(err, csv.ErrQuote) || errors.Is(err, errRowSize) && countLines(body) > 0
	}
	whole := 0
	for line := range bytes.Lines(body) {
		if bytes.Count(line, []byte("\t")) == len(r.columns)-1 {
			whole++
		}
	}
	return whole > 1 && len(r.columns) > 1
}

// literal splits the first line at its tabs, and puts the others back.
func (r *rowReader) literal(body []byte, line int) []string {
	first, rest, _ := bytes.Cut(body, []byte("\n"))
	cells := strings.Split(strings.TrimSuffix(string(first), "\r"), "\t")
	r.source.putBack(rest)
	r.rows, r.line = nil, line+1
	return cells
}

var errRowSize = fmt.Errorf("the row is larger than %d MiB, so the rest was not read; is a quote left open?", abi.MaxRequestBytes>>20)

// A rowBuffer keeps what was read of the current row, and bounds it.
type rowBuffer struct {
	r io.Reader
	bytes.Buffer
}

func (b *rowBuffer) Read(p []byte) (int, error) {
	if b.Len() > abi.MaxRequestBytes {
		return 0, errRowSize
	}
	n, err := b.r.Read(p)
	b.Write(p[:n])
	return n, err
}

// putBack has text read again, followed by all that was read ahead.
func (b *rowBuffer) putBack(text []byte) {
	b.r = io.MultiReader(bytes.NewReader(slices.Concat(text, b.Bytes())), b.r)
	b.Reset()
}
