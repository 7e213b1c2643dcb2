package sandbox_test

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestLoadsStartedTogetherOnAColdCacheCompileOnce(t *testing.T) {
	dir, wasm := filepath.Join(t.TempDir(), "cache"), testenv.Wat(t, "(module)")
	var cold atomic.Int32
	compiler := func(context.Context, meter.Module, wazero.RuntimeConfig) (api.Closer, error) {
		if sealed, _ := filepath.Glob(filepath.Join(dir, "module-*", "sum")); len(sealed) == 0 {
			cold.Add(1)
			time.Sleep(50 * time.Millisecond)
		}
		return nil, nil
	}
	var loads sync.WaitGroup
	for range 8 {
		loads.Go(func() {
			free, err := sandbox.Build(t.Context(), "test", wasm, dir, compiler)
			if err != nil {
				t.Error(err)
				return
			}
			free()
		})
	}
	loads.Wait()
	if cold.Load() != 1 {
		t.Errorf("8 loads compiled %d times", cold.Load())
	}
}
