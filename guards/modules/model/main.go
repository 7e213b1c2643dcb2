// Command model is the module of the guards that ask a model.
package main

import (
	"github.com/guardrail/guardrail/guards/classify"
	"github.com/guardrail/guardrail/guards/internal/dispatch"
	"github.com/guardrail/guardrail/guards/judge"
	"github.com/guardrail/guardrail/guards/topic"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() {
	dispatch.Register(map[string]guard.Setup{
		"classify": classify.Setup,
		"judge":    judge.Setup,
		"topic":    topic.Setup,
	})
}

func main() {}
