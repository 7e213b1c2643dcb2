// Command agent is the module of the guards that judge tool calls and runs.
package main

import (
	"github.com/guardrail/guardrail/guards/budget"
	"github.com/guardrail/guardrail/guards/flow"
	"github.com/guardrail/guardrail/guards/internal/dispatch"
	"github.com/guardrail/guardrail/guards/paths"
	ratelimit "github.com/guardrail/guardrail/guards/rate_limit"
	"github.com/guardrail/guardrail/guards/secrets"
	"github.com/guardrail/guardrail/guards/shell"
	"github.com/guardrail/guardrail/guards/sql"
	"github.com/guardrail/guardrail/guards/tools"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() {
	dispatch.Register(map[string]guard.Setup{
		"budget":     budget.Setup,
		"flow":       flow.Setup,
		"paths":      paths.Setup,
		"rate_limit": ratelimit.Setup,
		"secrets":    secrets.Setup,
		"shell":      shell.Setup,
		"sql":        sql.Setup,
		"tools":      tools.Setup,
	})
}

func main() {}
