// Package cases reads example requests with their expected verdicts, and runs them against a policy.
package cases

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/document"
	"github.com/guardrail/guardrail/internal/suggest"
	"github.com/guardrail/guardrail/internal/textfile"
)

// Case is one request and what must come of it.
type Case struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Line is zero if the cases are not written as [[case]] tables.
	Line int          `json:"line,omitempty"`
	Want host.Verdict `json:"want"`

	request       []byte
	guard, reason string
	redacted      *bool
	// becomes is the JSON that a pass must carry at the pointer subject. An empty pointer is the whole subject.
	becomes []byte
	subject string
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
		if err := c.read(&table{values: values}); err != nil {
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
	if err := checkKeys(top, []string{"case"}); err != nil {
		return nil, nil, err
	}
	tables, _ = top["case"].([]map[string]any)
	inline, _ := top["case"].([]any)
	for _, item := range inline {
		values, ok := item.(map[string]any)
		if !ok {
			return nil, nil, errors.New("a case must be a table; write each as [[case]]")
		}
		tables = append(tables, values)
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

func checkKeys(values map[string]any, known []string) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, key) {
			return suggest.Unknown("key", key, known)
		}
	}
	return nil
}

// A table is one case as TOML has it, with the first fault in the type of a value.
type table struct {
	values map[string]any
	err    error
}

func (t *table) has(key string) bool { return t.values[key] != nil }

func get[T any](t *table, key, want string) T {
	v, ok := t.values[key].(T)
	if !ok && t.has(key) && t.err == nil {
		t.err = fmt.Errorf("%q must be %s", key, want)
	}
	return v
}

func (t *table) string(key string) string { return get[string](t, key, "a string") }

func (c *Case) read(t *table) (err error) {
	if err := checkKeys(t.values, keys); err != nil {
		return err
	}
	c.Name, c.guard, c.reason = t.string("name"), t.string("guard"), t.string("reason")
	c.Want = host.Verdict(strings.ToLower(t.string("want")))
	if redacted := get[bool](t, "redacted", "true or false"); t.has("redacted") {
		c.redacted = &redacted
	}
	err = c.readRequest(t)
	switch {
	case t.err != nil || err != nil:
		return cmp.Or(t.err, err)
	case !t.has("want"):
		return fmt.Errorf(`it needs "want": %s`, suggest.List(verdicts))
	case !slices.Contains(verdicts, c.Want):
		return suggest.Unknown("verdict", c.Want, verdicts)
	case c.Want != host.Pass && (t.has("becomes") || c.redacted != nil && *c.redacted):
		return errors.New(`only a pass carries a value, so "becomes" and "redacted" need want = "pass"`)
	case t.has("becomes"):
		if c.becomes, err = json.Marshal(t.values["becomes"]); err != nil {
			return fmt.Errorf(`"becomes" cannot be written as JSON: %w`, err)
		}
	}
	// Otherwise a slip in the case itself could satisfy want = "error". Only "request" may be faulty on purpose.
	if c.Want != host.Error || !t.has("request") {
		if _, err := document.Parse(c.request); err != nil {
			return fmt.Errorf("the request is faulty: %w", err)
		}
	}
	return nil
}
