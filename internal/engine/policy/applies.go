package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// knownKeys holds the places in a request whose keys are fixed.
var knownKeys = map[string][]string{
	"":               {"stage", "messages", "output", "tool", "context"},
	"/tool":          {"id", "name", "arguments", "result"},
	"/context":       view.ContextKeys,
	"/context/usage": view.UsageKeys,
}

// comparison matches a value that was meant as a test, such as ">500" or "!= free".
var comparison = regexp.MustCompile(`^\s*([<>]=?\s*[-+$]?\.?\d|[!=]=)`)

// checkCondition refuses a pointer that no request could have, which would switch its guard off for good.
func checkCondition(pointer string, want any) error {
	if !strings.HasPrefix(pointer, "/") {
		return fmt.Errorf(`%q must be a JSON Pointer, such as "/context/tenant"`, pointer)
	}
	for parent, rest := "", pointer; rest != "" && knownKeys[parent] != nil; {
		var key string
		if key, rest = jsondoc.CutPointer(rest); !slices.Contains(knownKeys[parent], key) {
			return fmt.Errorf("%s: %w", pointer, suggest.Unknown("key", key, knownKeys[parent]))
		}
		parent += "/" + key
	}
	if len(options(want)) == 0 {
		return fmt.Errorf("%s has an empty list of values, so it would never match", pointer)
	}
	for _, option := range options(want) {
		switch option := option.(type) {
		case string:
			if comparison.MatchString(option) {
				return fmt.Errorf("%s is matched against exact values, so %q would never match; compare in a guard's own config or code", pointer, option)
			}
		case bool, int64, float64:
		default:
			return fmt.Errorf("%s must be compared with a string, a number, true, false or a list of those", pointer)
		}
	}
	return nil
}

func options(want any) []any {
	if several, ok := want.([]any); ok {
		return several
	}
	return []any{want}
}

// Covers reports whether the guard's tools key selects a tool. A result that names no tool could be any tool's.
func (g *Guard) Covers(tool string) bool {
	if g.Tools == nil || tool == "" {
		return true
	}
	_, found := g.tools.FindAnyCase(tool)
	return found
}

// Applies reports whether the guard's tools and when keys select the request.
func (g *Guard) Applies(r *view.Request) (bool, error) {
	if !g.Covers(r.ToolName()) {
		return false, nil
	}
	for pointer, want := range g.When {
		got, err := r.Lookup(pointer)
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(options(want), func(option any) bool { return equal(got, option) }) {
			return false, nil
		}
	}
	return true, nil
}

// NeedsHistory reports whether the guard is known to judge by the transcript.
func (g *Guard) NeedsHistory() bool {
	return g.Stage == abi.Trajectory || g.Builtin != nil && g.Builtin.History
}

// NeedsAllHistory is false for a guard that looks only at a run's latest steps.
func (g *Guard) NeedsAllHistory() bool {
	return g.NeedsHistory() && (g.Builtin == nil || g.Builtin.History && !g.Builtin.Recent)
}

// ReadsUsage reports whether the guard is known to judge a run by its tokens.
func (g *Guard) ReadsUsage() bool {
	for pointer := range g.When {
		if strings.HasPrefix(pointer, "/context/usage") {
			return true
		}
	}
	return g.Builtin != nil && g.Builtin.Usage
}

// WaitsForReply reports whether the guard's when key reads more than the caller's own part of the context,
// which is all that is known before a reply has ended.
func (g *Guard) WaitsForReply() bool {
	for pointer := range g.When {
		key, _ := jsondoc.CutPointer(strings.TrimPrefix(pointer, "/context"))
		if !strings.HasPrefix(pointer, "/context/") || key == "usage" || key == "entries" {
			return true
		}
	}
	return false
}

func equal(got jsondoc.Value, want any) bool {
	switch want := want.(type) {
	case string:
		return got.Kind() == abi.String && string(got.Bytes()) == want
	case bool:
		return string(got.JSON()) == strconv.FormatBool(want)
	case int64:
		if n, err := strconv.ParseInt(string(got.JSON()), 10, 64); err == nil {
			return n == want
		}
		return equal(got, float64(want))
	default:
		n, err := strconv.ParseFloat(string(got.JSON()), 64)
		return err == nil && n == want
	}
}
