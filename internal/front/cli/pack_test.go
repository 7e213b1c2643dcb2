package cli_test

import (
	"cmp"
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestAPackTravelsThroughARegistry(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/pack",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
			env.Defer(server.Close)
			env.Setenv("REGISTRY", server.Listener.Addr().String())
			env.Setenv("EXAMPLE", filepath.Join(testenv.Root(t), "examples", "pack"))
			env.Setenv("DOCKER_CONFIG", filepath.Join(env.WorkDir, ".docker"))
			env.Setenv("GUARDRAIL_CACHE", cmp.Or(testenv.CacheDir(), "off"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}
