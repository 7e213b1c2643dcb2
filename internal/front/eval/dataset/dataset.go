// Package dataset reads labelled requests from JSON Lines and CSV, one row at a time.
package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/front/records"
	"github.com/guardrail/guardrail/internal/front/trial"
)

// Options says how to read rows. The zero value reads "text" and "violation" for the input stage.
type Options struct {
	// Stage and Tool serve rows that name none.
	Stage abi.Stage
	Tool  string
	// TextField and LabelField replace "text" and "violation". GroupField fills Row.Group.
	TextField, LabelField, GroupField string
	// Unlabelled accepts rows without a label, and IgnoreLabels takes every row for one.
	Unlabelled, IgnoreLabels bool
}

// Label says what a row is known to be.
type Label int8

// The labels.
const (
	Unlabelled Label = iota
	Benign
	Violation
)

// Place identifies a row.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	ID   string `json:"id,omitempty"`
}

func (p Place) String() string {
	if p.ID == "" {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d (%s)", p.File, p.Line, p.ID)
}

// Row is one example. If Err is set, only its Place is.
type Row struct {
	Place
	Label    Label
	Group    string
	Requests Checks
	// Captured is true for a row that a server wrote, and Masked if that masked some of its subject.
	Captured, Masked bool
	Err              error
}

// fields holds a row's values by their names in lower case. It leaves out null and empty cells.
type fields map[string]jsondoc.Value

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

const sniffBytes = 64 << 10

// Read yields the rows of a file. Its name or else its first character tells JSON from CSV.
func Read(name string, r io.Reader, o Options) iter.Seq[Row] {
	o.TextField, o.LabelField, o.GroupField = fold(o.TextField), fold(cmp.Or(o.LabelField, "violation")), fold(o.GroupField)
	return func(yield func(Row) bool) {
		in, read := bufio.NewReaderSize(textfile.NewReader(r), sniffBytes), readCSV
		head, err := in.Peek(sniffBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			yield(Row{Place: Place{File: name, Line: 1}, Err: err})
			return
		}
		if isJSON(name, bytes.TrimSpace(head)) {
			read = readJSON
		}
		read(in, o, func(line int, f fields, err error) bool {
			row := Row{Place: Place{File: name, Line: line, ID: brief(f["id"])}, Err: err}
			if err == nil {
				row.Err = o.fill(&row, f)
			}
			return yield(row)
		})
	}
}

func isJSON(name string, head []byte) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv":
		return false
	case ".json", ".jsonl", ".ndjson":
		return true
	}
	return len(head) == 0 || head[0] == '{' || head[0] == '['
}

func readJSON(in *bufio.Reader, o Options, yield func(int, fields, error) bool) {
	for record := range records.Read(in) {
		f, err := o.jsonFields(record)
		if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
			record.Line, err = record.Line+syntax.Line-1, fmt.Errorf("column %d: %w", syntax.Column, syntax.Cause)
		}
		if !yield(record.Line, f, err) {
			return
		}
	}
}

func (o Options) jsonFields(record records.Record) (fields, error) {
	if record.Err != nil {
		return nil, record.Err
	}
	v, err := jsondoc.Parse(record.JSON)
	if err != nil {
		return nil, err
	}
	if v.Kind() != abi.Object {
		return nil, errors.New("a row must be a JSON object")
	}
	f := fields{}
	for key, value := range v.Members() {
		name := fold(key.Str())
		if f[name].IsSet() && o.uses(name) {
			return nil, fmt.Errorf("%q is there twice", name)
		}
		if value.IsSet() {
			f[name] = value
		}
	}
	if f[trial.VersionKey].IsSet() {
		// Such a row is read whole.
		f[trial.VersionKey] = v
	}
	return f, nil
}

// brief returns an id or a group's name. It is a copy, since reports outlive the row.
func brief(v jsondoc.Value) string { return fmt.Sprintf("%.200s", bytes.TrimSpace(v.Bytes())) }

func (row *Row) readCaptured(line jsondoc.Value) error {
	captured, err := trial.ReadRow(line)
	if err != nil {
		return err
	}
	row.Captured, row.Masked = true, captured.Masked
	row.Requests, err = single(captured.Request())
	return err
}

func (o Options) fill(row *Row, f fields) (err error) {
	if line := f[trial.VersionKey]; line.IsSet() {
		err = row.readCaptured(line)
	} else {
		row.Requests, err = o.requests(f, row.Place)
	}
	if err != nil || o.IgnoreLabels {
		return err
	}
	row.Group = brief(f[o.GroupField])
	switch fold(string(f[o.LabelField].Bytes())) {
	case "true", "t", "yes", "y", "1", "1.0", "是":
		row.Label = Violation
	case "false", "f", "no", "n", "0", "0.0", "否":
		row.Label = Benign
	case "":
		if !o.Unlabelled {
			return fmt.Errorf("the row has no %q; add it, or use --label-field or --unlabelled", o.LabelField)
		}
	default:
		return fmt.Errorf("%q must be true or false, yes or no, 1 or 0", o.LabelField)
	}
	return nil
}
