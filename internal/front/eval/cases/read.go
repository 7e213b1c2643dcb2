// Package cases reads example requests with their expected verdicts, and runs them against a policy.
package cases

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/table"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Case is one request and what must come of it.
type Case struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Line is zero if the cases are not written as [[case]] tables.
	Line int          `json:"line,omitempty"`
	Want host.Verdict `json:"want"`

	request *view.Request
	// fault is why a "request" cannot be read.
	fault         error
	guard, reason string
	redacted      *bool
	// becomes is the JSON that a pass must carry: in the one value that the case gave if plain, or else as its whole subject.
	becomes []byte
	plain   bool
}

// Place returns the case's file and line.
func (c Case) Place() string {
	if c.Line == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d", c.File, c.Line)
}

var (
	keys = []string{
		"name", "text", "messages", "output", "tool", "arguments", "result", "request", "stage", "context",
		"want", "guard", "reason", "redacted", "becomes",
	}
	verdicts = []host.Verdict{host.Pass, host.Block, host.Ask, host.Error}
	// The TOML library keeps no positions.
	header = regexp.MustCompile(`^\s*\[\[\s*case\s*\]\]`)
)

// Read returns the cases of a file, or every fault in them. A file without cases is a fault.
func Read(name string, r io.Reader) ([]Case, error) {
	tables, lines, err := readTables(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	all := make([]Case, len(tables))
	var faults []error
	for i, values := range tables {
		c := &all[i]
		if c.File = name; len(lines) == len(tables) {
			c.Line = lines[i]
		}
		if err := c.read(table.New(values)); err != nil {
			faults = append(faults, fmt.Errorf("%s: case %d: %w", c.Place(), i+1, err))
		}
		c.Name = cmp.Or(c.Name, fmt.Sprintf("case %d", i+1))
	}
	return all, errors.Join(faults...)
}

func readTables(r io.Reader) (tables []map[string]any, lines []int, err error) {
	text, err := textfile.ReadAll(textfile.NewReader(r), abi.MaxRequestBytes)
	if err != nil {
		return nil, nil, err
	}
	top, err := textfile.TOML(text)
	if err != nil {
		return nil, nil, err
	}
	root := table.New(top)
	tables = root.Tables("case")
	if err := root.Done("key"); err != nil {
		return nil, nil, err
	}
	if len(tables) == 0 {
		return nil, nil, errors.New("there are no cases; write each as [[case]]")
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if header.Match(line) {
			lines = append(lines, i+1)
		}
	}
	return tables, lines, nil
}

func (c *Case) read(t *table.Table) (err error) {
	t.Know(keys...)
	c.Name, c.guard, c.reason = t.String("name"), t.String("guard"), t.String("reason")
	c.Want = host.Verdict(strings.ToLower(t.String("want")))
	if redacted := t.Bool("redacted"); t.Has("redacted") {
		c.redacted = &redacted
	}
	err = c.readRequest(t)
	switch err = cmp.Or(t.Done("key"), err); {
	case err != nil:
		return err
	case !t.Has("want"):
		return fmt.Errorf(`it needs "want": %s`, suggest.List(verdicts))
	case !slices.Contains(verdicts, c.Want):
		return suggest.Unknown("verdict", c.Want, verdicts)
	case c.Want != host.Pass && (t.Has("becomes") || c.redacted != nil && *c.redacted):
		return errors.New(`only a pass carries a value, so "becomes" and "redacted" need want = "pass"`)
	case t.Has("becomes"):
		if c.becomes, err = json.Marshal(t.Values["becomes"]); err != nil {
			return fmt.Errorf(`"becomes" cannot be written as JSON: %w`, err)
		}
	}
	// Otherwise a slip in the case itself could satisfy want = "error". Only "request" may be faulty on purpose.
	if c.fault != nil && (c.Want != host.Error || !t.Has("request")) {
		return fmt.Errorf("the request is faulty: %w", c.fault)
	}
	return nil
}
