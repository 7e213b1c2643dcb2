package policy

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// knownKeys holds the places in a request whose keys are fixed.
var knownKeys = map[string][]string{
	"":               {"stage", "messages", "output", "tool", "context"},
	"/tool":          {"id", "name", "arguments", "result"},
	"/context":       document.ContextKeys,
	"/context/usage": document.UsageKeys,
}

// checkCondition refuses a pointer that no request could have, which would switch its guard off for good.
func checkCondition(pointer string, want any) error {
	if !strings.HasPrefix(pointer, "/") {
		return fmt.Errorf(`%q must be a JSON Pointer, such as "/context/tenant"`, pointer)
	}
	for parent, rest := "", pointer; rest != "" && knownKeys[parent] != nil; {
		var key string
		if key, rest = document.CutPointer(rest); !slices.Contains(knownKeys[parent], key) {
			return fmt.Errorf("%s: %w", pointer, suggest.Unknown("key", key, knownKeys[parent]))
		}
		parent += "/" + key
	}
	for _, option := range options(want) {
		switch option.(type) {
		case string, bool, int64, float64:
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

// Applies reports whether the guard's tools and when keys select the request.
func (g *Guard) Applies(r *document.Request) (bool, error) {
	// A result that names no tool could be any tool's.
	if g.Tools != nil && r.ToolName != "" && !slices.ContainsFunc(g.Tools, func(glob string) bool {
		matched, _ := path.Match(asToolName(glob), asToolName(r.ToolName))
		return matched
	}) {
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

// asToolName ignores case, and hides slashes from path.Match, whose * would stop at them.
func asToolName(s string) string { return strings.ReplaceAll(strings.ToLower(s), "/", "\x00") }

func equal(got document.Value, want any) bool {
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
