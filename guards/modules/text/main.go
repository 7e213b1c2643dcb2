// Command text is the module of the guards that read plain text, by rules or with a model.
package main

import (
	"github.com/guardrail/guardrail/guards/classify"
	"github.com/guardrail/guardrail/guards/entities"
	"github.com/guardrail/guardrail/guards/injection"
	"github.com/guardrail/guardrail/guards/internal/dispatch"
	"github.com/guardrail/guardrail/guards/judge"
	"github.com/guardrail/guardrail/guards/keywords"
	"github.com/guardrail/guardrail/guards/length"
	"github.com/guardrail/guardrail/guards/loop"
	"github.com/guardrail/guardrail/guards/pii"
	"github.com/guardrail/guardrail/guards/regex"
	"github.com/guardrail/guardrail/guards/secrets"
	"github.com/guardrail/guardrail/guards/topic"
	"github.com/guardrail/guardrail/guards/urls"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() {
	dispatch.Register(map[string]guard.Setup{
		"classify":  classify.Setup,
		"entities":  entities.Setup,
		"injection": injection.Setup,
		"judge":     judge.Setup,
		"keywords":  keywords.Setup,
		"length":    length.Setup,
		"loop":      loop.Setup,
		"pii":       pii.Setup,
		"regex":     regex.Setup,
		"secrets":   secrets.Setup,
		"topic":     topic.Setup,
		"urls":      urls.Setup,
	})
}

func main() {}
