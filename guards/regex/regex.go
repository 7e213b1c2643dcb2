// Package regex blocks text that matches a denied pattern or lacks a required one.
package regex

import (
	"errors"
	"strconv"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the keys deny and require.
func Setup(config guard.Value) (guard.Func, error) {
	if config.Len() == 0 {
		return nil, errors.New(`config needs "deny" or "require"`)
	}
	deny, require := compile(config.Get("deny")), compile(config.Get("require"))
	// A reason gives a pattern's number, since a literal pattern would quote the text.
	return func(req guard.Request) guard.Verdict {
		// These come first and mark nothing, so that masking a denied match cannot excuse them.
		for i, pattern := range require {
			if !pattern.Match(req) {
				return guard.Block("no match for require pattern " + strconv.Itoa(i+1))
			}
		}
		verdict := guard.Pass
		for i, pattern := range deny {
			if first, found := pattern.Mark(req, "REDACTED"); found && !verdict.Blocks {
				verdict = guard.Block("match for deny pattern " + strconv.Itoa(i+1) + " in " + req.Place(first))
			}
		}
		return verdict
	}, nil
}

func compile(list guard.Value) []guard.Pattern {
	var patterns []guard.Pattern
	for _, expression := range list.Strings() {
		patterns = append(patterns, guard.Regex(expression))
	}
	return patterns
}
