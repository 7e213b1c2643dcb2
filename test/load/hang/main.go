// Command hang is a guard that never returns from a text that asks it not to.
package main

import (
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() {
	guard.Register(func(req guard.Request) guard.Verdict {
		for hang := strings.Contains(req.Text(), "please hang"); hang; { //nolint:revive,staticcheck // Spinning is the point.
		}
		return guard.Pass
	})
}

func main() {}
