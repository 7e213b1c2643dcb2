// Package guest gives the ABI's imports their meaning for one call of one guard.
// The sandbox, the other engines and the SDK's native stand-in only move bytes to and from it.
package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Limits on what a guard reports.
const (
	maxReason  = 1 << 10
	maxLabel   = 64
	maxLog     = 16 << 10
	maxDetails = 16 << 10
	// A guard may report this many spans, or one for each byte of its text if that is more.
	minSpans = 1 << 16

	maxCachedPath = 1 << 10
	// detailWeight is what a detail holds beside its key and value.
	detailWeight = 96
)

// Env is what stays the same across a guard's calls.
type Env struct {
	// Guard is the policy's guard value: a built-in's name or a path.
	Guard string
	// Config is a JSON object.
	Config []byte
	Scope  view.Scope
	// Sieve, if set, is shared by the guards of a chain.
	Sieve *match.Sieve
}

// Result is what a guard has reported.
type Result struct {
	Blocked, Asked bool
	Reason         string
	Spans          []abi.Span
	Details        map[string]json.RawMessage
	Log            []byte
	// Compiled holds the patterns that configure made.
	Compiled Patterns
	// Reads says what the guard has looked at, beside its text.
	Reads view.Reads
}

// Call is one run of a guard's check, or of its configure.
type Call struct {
	Result
	Env *Env
	// Request is nil during configure.
	Request  *view.Request
	Context  context.Context
	Timeout  time.Duration
	Services Services
	// Memory and Library, if set, pay for what the call makes the host hold.
	Memory  *Memory
	Library *Library
	// Slots, if set, is where the call has its Place.
	Slots Slots
	Place Place

	started, deadline time.Time
	config, reply     jsondoc.Value
	path              string
	value             []byte
	scanned           string
	scan              *match.Text
	waits, detailSize int

	// What is held until the call ends, until the import returns, and until find is given another text.
	kept, borrowed, scanning tab
}

// Start begins the guard's time. Waiting for an instance comes before it.
func (c *Call) Start() {
	c.started = time.Now()
	c.deadline = c.started.Add(c.Timeout)
}

// Elapsed returns the time since Start.
func (c *Call) Elapsed() time.Duration { return time.Since(c.started) }

// Remaining returns how much of the guard's time is left.
func (c *Call) Remaining() time.Duration { return time.Until(c.deadline) }

// Allow makes sure that at least d of the guard's time is left.
func (c *Call) Allow(d time.Duration) {
	if c.Remaining() < d {
		c.deadline = time.Now().Add(d)
	}
}

// Expired returns why the call must stop, or nil.
func (c *Call) Expired() error {
	if err := c.Context.Err(); err != nil {
		return err
	}
	if c.Remaining() <= 0 {
		return c.TimedOut()
	}
	return nil
}

// Proceed is Expired for a call that is at work. One that has run for long makes way for others here.
func (c *Call) Proceed() error {
	if err := c.Context.Err(); err != nil {
		return err
	}
	elapsed := c.Elapsed()
	if elapsed >= c.deadline.Sub(c.started) {
		return c.TimedOut()
	}
	if c.Slots != nil && elapsed > Overdue {
		c.Slots.Pace(c)
	}
	return nil
}

// TimedOut returns the error for a call that has had its time.
func (c *Call) TimedOut() error {
	return fmt.Errorf("timed out after %s", c.Timeout.Round(time.Millisecond))
}

// Text returns the stage's subject as plain text, which is empty during configure.
func (c *Call) Text() *view.Text {
	if c.Request == nil {
		return &view.Text{Scan: match.NewText("")}
	}
	return c.Request.Text(c.Env.Scope)
}

// Lookup returns the value at a path.
func (c *Call) Lookup(path string) (jsondoc.Value, error) {
	first, rest := jsondoc.CutPointer(path)
	switch {
	case first == "config":
		if c.config.Kind() == abi.Absent {
			var err error
			if c.config, err = jsondoc.Parse(c.Env.Config); err != nil {
				return jsondoc.Value{}, fmt.Errorf("config: %w", err)
			}
		}
		return c.config.At(rest), nil
	case first == "reply":
		return c.reply.At(rest), nil
	case first == "guard":
		return jsondoc.String(c.Env.Guard).At(rest), nil
	case first == "keys" && !strings.HasPrefix(rest, "/keys"):
		object, err := c.Lookup(rest)
		return object.Keys(), err
	case c.Request == nil:
		return jsondoc.Value{}, nil
	}
	c.Reads |= c.Request.ReadsOf(path)
	switch {
	case first == "text":
		return jsondoc.String(c.Text().String).At(rest), nil
	case path == "/chars":
		return jsondoc.Parse(strconv.AppendInt(nil, int64(c.Text().Chars()), 10))
	case first == "place", first == "origin":
		return c.locate(first, rest), nil
	}
	return c.Request.Lookup(path)
}

// locate serves /place/N and /origin/N.
func (c *Call) locate(what, path string) jsondoc.Value {
	number, rest := jsondoc.CutPointer(path)
	offset, err := strconv.Atoi(number)
	switch {
	case err != nil:
		return jsondoc.Value{}
	case what == "place":
		return jsondoc.String(c.Text().Place(offset)).At(rest)
	}
	return c.Text().Origin(offset).At(rest)
}

// Read returns the bytes at a path, or nil if there is no value. The caller must not change them.
func (c *Call) Read(path string) ([]byte, error) {
	// A guest asks for the size and then for the bytes.
	if c.value != nil && path == c.path {
		return c.value, nil
	}
	if path == "/text" && c.Request != nil {
		return c.Text().Bytes(), nil
	}
	v, err := c.Lookup(path)
	if len(path) > maxCachedPath {
		return v.Bytes(), err
	}
	c.path, c.value = path, v.Bytes()
	return c.value, err
}

// Block records a block. The first reason stands.
func (c *Call) Block(reason []byte) {
	if !c.Blocked || c.Reason == "" {
		c.Blocked, c.Reason = true, clip(reason)
	}
}

// Ask records that a person must approve, unless the guard blocks.
func (c *Call) Ask(reason []byte) {
	if !c.Blocked && !c.Asked {
		c.Asked, c.Reason = true, clip(reason)
	}
}

// Truthy records a non-zero result of check.
func (c *Call) Truthy() {
	if !c.Blocked {
		c.Block(nil)
	}
}

// Fail returns the error for a guard that says it cannot decide.
func (c *Call) Fail(reason []byte) error {
	if len(reason) == 0 {
		return errors.New("gave up without a reason")
	}
	return errors.New(clip(reason))
}

func clip(s []byte) string {
	return strings.ToValidUTF8(string(s[:min(len(s), maxReason)]), "")
}

// MaxSpans returns how many spans a guard may report in a text of so many bytes.
func MaxSpans(size int) int { return max(minSpans, size) }

// ErrTooManySpans is the error for more than that.
var ErrTooManySpans = errors.New("reported more spans than its text has bytes")

// Span records a range of the text.
func (c *Call) Span(start, end int, label []byte) error {
	size := len(c.Text().String)
	if start < 0 || end < start || end > size {
		return fmt.Errorf("reported the span %d to %d in a text of %d bytes", start, end, size)
	}
	if len(c.Spans) >= MaxSpans(size) {
		return ErrTooManySpans
	}
	span := abi.Span{Start: start, End: end, Label: "REDACTED"}
	if last := len(c.Spans) - 1; last >= 0 && c.Spans[last].Label == string(label) {
		span.Label = c.Spans[last].Label
	} else if len(label) > 0 {
		var err error
		if span.Label, err = c.label(label); err != nil {
			return err
		}
	}
	if len(c.Spans) == cap(c.Spans) {
		// Doubling keeps the total copied linear with a small constant; append grows by a quarter.
		more := max(4, len(c.Spans))
		if err := c.Hold(more * int(unsafe.Sizeof(span))); err != nil {
			return err
		}
		c.Spans = append(make([]abi.Span, 0, len(c.Spans)+more), c.Spans...)
	}
	c.Spans = append(c.Spans, span)
	return nil
}

// label makes a span's label.
func (c *Call) label(raw []byte) (string, error) {
	label := clip(raw)
	if len(raw) > maxLabel || strings.IndexFunc(label, unicode.IsControl) >= 0 {
		return "", fmt.Errorf("a span's label must be printable and at most %d bytes", maxLabel)
	}
	return label, c.Hold(len(label))
}

// Detail records a fact about the verdict, as JSON.
func (c *Call) Detail(key, value []byte) error {
	if c.detailSize += len(key) + len(value); c.detailSize > maxDetails {
		return fmt.Errorf("reported more than %d KiB of details", maxDetails>>10)
	}
	if _, err := jsondoc.Parse(value); err != nil {
		return fmt.Errorf("a detail's value: %w", err)
	}
	if err := c.Hold(len(key) + len(value) + detailWeight); err != nil {
		return err
	}
	if c.Details == nil {
		c.Details = map[string]json.RawMessage{}
	}
	c.Details[clip(key)] = append([]byte(nil), value...)
	return nil
}

// Write keeps the start of what a guard logs or prints, and drops the rest.
func (c *Call) Write(p []byte) (int, error) {
	c.Log = AppendLog(c.Log, p)
	return len(p), nil
}

// AppendLog adds to a log what it has room for.
func AppendLog(log, more []byte) []byte {
	return append(log, more[:min(len(more), maxLog-len(log))]...)
}

// LogLine adds one line to the log.
func (c *Call) LogLine(line []byte) {
	_, _ = c.Write(line)
	_, _ = c.Write([]byte{'\n'})
}
