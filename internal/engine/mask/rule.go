package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/glob"
)

// The templates that a policy gets if it gives none.
const (
	Plain      = "[{label}]"
	Restorable = "[{label}_{id}]"
)

// Rule is how one entry of a policy masks.
type Rule struct {
	Template string `json:"-"`
	Restore  bool   `json:"restore,omitempty"`
	// Tools, if not nil, holds the globs of the only tools whose calls get values back.
	Tools []string `json:"tools,omitzero"`
}

// HasID reports whether the rule's masks tell values apart.
func (r Rule) HasID() bool { return strings.Contains(r.Template, "{id}") }

// Mask fills in the template. The label comes last, since a guard chooses it.
func (r Rule) Mask(label, id string) string {
	return strings.ReplaceAll(strings.ReplaceAll(r.Template, "{id}", id), "{label}", label)
}

// restoresFor reports whether a tool's calls get the value back. No tool stands for the answer.
func (r Rule) restoresFor(tool string) bool {
	if !r.Restore || tool == "" || r.Tools == nil {
		return r.Restore
	}
	// The policy has checked them.
	globs, _ := glob.Names("restore", r.Tools)
	_, found := globs.FindAnyCase(tool)
	return found
}

// Shapes recognises text that looks like one of a policy's masks with an id, even if it was copied a little wrong.
type Shapes []*regexp.Regexp

// Add returns the shapes with a rule's.
func (s Shapes) Add(r Rule) Shapes {
	pattern := regexp.QuoteMeta(r.Template)
	pattern = strings.ReplaceAll(pattern, `\{label\}`, `(?P<label>[A-Za-z][A-Za-z0-9_]{0,63})`)
	pattern = strings.ReplaceAll(pattern, `\{id\}`, `(?P<id>[0-9A-Za-z]{4,12})`)
	if !r.HasID() || slices.ContainsFunc(s, func(shape *regexp.Regexp) bool { return shape.String() == pattern }) {
		return s
	}
	return append(s, regexp.MustCompile(pattern))
}

var openMask = regexp.MustCompile(`\[[A-Z][A-Z0-9_]*_[0-9a-f]{8}$`)

// InID reports whether a span lies in the id of a Restorable mask, whoever made that. The label reads like a cue, and
// some ids like the number that it announces.
func InID(text string, span abi.Span) bool {
	const longestMask = 80
	n := strings.IndexByte(text[span.Start:min(len(text), span.Start+idLength+1)], ']')
	end := span.Start + n
	return n > 0 && span.End <= end && openMask.MatchString(text[max(0, end-longestMask):end])
}

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// ids calls f with each run of hex digits that is as long as an id, until it reports true.
func ids(text string, f func(id string) bool) bool {
	run := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isHex(text[i]) {
			run++
			continue
		}
		if run == idLength && f(text[i-run:i]) {
			return true
		}
		run = 0
	}
	return false
}

// MayHold reports whether a text could hold a mask with an id.
func (s Shapes) MayHold(text string) bool {
	return slices.ContainsFunc(s, func(shape *regexp.Regexp) bool { return shape.MatchString(text) }) ||
		len(s) > 0 && ids(text, func(string) bool { return true })
}
