package audit

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Record is what may be told of a decision. It holds no checked text.
type Record struct {
	Time       time.Time    `json:"time"`
	RequestID  string       `json:"request_id"`
	Effect     chain.Effect `json:"effect"`
	Tenant     string       `json:"tenant,omitempty"`
	Stage      abi.Stage    `json:"stage,omitempty"`
	Guard      string       `json:"guard,omitempty"`
	Tool       string       `json:"tool,omitempty"`
	Model      string       `json:"model,omitempty"`
	Reason     string       `json:"reason,omitempty"`
	ApprovalID string       `json:"approval_id,omitempty"`
	Findings   int          `json:"findings,omitempty"`
	DurationMS float64      `json:"duration_ms"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

const maxName = 128

// AsName returns "" for what cannot be the name of a tool or a model. A model or a user can put any text in its place.
func AsName(name string) string {
	isForeign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:/@+[]", r)
	}
	if len(name) > maxName || strings.ContainsFunc(name, isForeign) {
		return ""
	}
	return name
}

// tellingBytes is how much of a long finding a name must share to give something of it away.
const tellingBytes = 12

// foundIn reports whether a run's text holds the name where it covers half of a finding, or a telling part.
// Less is chance, as with the model "m" and any address.
func foundIn(run chain.GuardRun, name string) bool {
	if name == "" || len(run.Spans) == 0 {
		return false
	}
	text := run.Text()
	return slices.ContainsFunc(run.Spans, func(span chain.Span) bool {
		shared := min((span.End-span.Start+1)/2, tellingBytes)
		reach := len(name) - shared
		if reach < 0 {
			return false
		}
		end := min(len(text), span.End+reach)
		start := min(end, max(0, span.Start-reach))
		return strings.Contains(text[start:end], name)
	})
}
