package main

import (
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestOnlyMarkedTextIsBlocked(t *testing.T) {
	g := guardtest.New(t, check)
	for text, want := range map[string]bool{"hello": false, "CONFIDENTIAL: the plan": true} {
		if got := g.Input(text); got.Err != nil || got.Blocks != want {
			t.Errorf("%q: got %+v, want Blocks to be %t", text, got, want)
		}
	}
}
