package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// A Source is a module's binary. Wasm is called only if the cache has nothing under Digest, which is the binary's SHA-256.
type Source struct {
	Digest [sha256.Size]byte
	Wasm   func() []byte
	// Brief lets cached code be mapped in place of copied. That is for a process which is about to end,
	// since a later change to the file would reach the code that was checked.
	Brief bool
}

// SourceOf returns the source for a binary that is at hand.
func SourceOf(wasm []byte) Source {
	return Source{Digest: sha256.Sum256(wasm), Wasm: func() []byte { return wasm }}
}

// A Compiler compiles a metered module on a new runtime. It returns whatever must be closed, even with an error.
type Compiler func(context.Context, meter.Module, wazero.RuntimeConfig) (api.Closer, error)

// Build meters a module and has an engine compile it, perhaps more than once: a missing,
// damaged or unsafe cache costs time, but never fails the load.
func Build(ctx context.Context, engine string, source Source, cacheDir string, compiler Compiler) (free func(), err error) {
	var metered meter.Module
	compile := func(codeDir string) error {
		free, err = compiler.run(ctx, metered, codeDir, source.Brief)
		return err
	}
	entry := entryFor(cacheDir, engine, source.Digest)
	cached := func() bool {
		code := codeFiles(entry)
		metered, err = openEntry(entry)
		if err != nil || compile(entry) != nil {
			return false
		}
		// Another processor or version of wazero misses the entry's code, and has then compiled a hollow module.
		hit := slices.Equal(code, codeFiles(entry))
		if !hit {
			free()
		}
		return hit
	}
	if entry != "" {
		if cached() {
			return free, nil
		}
		defer lockEntry(ctx, entry)()
		if cached() {
			return free, nil
		}
	}
	if metered, err = meter.Rewrite(source.Wasm()); err != nil {
		return nil, err
	}
	if entry == "" || addEntry(ctx, entry, metered, compile) != nil {
		err = compile("")
	}
	return free, err
}

func (compiler Compiler) run(ctx context.Context, metered meter.Module, codeDir string, mapped bool) (_ func(), err error) {
	var closers []api.Closer
	free := func() {
		for _, closer := range closers {
			_ = closer.Close(context.Background())
		}
	}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the WebAssembly compiler failed on it: %v", r)
		}
		if err != nil {
			free()
		}
	}()
	config := wazero.NewRuntimeConfig()
	if len(codeFiles(codeDir)) > 0 {
		// The interpreter would run the hollow module itself.
		config = wazero.NewRuntimeConfigCompiler()
	}
	config = config.WithDebugInfoEnabled(false)
	if codeDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(codeDir)
		if err != nil {
			return nil, err
		}
		rejoinCode(cache, codeDir, mapped)
		closers, config = append(closers, cache), config.WithCompilationCache(cache)
	}
	compiled, err := compiler(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), metered, config)
	if compiled != nil {
		closers = append([]api.Closer{compiled}, closers...)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("invalid WebAssembly: %w", err)
	}
	return free, nil
}
