// Command no-email is a guard that blocks an email address in any message.
package main

import "github.com/guardrail/guardrail/sdk/go/guard"

var email = guard.Regex(`[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}`)

func check(req guard.Request) guard.Verdict {
	if first, found := email.Mark(req, "EMAIL"); found {
		return guard.Block("email address in " + req.Place(first))
	}
	return guard.Pass
}

func init() { guard.Register(check) }

func main() {}
