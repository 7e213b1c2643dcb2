package loop

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/calls"
)

var (
	// waitWords mark a call that waits, in its name or its arguments: wait_for_job, {"command": "sleep 30"}.
	waitWords = []string{"wait", "sleep", "poll", "status"}
	// failureWords start the result of a call that failed.
	failureWords = []string{"error", "fail", "fatal", "exception", "traceback"}
)

// polling tells the cycles that wait for something from those that are stuck. It reads each step once at most,
// and only when a cycle has been found.
type polling struct {
	// steps are the latest first.
	steps []step
	read  int
	// waits is set once a step that waits has been read, and varies once one differs from the latest.
	waits, varies bool
	// failed is set if the latest step failed.
	failed bool
}

// covers reports whether the cycle of the latest steps is polling: it has a call that waits, or it is one step
// that does not fail. Each length must be greater than the last.
func (p *polling) covers(length int) bool {
	if p.read == 0 {
		p.failed = slices.ContainsFunc(p.steps[0].calls, failed)
	}
	for _, s := range p.steps[p.read:length] {
		p.waits = p.waits || slices.ContainsFunc(s.calls, waits)
		p.varies = p.varies || s.hash != p.steps[0].hash
	}
	p.read = length
	return p.waits || !p.varies && !p.failed
}

func waits(c calls.Call) bool {
	text := strings.ToLower(c.Name() + " " + c.Arguments().String())
	return slices.ContainsFunc(waitWords, func(word string) bool { return strings.Contains(text, word) })
}

func failed(c calls.Call) bool {
	if c.Result == nil {
		return false
	}
	if c.Result.At("/is_error").Exists() {
		return true
	}
	text := strings.ToLower(strings.TrimSpace(c.Result.Text()))
	return slices.ContainsFunc(failureWords, func(word string) bool { return strings.HasPrefix(text, word) })
}
