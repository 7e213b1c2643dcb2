package policy

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/suggest"
)

// A table reads typed keys from TOML and keeps the first fault. Keys that nothing asked for are unknown.
type table struct {
	values map[string]any
	asked  []string
	err    error
}

func (t *table) fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

// done puts an unknown key first, because a missing key is often that one misspelt.
func (t *table) done(what string) error {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(t.asked, key) {
			return suggest.Unknown(what, key, t.asked)
		}
	}
	return t.err
}

func (t *table) has(key string) bool { return t.values[key] != nil }

func get[T any](t *table, key, want string) T {
	t.asked = append(t.asked, key)
	v, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.fail("%q must be %s", key, want)
	}
	return v
}

func (t *table) string(key string) string        { return get[string](t, key, "a string") }
func (t *table) bool(key string) bool            { return get[bool](t, key, "true or false") }
func (t *table) integer(key string) int64        { return get[int64](t, key, "a whole number") }
func (t *table) table(key string) map[string]any { return get[map[string]any](t, key, "a table") }

func (t *table) number(key string) float64 {
	if _, whole := t.values[key].(int64); whole {
		return float64(t.integer(key))
	}
	return get[float64](t, key, "a number")
}

// list returns nil only if the key is absent.
func list[T any](t *table, key, want string) []T {
	if typed, ok := t.values[key].([]T); ok {
		t.asked = append(t.asked, key)
		return typed
	}
	items := get[[]any](t, key, want)
	if !t.has(key) {
		return nil
	}
	all := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if all[i], ok = item.(T); !ok {
			t.fail("%q must be %s", key, want)
		}
	}
	return all
}

func (t *table) strings(key string) []string {
	return list[string](t, key, `a list of strings, such as ["a", "b"]`)
}

func (t *table) tables(key string) []map[string]any {
	return list[map[string]any](t, key, "a list of tables; write each as [["+key+"]]")
}

// choice returns the first option if the key is absent.
func (t *table) choice(key string, options ...string) string {
	s := t.string(key)
	if !t.has(key) {
		return options[0]
	}
	t.among(key, s, options)
	return s
}

func (t *table) among(key, value string, options []string) {
	if !slices.Contains(options, value) {
		t.fail("%w", suggest.Unknown(key, value, options))
	}
}

func (t *table) duration(key string) time.Duration {
	const want = `a time above zero, such as "250ms", "30s" or "1h"`
	d, err := time.ParseDuration(get[string](t, key, want))
	if t.has(key) && (err != nil || d <= 0) {
		t.fail("%q must be %s", key, want)
	}
	return d
}

func (t *table) size(key string) uint64 {
	const want = `a size from "64KiB" to "4GiB"`
	n, err := humanize.ParseBytes(get[string](t, key, want))
	if t.has(key) && (err != nil || n < 64<<10 || n > 4<<30) {
		t.fail("%q must be %s", key, want)
	}
	return n
}

// secret reads key, or the environment variable that key_env names.
func (t *table) secret(key string) string {
	value, variable := t.string(key), t.string(key+"_env")
	switch {
	case !t.has(key + "_env"):
		return value
	case t.has(key):
		t.fail("set %q or %q, not both", key, key+"_env")
	case os.Getenv(variable) == "":
		t.fail("%q names the environment variable %s, which is not set", key+"_env", variable)
	}
	return os.Getenv(variable)
}
