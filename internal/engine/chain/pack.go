package chain

import (
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// TryPack starts and stops the guards of a pack that policy.LoadPack read, and describes them.
// Those that use a model are not started, since only a policy says what it is.
func TryPack(ctx context.Context, pack *policy.Policy, options Options) ([]GuardInfo, error) {
	options.Only = func(g *policy.Guard) bool {
		return !slices.ContainsFunc(g.Grant, func(grant string) bool { return strings.HasPrefix(grant, policy.GrantModel) })
	}
	h := &Policies{name: policy.PackEntry, options: options}
	p := &policy.Policy{Guards: pack.Guards}
	p.Store.URL = policy.InMemory
	var err error
	if h.store, err = h.newStore(p.Store); err != nil {
		return nil, err
	}
	defer func() { _ = h.store.Close() }()
	started, err := h.load(ctx, p)
	if err != nil {
		return nil, err
	}
	started.close()

	all := &loaded{policy: p, chains: map[abi.Stage][]*guard{}}
	for _, entry := range p.Guards {
		all.chains[entry.Stage] = append(all.chains[entry.Stage], &guard{Guard: entry})
	}
	return all.describe().Guards, nil
}
