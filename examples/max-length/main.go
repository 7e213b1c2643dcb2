// Command max-length is a guard that blocks text of more than 2,000 characters.
package main

import "github.com/guardrail/guardrail/sdk/go/guard"

func check(req guard.Request) guard.Verdict {
	if req.Chars() > 2000 {
		return guard.Block("longer than 2,000 characters")
	}
	return guard.Pass
}

func init() { guard.Register(check) }

func main() {}
