// Package length blocks text that is too long.
package length

import (
	"strconv"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the key max_chars.
func Setup(config guard.Value) (guard.Func, error) {
	limit := config.Get("max_chars").Int()
	return func(req guard.Request) guard.Verdict {
		if n := req.Chars(); n > limit && !req.Aside() {
			return guard.Block(strconv.Itoa(n) + " characters, over the limit of " + strconv.Itoa(limit))
		}
		return guard.Pass
	}, nil
}
