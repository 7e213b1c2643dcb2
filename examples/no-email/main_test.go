package main

import (
	"slices"
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestAddressesAreBlockedAndMarked(t *testing.T) {
	g := guardtest.New(t, check)
	if got := g.Input("请发到ｋｉｍ@example.org。"); !got.Blocks || !slices.Equal(got.Marked(), []string{"EMAIL:ｋｉｍ@example.org"}) {
		t.Errorf("got %+v", got)
	}
	if got := g.Input("npm i left-pad@1.3.0"); got.Blocks || got.Err != nil {
		t.Errorf("got %+v", got)
	}
}
