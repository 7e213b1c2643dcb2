// Package tools decides by its name whether a tool may be called.
package tools

import (
	"errors"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the keys allow, deny and ask.
func Setup(config guard.Value) (guard.Func, error) {
	if config.Len() == 0 {
		return nil, errors.New(`config needs "allow", "deny" or "ask"`)
	}
	allow, allowErr := glob.Names("allow", config.Get("allow").Strings())
	deny, denyErr := glob.Names("deny", config.Get("deny").Strings())
	ask, askErr := glob.Names("ask", config.Get("ask").Strings())
	if err := errors.Join(allowErr, denyErr, askErr); err != nil {
		return nil, err
	}
	onlyListed := config.Get("allow").Exists()
	return func(req guard.Request) guard.Verdict {
		name := req.At("/tool/name").String()
		// A lenient dispatcher may find the tool under a name that only looks the same.
		plain := strings.TrimSpace(guard.Fold(name))
		if rule, found := deny.FindAnyCase(plain); found {
			return guard.Block("the tool is denied by " + strconv.Quote(rule))
		}
		if rule, found := ask.FindAnyCase(plain); found {
			return guard.Ask("tools that match " + strconv.Quote(rule) + " need approval")
		}
		if onlyListed && !allow.Match(name) {
			return guard.Block("the tool is not on the allow list")
		}
		return guard.Pass
	}, nil
}
