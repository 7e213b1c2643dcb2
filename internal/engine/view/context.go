package view

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Context is the RunContext, without the transcript. The checks of an exchange share one.
type Context struct {
	RunID, SessionID, Tenant string
	Turn                     int
	Usage                    Usage
	// StatesUsage is true if the caller keeps the run's count of tokens itself.
	StatesUsage bool
	// Deps is the caller's own data. A Go value is encoded when something first reads it.
	Deps       jsondoc.Value
	EncodeDeps func() (jsondoc.Value, error)
	// Live is the RunContext of a Go caller, for its own guard functions.
	Live any
	// Originals, if set, returns the conversation before its masking, for a caller that has gone on with the masked one.
	Originals func() (*transcript.Transcript, error)
	// Proxied adds /context/deps/proxy, with the Model that the caller asked for, and the Client if that is known.
	Proxied bool
	Model   jsondoc.Value
	Client  string

	// sent is the JSON that the context came as, which may have keys of the caller's own.
	sent jsondoc.Value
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
	object jsondoc.Value
	prefix string
	err    error
}

func newFields(object jsondoc.Value, prefix string, known []string) *fields {
	f := &fields{object: object, prefix: prefix + ".", err: object.CheckCase(prefix+".", known...)}
	if object.IsSet() && object.Kind() != abi.Object {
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
	v := f.object.Member(name)
	if v.IsSet() && v.Kind() != abi.String {
		f.fail(name, "a string")
	}
	return v.Str()
}

const (
	largestAmount = 1 << 53
	wantAmount    = "a number from 0 to 2^53"
)

func isAmount(n float64) bool { return n >= 0 && n <= largestAmount }

func (f *fields) amount(name string) float64 {
	v := f.object.Member(name)
	if !v.IsSet() {
		return 0
	}
	n, err := strconv.ParseFloat(string(v.JSON()), 64)
	if err != nil || !isAmount(n) {
		f.fail(name, wantAmount)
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

// ReadContext reads a RunContext's JSON, which may be absent.
func ReadContext(v jsondoc.Value) (*Context, error) {
	if !v.IsSet() {
		return &Context{}, nil
	}
	f := newFields(v, "context", ContextKeys)
	u := newFields(v.Member("usage"), "context.usage", UsageKeys)
	c := &Context{
		RunID:       f.text("run_id"),
		SessionID:   f.text("session_id"),
		Tenant:      f.text("tenant"),
		Turn:        int(f.count("turn")),
		StatesUsage: u.object.IsSet(),
		Deps:        v.Member("deps"),
		Model:       v.Member("model"),
		sent:        v,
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

// Validate refuses the numbers that ReadContext would. A negative count would lift a budget.
func (c *Context) Validate() error {
	u := c.Usage
	for _, n := range [...]int64{int64(c.Turn), u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens} {
		if !isAmount(float64(n)) {
			return errors.New("the context's turn and each count of its usage must be " + wantAmount)
		}
	}
	if !isAmount(u.Cost) {
		return errors.New(`"context.usage.cost" must be ` + wantAmount)
	}
	return nil
}

func (u Usage) json() []byte {
	return jsondoc.Object{}.
		Int("input_tokens", u.InputTokens).
		Int("output_tokens", u.OutputTokens).
		Int("cache_read_tokens", u.CacheReadTokens).
		Int("cache_write_tokens", u.CacheWriteTokens).
		Int("total_tokens", u.TotalTokens).
		Add("cost", strconv.AppendFloat(nil, u.Cost, 'f', -1, 64)).
		JSON()
}

// member returns a member other than deps and entries.
func (c *Context) member(name string) jsondoc.Value {
	text := map[string]string{"run_id": c.RunID, "session_id": c.SessionID, "tenant": c.Tenant}[name]
	switch {
	case text != "":
		return jsondoc.String(text)
	case name == "turn" && c.Turn != 0:
		return jsondoc.Assembled(strconv.AppendInt(nil, int64(c.Turn), 10))
	case name == "usage":
		return jsondoc.Assembled(c.Usage.json())
	}
	return c.sent.At("/" + name)
}

func (c *Context) deps() (jsondoc.Value, error) {
	if c.EncodeDeps != nil {
		deps, err := c.EncodeDeps()
		if err != nil {
			return deps, fmt.Errorf("context.deps: %w", err)
		}
		c.Deps, c.EncodeDeps = deps, nil
	}
	return c.Deps, nil
}

// detached returns a copy that shares nothing with the caller.
func (c *Context) detached() *Context {
	deps, err := c.deps()
	copied := *c
	copied.Live, copied.Originals = nil, nil
	copied.Deps, copied.Model, copied.sent = deps.Clone(), c.Model.Clone(), c.sent.Clone()
	if err != nil {
		copied.EncodeDeps = func() (jsondoc.Value, error) { return jsondoc.Value{}, errors.Unwrap(err) }
	}
	return &copied
}
