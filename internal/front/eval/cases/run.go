package cases

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Result is what came of a case.
type Result struct {
	Case
	OK bool `json:"ok"`
	// Failures says how the decision differs from what the case wants.
	Failures []string `json:"failures,omitempty"`
	// Notes names the guards that failed without stopping the request, since a pass then proves less.
	Notes    []string      `json:"notes,omitempty"`
	Decision host.Decision `json:"decision"`

	found []finding
}

// A finding is a guard's objection, whether or not it stopped the request.
type finding struct{ guard, reason string }

type resultKey struct{}

// Options returns what a host needs to run cases.
func Options() []host.Option {
	return []host.Option{host.WithMemoryStore(), host.WithObserver(func(ctx context.Context, run host.GuardRun) {
		switch r, ok := ctx.Value(resultKey{}).(*Result); {
		case !ok, run.Effect == host.EffectPass, run.Effect == host.EffectError:
		case run.Err != nil:
			r.Notes = append(r.Notes, fmt.Sprintf("guard %s failed, and the request went on: %v", run.Guard, run.Err))
		default:
			r.found = append(r.found, finding{run.Guard, run.Reason})
		}
	})}
}

// Run checks the case on a host that was loaded with Options.
func (c Case) Run(ctx context.Context, h *host.Host) Result {
	r := Result{Case: c}
	d := c.decide(context.WithValue(guest.WithInline(ctx), resultKey{}, &r), h)
	found := r.found
	if d.Verdict != host.Pass {
		found = []finding{{d.Guard, d.Reason}}
	}
	r.Decision = d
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
		if got, want := normal(c.carried(d)), normal(c.becomes); !matches(got, want) {
			fail("became %s, want %s", got, want)
		}
	}
	r.OK = len(r.Failures) == 0
	return r
}

func (c Case) decide(ctx context.Context, h *host.Host) host.Decision {
	if c.fault != nil {
		return chain.Refuse(c.fault)
	}
	return (*chain.Policies)(h).Check(ctx, c.request)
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
	if !c.plain {
		return slices.Concat(d.Messages, d.Output, d.Tool)
	}
	if v := chain.Masked(d).PlainValue(); v.IsSet() {
		return v.JSON()
	}
	return jsondoc.Null
}

// matches lets {id} stand for the id of a mask, which depends on a key.
func matches(got, want string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\{id\}`, "[0-9a-f]{8}")
	matched, _ := regexp.MatchString("^"+pattern+"$", got)
	return got == want || matched
}

func normal(data []byte) string { return string(jsondoc.Encode(jsondoc.Decode(data))) }
