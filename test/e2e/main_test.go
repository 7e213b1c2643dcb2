// Package e2e_test drives the whole product: the commands that the docs show, and every entry point under failure.
package e2e_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/guardrail/guardrail/internal/front/cli"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// TestMain puts this test binary on PATH as guardrail.
func TestMain(m *testing.M) {
	_ = os.Setenv("GUARDRAIL_CACHE", cmp.Or(testenv.CacheDir(), "off"))
	// The race detector otherwise sleeps for a second at each exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(testenv.WithOwnState(m), map[string]func(){"guardrail": func() { os.Exit(cli.Main()) }})
}
