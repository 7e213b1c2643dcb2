package sandbox_test

import (
	"bytes"
	"context"
	"os"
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
			free, err := sandbox.Build(t.Context(), "test", sandbox.SourceOf(wasm), dir, compiler)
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

// buildAnswer builds a module whose function gives 42. It returns what that gives, and whether wazero saw its body.
func buildAnswer(t *testing.T, dir string, config func(wazero.RuntimeConfig) wazero.RuntimeConfig) (answer uint64, sawBody bool) {
	var runtime wazero.Runtime
	var compiled wazero.CompiledModule
	wasm := testenv.Wat(t, `(module (func (export "answer") (result i32) (i32.const 42)))`)
	free, err := sandbox.Build(t.Context(), "test", sandbox.SourceOf(wasm), dir, func(ctx context.Context, m meter.Module, c wazero.RuntimeConfig) (_ api.Closer, err error) {
		runtime, sawBody = wazero.NewRuntimeWithConfig(ctx, config(c)), bytes.Contains(m.Binary, []byte{0x41, 42})
		compiled, err = runtime.CompileModule(ctx, m.Binary)
		return runtime, err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer free()
	return callAnswer(t, runtime, compiled), sawBody
}

func callAnswer(t *testing.T, runtime wazero.Runtime, compiled wazero.CompiledModule) uint64 {
	imports := map[string]wazero.HostModuleBuilder{}
	for _, f := range compiled.ImportedFunctions() {
		module, name, _ := f.Import()
		if imports[module] == nil {
			imports[module] = runtime.NewHostModuleBuilder(module)
		}
		nothing := api.GoFunc(func(context.Context, []uint64) {})
		imports[module].NewFunctionBuilder().WithGoFunction(nothing, f.ParamTypes(), f.ResultTypes()).Export(name)
	}
	for _, builder := range imports {
		if _, err := builder.Instantiate(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	instance, err := runtime.InstantiateModule(t.Context(), compiled, wazero.NewModuleConfig())
	if err != nil {
		t.Fatal(err)
	}
	results, err := instance.ExportedFunction("answer").Call(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

// After an upgrade, read wazero's cache again before changing testedWazero.
func TestCachedCodeLiesInAFileOfItsOwn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	buildAnswer(t, dir, func(c wazero.RuntimeConfig) wazero.RuntimeConfig { return c })
	compiled, _ := filepath.Glob(filepath.Join(dir, "module-*", "wazero-*", "*"))
	if code, _ := filepath.Glob(filepath.Join(dir, "module-*", "code")); len(code) != len(compiled) {
		t.Errorf("wazero wrote %q, and the code is in %q", compiled, code)
	}
}

func TestACachedModuleIsNotUnpacked(t *testing.T) {
	dir, wasm := filepath.Join(t.TempDir(), "cache"), watGuest(t, "", "")["guard.wasm"]
	source, reads := sandbox.SourceOf(wasm), 0
	source.Wasm = func() []byte {
		reads++
		return wasm
	}
	for range 3 {
		module, err := sandbox.Compile(t.Context(), source, dir)
		if err != nil {
			t.Fatal(err)
		}
		module.Close()
	}
	if reads != 1 {
		t.Errorf("3 loads read it %d times", reads)
	}
}

func TestACachedModuleRunsWithoutItsFunctionsBeingReadAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	same := func(c wazero.RuntimeConfig) wazero.RuntimeConfig { return c }
	buildAnswer(t, dir, same)
	if code, _ := filepath.Glob(filepath.Join(dir, "module-*", "wazero-*", "*")); len(code) == 0 && os.Getenv("CI") == "" {
		t.Skip("wazero has no compiler here")
	}
	if answer, sawBody := buildAnswer(t, dir, same); answer != 42 || sawBody {
		t.Errorf("got %d; wazero read the function: %v", answer, sawBody)
	}
	// This setting is part of the name of a module's code, as the processor is.
	other := func(c wazero.RuntimeConfig) wazero.RuntimeConfig { return c.WithCloseOnContextDone(true) }
	if answer, sawBody := buildAnswer(t, dir, other); answer != 42 || !sawBody {
		t.Errorf("after a miss got %d; wazero read the function: %v", answer, sawBody)
	}
}
