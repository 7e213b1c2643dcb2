package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

// servingFailures are faults of particular model servers, and requests that would hold too much.
func servingFailures(t *testing.T) map[string]failure {
	model := func(settings, tier string, reply any) failure {
		return failure{
			entry:    "guard = 'classify'\nconfig.tiers = [{ model = 'm'" + tier + " }]",
			settings: fmt.Sprintf("[models.m]\nurl = %q\n%s", modeltest.New(t, modeltest.Always(reply)).URL, settings),
		}
	}
	return map[string]failure{
		"a model that never stops thinking": model("kind = 'granite-guardian'", "",
			`{"choices":[{"message":{"content":"","reasoning":"`+canary+` <score> no </score>"}}]}`),
		"a category that the model lacks": model("kind = 'llama-guard'\nmodel = 'llama-guard3:1b'", ", categories = ['S14']", modeltest.Completion("safe")),
		"logits without the label":        model("kind = 'classifier'\nlabel = 'bad'\noptions.raw_scores = true", "", `[{"label":"fine","score":-3}]`),
		"a conversation of too many parts": {
			entry: "guard = 'length'\nconfig.max_chars = 100_000_000",
			value: `["` + canary + `"` + strings.Repeat(",true", transcript.MaxEntries) + `]`,
		},
	}
}

func TestNoFailureOfServingLetsARequestThroughAnyEntryPoint(t *testing.T) {
	for kind, f := range servingFailures(t) {
		for way, e := range entries {
			// Only messages have parts.
			if f.value != "" && (e.stage != abi.Input || way == "LiteLLM API") {
				continue
			}
			t.Run(kind+"/"+way, func(t *testing.T) {
				if through, said := f.through(t, e); through || strings.Contains(said, canary) {
					t.Errorf("through: %v; it said: %.300s", through, said)
				}
			})
		}
	}
}
