package chain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

func (h *Policies) startSandboxed(configure *guest.Call, l *loaded, g *guard, wasm []byte, limits sandbox.Limits) (optin.Runner, error) {
	var module *sandbox.Module
	var err error
	if g.Builtin != nil {
		module, err = builtinModule(configure.Context, g.Builtin, h.options.CacheDir)
	} else if module, err = l.module(configure.Context, wasm, h.options.CacheDir); err == nil {
		err = checkGrants(module, g.Grant)
	}
	if err != nil {
		return nil, err
	}
	pool, err := module.NewPool(configure, limits)
	if err != nil {
		return nil, err
	}
	return pool, nil
}

// checkGrants holds a module's imports against its permissions. Built-ins share modules,
// so for them the check that services makes on each use is the only one.
func checkGrants(module *sandbox.Module, granted []string) error {
	if module.Imports(abi.CounterModule) && !slices.Contains(granted, policy.GrantCounter) {
		return fmt.Errorf(`imports %s, which the policy does not grant; add grant = ["counter"]`, abi.CounterModule)
	}
	if module.Imports(abi.ModelModule) && !slices.ContainsFunc(granted, func(g string) bool {
		return strings.HasPrefix(g, policy.GrantModel)
	}) {
		return fmt.Errorf(`imports %s, which the policy does not grant; add grant = ["model:NAME"]`, abi.ModelModule)
	}
	return nil
}

// A lazyModule is compiled by the first guard that needs it. A failure is not kept, as it may be a cancellation.
type lazyModule struct {
	mu     sync.Mutex
	module *sandbox.Module
}

func (m *lazyModule) get(ctx context.Context, source func() sandbox.Source, cacheDir string) (_ *sandbox.Module, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.module == nil {
		m.module, err = sandbox.Compile(ctx, source(), cacheDir)
	}
	return m.module, err
}

func (l *loaded) module(ctx context.Context, wasm []byte, cacheDir string) (*sandbox.Module, error) {
	source := sandbox.SourceOf(wasm)
	lazy, _ := l.modules.LoadOrStore(source.Digest, &lazyModule{})
	return lazy.(*lazyModule).get(ctx, func() sandbox.Source { return source }, cacheDir)
}

// builtinModules are few and never change, so all hosts and reloads share their code. No instance is shared.
var builtinModules sync.Map

func builtinModule(ctx context.Context, manifest *guards.Manifest, cacheDir string) (*sandbox.Module, error) {
	lazy, _ := builtinModules.LoadOrStore(manifest.Module, &lazyModule{})
	source := func() sandbox.Source { return sandbox.Source{Digest: manifest.Digest(), Wasm: manifest.Wasm} }
	return lazy.(*lazyModule).get(ctx, source, cacheDir)
}
