package cases

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/call"
	"github.com/guardrail/guardrail/internal/document"
)

// Result is what came of a case.
type Result struct {
	Case
	OK bool `json:"ok"`
	// Failures says how the decision differs from what the case wants.
	Failures []string      `json:"failures,omitempty"`
	Decision host.Decision `json:"decision"`
}

// A finding is a guard's objection, whether or not it stopped the request.
type finding struct{ guard, reason string }

type findingsKey struct{}

// Options returns what a host needs to run cases.
func Options() []host.Option {
	return []host.Option{host.WithMemoryStore(), host.WithObserver(func(ctx context.Context, run host.GuardRun) {
		if found, ok := ctx.Value(findingsKey{}).(*[]finding); ok && run.Err == nil && run.Effect != host.EffectPass {
			*found = append(*found, finding{run.Guard, run.Reason})
		}
	})}
}

// Run checks the case on a host that was loaded with Options.
func (c Case) Run(ctx context.Context, h *host.Host) Result {
	var found []finding
	d := h.CheckJSON(context.WithValue(call.WithInline(ctx), findingsKey{}, &found), c.request)
	if d.Verdict != host.Pass {
		found = []finding{{d.Guard, d.Reason}}
	}
	r := Result{Case: c, Decision: d}
	fail := func(format string, args ...any) { r.Failures = append(r.Failures, fmt.Sprintf(format, args...)) }

	if d.Verdict != c.Want {
		fail("got %s, want %s", describe(d, found), c.Want)
		return r
	}
	byGuard := slices.DeleteFunc(slices.Clone(found), func(f finding) bool { return c.guard != "" && f.guard != c.guard })
	switch {
	case c.guard != "" && len(byGuard) == 0:
		fail("got %s, want guard %q", describe(d, found), c.guard)
	case c.reason != "" && !slices.ContainsFunc(byGuard, func(f finding) bool { return strings.Contains(f.reason, c.reason) }):
		fail("got %s, want a reason with %q", describe(d, found), c.reason)
	}
	if c.redacted != nil && d.Redacted != *c.redacted {
		fail("got %s, want redacted = %t", describe(d, found), *c.redacted)
	}
	if c.becomes != nil {
		if got := c.carried(d); !sameJSON(got, c.becomes) {
			fail("became %s, want %s", plainJSON(got), plainJSON(c.becomes))
		}
	}
	r.OK = len(r.Failures) == 0
	return r
}

func describe(d host.Decision, found []finding) string {
	var notes []string
	if d.Redacted {
		notes = append(notes, "redacted")
	}
	for _, f := range found {
		notes = append(notes, strings.Trim(f.guard+": "+f.reason, ": "))
	}
	if len(notes) == 0 {
		return string(d.Verdict)
	}
	return fmt.Sprintf("%s (%s)", d.Verdict, strings.Join(notes, "; "))
}

// carried returns the case's subject as the pass has it.
func (c Case) carried(d host.Decision) []byte {
	whole := slices.Concat(d.Messages, d.Output, d.Tool)
	if c.subject == "" {
		return whole
	}
	_, pointer := document.CutPointer(c.subject)
	if v, _ := document.ParseValue(whole); v.At(pointer).Kind() != abi.Absent {
		return v.At(pointer).JSON()
	}
	return []byte("null")
}

// decode keeps numbers as they are written, so that a changed digit of a large one is seen.
func decode(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

func sameJSON(a, b []byte) bool { return reflect.DeepEqual(decode(a), decode(b)) }

// plainJSON sorts keys and drops needless escapes, so that two values can be compared by eye.
func plainJSON(data []byte) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(decode(data))
	return strings.TrimSpace(b.String())
}
