// Package table reads typed keys from TOML, with errors that name the key and the remedy.
package table

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// A Table keeps its first fault, so that a reader checks once, with Done. An absent key gives the zero value.
type Table struct {
	Values map[string]any
	known  []string
	err    error
}

// New returns a reader of values.
func New(values map[string]any) *Table { return &Table{Values: values} }

// Know makes keys valid without reading them.
func (t *Table) Know(keys ...string) {
	for _, key := range keys {
		if !slices.Contains(t.known, key) {
			t.known = append(t.known, key)
		}
	}
}

// Fail records a fault, unless there is one.
func (t *Table) Fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

// Done returns the first fault. A key that nothing read or knew is one, and comes first,
// because a missing key is often that one misspelt.
func (t *Table) Done(what string) error {
	for _, key := range slices.Sorted(maps.Keys(t.Values)) {
		if !slices.Contains(t.known, key) {
			return suggest.Unknown(what, key, t.known)
		}
	}
	return t.err
}

// Has reports whether the key is there.
func (t *Table) Has(key string) bool { return t.Values[key] != nil }

// Get reads a value of type T, which want describes for the error.
func Get[T any](t *Table, key, want string) T {
	t.Know(key)
	v, ok := t.Values[key].(T)
	if !ok && t.Has(key) {
		t.Fail("%q must be %s", key, want)
	}
	return v
}

// String reads a string.
func (t *Table) String(key string) string { return Get[string](t, key, "a string") }

// Bool reads a boolean.
func (t *Table) Bool(key string) bool { return Get[bool](t, key, "true or false") }

// Integer reads a whole number.
func (t *Table) Integer(key string) int64 { return Get[int64](t, key, "a whole number") }

// Table reads a table.
func (t *Table) Table(key string) map[string]any { return Get[map[string]any](t, key, "a table") }

// Number reads a number, whole or not.
func (t *Table) Number(key string) float64 {
	if _, whole := t.Values[key].(int64); whole {
		return float64(t.Integer(key))
	}
	return Get[float64](t, key, "a number")
}

// List returns nil only if the key is absent.
func List[T any](t *Table, key, want string) []T {
	if typed, ok := t.Values[key].([]T); ok {
		t.Know(key)
		return typed
	}
	items := Get[[]any](t, key, want)
	if !t.Has(key) {
		return nil
	}
	all := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if all[i], ok = item.(T); !ok {
			t.Fail("%q must be %s", key, want)
		}
	}
	return all
}

// Strings reads a list of strings.
func (t *Table) Strings(key string) []string {
	return List[string](t, key, `a list of strings, such as ["a", "b"]`)
}

// Tables reads an array of tables.
func (t *Table) Tables(key string) []map[string]any {
	return List[map[string]any](t, key, "a list of tables; write each as [["+key+"]]")
}

// Choice returns the first option if the key is absent.
func (t *Table) Choice(key string, options ...string) string {
	s := t.String(key)
	if !t.Has(key) {
		return options[0]
	}
	return t.Spelt(key, s, options)
}

// Spelt returns the option that value is, in any letter case, and fails if there is none.
func (t *Table) Spelt(key, value string, options []string) string {
	for _, option := range options {
		if strings.EqualFold(option, value) {
			return option
		}
	}
	t.Among(key, value, options)
	return value
}

// Among fails unless value is one of the options.
func (t *Table) Among(key, value string, options []string) {
	if !slices.Contains(options, value) {
		t.Fail("%w", suggest.Unknown(key, value, options))
	}
}

// Duration reads a time above zero.
func (t *Table) Duration(key string) time.Duration {
	const want = `a time above zero in ms, s, m or h, such as "250ms" or "24h"`
	d, err := time.ParseDuration(Get[string](t, key, want))
	if t.Has(key) && (err != nil || d <= 0) {
		t.Fail("%q must be %s", key, want)
	}
	return d
}

// Size reads a number of bytes.
func (t *Table) Size(key string) uint64 {
	const want = `a size from "64KiB" to "4GiB"`
	n, err := humanize.ParseBytes(Get[string](t, key, want))
	if t.Has(key) && (err != nil || n < 64<<10 || n > 4<<30) {
		t.Fail("%q must be %s", key, want)
	}
	return n
}

// Unset returns an error if key_env, in place of key, names an environment variable that is empty.
func (t *Table) Unset(key string) error {
	t.Know(key)
	if variable := t.String(key + "_env"); t.Has(key+"_env") && !t.Has(key) && os.Getenv(variable) == "" {
		return fmt.Errorf("%q names the environment variable %s, which is not set", key+"_env", variable)
	}
	return nil
}

// Secret reads key, or the environment variable that key_env names.
func (t *Table) Secret(key string) string {
	value, variable := t.String(key), t.String(key+"_env")
	switch {
	case !t.Has(key + "_env"):
		return value
	case t.Has(key):
		t.Fail("set %q or %q, not both", key, key+"_env")
	case os.Getenv(variable) == "":
		t.Fail("%w", t.Unset(key))
	}
	return os.Getenv(variable)
}
