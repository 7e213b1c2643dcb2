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
		limits.Brief = h.options.Brief
		// A postponed pattern is compiled within a check, for which the policy may allow too little time.
		limits.KnownPatterns = h.options.Brief && g.Builtin.OwnPatterns && g.Timeout == 0
		module, err = h.builtinModule(configure.Context, h.placeOf(g.Builtin, l.policy))
	} else if module, err = h.userModule(configure.Context, l, wasm); err == nil {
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

// placeOf moves a built-in to its second module, if a brief process must load that one anyway.
func (h *Policies) placeOf(builtin *guards.Manifest, p *policy.Policy) *guards.Manifest {
	loadsSecond := func(g *policy.Guard) bool {
		return g.Builtin != nil && g.Builtin.Module == builtin.AlsoIn && (h.options.Only == nil || h.options.Only(g))
	}
	if !h.options.Brief || !slices.ContainsFunc(p.Guards, loadsSecond) {
		return builtin
	}
	moved := *builtin
	moved.Module = builtin.AlsoIn
	return &moved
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

func (m *lazyModule) get(ctx context.Context, find func() sandbox.Source, options *Options) (_ *sandbox.Module, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.module == nil {
		source := find()
		source.Brief = options.Brief
		m.module, err = sandbox.Compile(ctx, source, options.CacheDir)
	}
	return m.module, err
}

func (h *Policies) userModule(ctx context.Context, l *loaded, wasm []byte) (*sandbox.Module, error) {
	source := sandbox.SourceOf(wasm)
	lazy, _ := l.modules.LoadOrStore(source.Digest, &lazyModule{})
	return lazy.(*lazyModule).get(ctx, func() sandbox.Source { return source }, &h.options)
}

// builtinModules are few and never change, so all hosts and reloads share their code. No instance is shared.
var builtinModules sync.Map

func (h *Policies) builtinModule(ctx context.Context, manifest *guards.Manifest) (*sandbox.Module, error) {
	lazy, _ := builtinModules.LoadOrStore(manifest.Module, &lazyModule{})
	source := func() sandbox.Source { return sandbox.Source{Digest: manifest.Digest(), Wasm: manifest.Wasm} }
	return lazy.(*lazyModule).get(ctx, source, &h.options)
}
