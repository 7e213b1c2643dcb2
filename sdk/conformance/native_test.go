package main

import (
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestTheNativeStandInConforms(t *testing.T) {
	for _, c := range cases(t) {
		if c.Sandbox {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			g, err := guardtest.TryConfigure(t, setup, c.config())
			if err != nil {
				c.failed(t, "refused", err)
				return
			}
			g.Model = echo
			if r := g.Check(c.request()); r.Err != nil {
				c.failed(t, "error", r.Err)
			} else {
				c.answered(t, report{r.Blocks, r.Asks, r.Reason, r.Log, r.Spans, r.Details})
			}
		})
	}
}
