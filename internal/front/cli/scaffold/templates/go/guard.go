// This guard blocks text that is marked confidential.
package main

import (
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

func check(req guard.Request) guard.Verdict {
	if strings.Contains(req.Text(), "CONFIDENTIAL") {
		return guard.Block("the text is marked confidential")
	}
	return guard.Pass
}

func init() { guard.Register(check) }
func main() {}
