// Command tenant-budget is a guard that gives each tenant its own allowance of tokens for a run.
package main

import "github.com/guardrail/guardrail/sdk/go/guard"

func setup(config guard.Value) (guard.Func, error) {
	var limits struct {
		Default int
		Tenants map[string]int
	}
	err := config.DecodeStrict(&limits)
	return func(req guard.Request) guard.Verdict {
		run := req.Context()
		limit, known := limits.Tenants[run.Tenant]
		if !known {
			limit = limits.Default
		}
		if run.Usage.TotalTokens > limit {
			return guard.Block("the tenant's tokens are used up")
		}
		return guard.Pass
	}, err
}

func init() { guard.RegisterSetup(setup) }

func main() {}
