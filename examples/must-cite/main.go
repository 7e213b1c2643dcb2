// Command must-cite is a guard that blocks an answer that names no source.
package main

import (
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

func check(req guard.Request) guard.Verdict {
	if !req.Aside() && !strings.Contains(strings.ToLower(req.Text()), "source:") {
		return guard.Block("missing source citation")
	}
	return guard.Pass
}

func init() { guard.Register(check) }

func main() {}
