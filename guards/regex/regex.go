// Package regex blocks text that matches a denied pattern or lacks a required one.
package regex

import (
	"errors"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the keys deny and require.
func Setup(config guard.Value) (guard.Func, error) {
	if config.Len() == 0 {
		return nil, errors.New(`config needs "deny" or "require"`)
	}
	deny, denyErr := compile(config, "deny")
	require, requireErr := compile(config, "require")
	if err := errors.Join(denyErr, requireErr); err != nil {
		return nil, err
	}
	if len(require) == 0 {
		guard.Detail("needs_match", "true")
	}
	// A reason gives a pattern's number, since a literal pattern would quote the text.
	return func(req guard.Request) guard.Verdict {
		// These come first and mark nothing, so that masking a denied match cannot excuse them.
		for i, pattern := range require {
			if !req.Aside() && !pattern.Match(req) {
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

func compile(config guard.Value, key string) ([]guard.Pattern, error) {
	var patterns []guard.Pattern
	for i, expression := range config.Get(key).Strings() {
		// In TOML's double quotes \b is a backspace, and the pattern would never match.
		if strings.Contains(expression, "\b") {
			return nil, errors.New(strconv.Quote(key) + ": pattern " + strconv.Itoa(i+1) +
				` holds a backspace; for a word boundary write the pattern in single quotes, as in '\bword\b'`)
		}
		patterns = append(patterns, guard.Regex(expression))
	}
	return patterns, nil
}
