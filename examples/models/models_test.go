package models_test

import (
	"path/filepath"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func load(t *testing.T, name string) *host.Host {
	t.Helper()
	h, err := host.Load(t.Context(), name, host.WithCacheDir(testenv.CacheDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func TestEachPolicyLoads(t *testing.T) {
	localtest.StandIn(t)
	policies, _ := filepath.Glob("*.toml")
	if len(policies) == 0 {
		t.Fatal("there is no policy")
	}
	for _, name := range policies {
		load(t, name)
	}
}
