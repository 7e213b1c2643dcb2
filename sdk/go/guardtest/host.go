package guardtest

import (
	"errors"
	"slices"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/sdk/go/internal/standin"
)

// host implements standin.Host.
type host struct {
	call     *guest.Call
	patterns guest.Patterns
}

type trap struct{ error }

func must(err error) {
	if err != nil {
		panic(trap{err})
	}
}

func (h *host) lookup(path string) jsondoc.Value {
	v, err := h.call.Lookup(path)
	must(err)
	return v
}

func (h *host) Read(path string) string {
	value, err := h.call.Read(path)
	must(err)
	return string(value)
}

func (h *host) Kind(path string) abi.Kind         { return h.lookup(path).Kind() }
func (h *host) Count(path string) int             { return h.lookup(path).Count() }
func (h *host) Fail(reason string)                { must(h.call.Fail([]byte(reason))) }
func (h *host) Log(message string)                { h.call.LogLine([]byte(message)) }
func (h *host) Detail(key, value string)          { must(h.call.Detail([]byte(key), []byte(value))) }
func (h *host) Span(start, end int, label string) { must(h.call.Span(start, end, []byte(label))) }
func (h *host) Fold(text string) string           { return match.Fold(text) }
func (h *host) Model(name, request string)        { must(h.call.Model(name, []byte(request))) }

func (h *host) Compile(p standin.Pattern) int {
	handle, err := h.call.Compile(&h.patterns, p.Source, p.Syntax)
	must(err)
	return handle
}

func (h *host) Find(pattern int32, text *string, skip int, out [][2]int32) int {
	var subject []byte
	if text != nil {
		subject = append([]byte{}, *text...)
	}
	handle := h.Compile(standin.Declared(pattern))
	found, err := h.call.Find(h.patterns, handle, subject, skip, len(out))
	must(err)
	for i, r := range found {
		out[i] = [2]int32{r.Start, r.End}
	}
	return len(found)
}

func (h *host) Take(key string, limit int, window time.Duration) bool {
	taken, err := h.call.Take(key, limit, window)
	must(err)
	return taken
}

// services implements guest.Services. Every capability is granted.
type services struct{ *Guard }

func (s services) Take(_ *guest.Call, key string, limit int, window time.Duration) (bool, error) {
	key += " " + window.String()
	s.counts[key] = slices.DeleteFunc(s.counts[key], func(at time.Time) bool { return time.Since(at) >= window })
	if len(s.counts[key]) >= limit {
		return false, nil
	}
	s.counts[key] = append(s.counts[key], time.Now())
	return true, nil
}

func (s services) Model(c *guest.Call, name string, request []byte) ([]byte, error) {
	// During configure a host checks the request and sends nothing.
	if c.Request == nil {
		return []byte("{}"), nil
	}
	if s.Guard.Model == nil {
		return nil, errors.New("the guard called a model; set Guard.Model to answer it")
	}
	reply, err := s.Guard.Model(name, string(request))
	return []byte(reply), err
}
