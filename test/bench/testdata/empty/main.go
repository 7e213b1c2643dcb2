// Command empty is a guard that does nothing.
package main

import "github.com/guardrail/guardrail/sdk/go/guard"

func init() { guard.Register(func(guard.Request) guard.Verdict { return guard.Pass }) }

func main() {}
