package document

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/guardrail/guardrail/abi"
)

// Context is the request's RunContext, without deps and entries.
type Context struct {
	RunID, SessionID, Tenant string
	Turn                     int
	Usage                    Usage
}

// Usage is what a run has spent so far.
type Usage struct {
	InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens, TotalTokens int64
	Cost                                                                      float64
}

// ContextKeys and UsageKeys name what /context and /context/usage hold.
var (
	ContextKeys = []string{"run_id", "session_id", "tenant", "turn", "usage", "deps", "entries"}
	UsageKeys   = []string{"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "total_tokens", "cost"}
)

// fields reads typed members of an object and keeps the first fault.
type fields struct {
	object Value
	prefix string
	err    error
}

func newFields(object Value, prefix string, known []string) *fields {
	f := &fields{object: object, prefix: prefix + ".", err: checkCase(object, prefix+".", known...)}
	if object.isSet() && object.Kind() != abi.Object {
		f.err = fmt.Errorf("%q must be an object", prefix)
	}
	return f
}

func (f *fields) fail(name, want string) {
	if f.err == nil {
		f.err = fmt.Errorf("%q must be %s", f.prefix+name, want)
	}
}

func (f *fields) text(name string) string {
	v := f.object.member(name)
	if v.isSet() && v.Kind() != abi.String {
		f.fail(name, "a string")
	}
	return v.str()
}

func (f *fields) amount(name string) float64 {
	v := f.object.member(name)
	if !v.isSet() {
		return 0
	}
	n, err := strconv.ParseFloat(string(v.JSON()), 64)
	if err != nil || n < 0 || n > 1<<53 {
		f.fail(name, "a number from 0 to 2^53")
	}
	return n
}

func (f *fields) count(name string) int64 {
	n := f.amount(name)
	if n != math.Trunc(n) {
		f.fail(name, "a whole number")
	}
	return int64(n)
}

func readContext(v Value) (Context, error) {
	if !v.isSet() {
		return Context{}, nil
	}
	f := newFields(v, "context", ContextKeys)
	u := newFields(v.member("usage"), "context.usage", UsageKeys)
	c := Context{
		RunID:     f.text("run_id"),
		SessionID: f.text("session_id"),
		Tenant:    f.text("tenant"),
		Turn:      int(f.count("turn")),
		Usage: Usage{
			// Callers pass OpenAI's usage object on as it is; reading it as zero would lift every budget.
			InputTokens:      max(u.count("input_tokens"), u.count("prompt_tokens")),
			OutputTokens:     max(u.count("output_tokens"), u.count("completion_tokens")),
			CacheReadTokens:  u.count("cache_read_tokens"),
			CacheWriteTokens: u.count("cache_write_tokens"),
			Cost:             u.amount("cost"),
		},
	}
	c.Usage.TotalTokens = c.Usage.InputTokens + c.Usage.OutputTokens
	if c.Usage.TotalTokens == 0 {
		c.Usage.TotalTokens = u.count("total_tokens")
	}
	return c, errors.Join(f.err, u.err)
}

func (u Usage) json() []byte {
	return fmt.Appendf(nil,
		`{"input_tokens":%d,"output_tokens":%d,"cache_read_tokens":%d,"cache_write_tokens":%d,"total_tokens":%d,"cost":%s}`,
		u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.TotalTokens,
		strconv.FormatFloat(u.Cost, 'f', -1, 64))
}

func (r *Request) lookupContext(path string) (Value, error) {
	first, rest := CutPointer(path)
	switch first {
	case "usage":
		return derived(r.Context.Usage.json()).At(rest), nil
	case "entries":
		if r.entries.Kind() == abi.Absent {
			r.entries = derived(r.entriesJSON())
		}
		return r.entries.At(rest), nil
	case "deps":
		deps, err := r.readDeps()
		return deps.At(rest), err
	}
	if path != "" {
		return r.context.At(path), nil
	}
	whole := derived(r.context.with("usage", r.Context.Usage.json()))
	deps, err := r.readDeps()
	if deps.isSet() {
		whole = derived(whole.with("deps", deps.JSON()))
	}
	return whole, err
}

func (r *Request) readDeps() (Value, error) {
	if r.EncodeDeps == nil {
		return r.context.member("deps"), nil
	}
	if r.deps.Kind() == abi.Absent {
		raw, err := r.EncodeDeps()
		if err == nil {
			r.deps, err = ParseValue(raw)
		}
		if err != nil {
			return Value{}, fmt.Errorf("context.deps: %w", err)
		}
	}
	return r.deps, nil
}

// Detach returns a copy that shares nothing with r or its caller, for use after the check has returned.
func (r *Request) Detach() (*Request, error) {
	c, err := parseRequest(append([]byte(nil), r.JSON()...))
	if err != nil || r.EncodeDeps == nil {
		return c, err
	}
	deps, err := r.readDeps()
	raw := deps.JSON()
	c.EncodeDeps = func() ([]byte, error) { return raw, err }
	return c, nil
}
