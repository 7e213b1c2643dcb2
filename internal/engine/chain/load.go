package chain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

// configureTime is the least that a guard has for starting, however short the timeout of its checks.
const configureTime = 10 * time.Second

// maxStarting bounds the guards that start at once, since each holds an instance meanwhile.
const maxStarting = 16

// loaded is one version of the policy, ready to run.
type loaded struct {
	policy *policy.Policy
	chains map[abi.Stage][]*guard
	models map[string]*model.Client
	// readsUsage is true if some guard is known to judge a run by its tokens.
	readsUsage bool
	// looksBack is true if a check can depend on earlier turns, and needsAllHistory if on all of them.
	looksBack, needsAllHistory bool
	// readsGiven is true if a check can depend on the values that the conversation holds.
	readsGiven bool
	// asksOfReplies is true if a model's reply can come to wait for a person.
	asksOfReplies bool
	// shapes has those of the masks with an id.
	shapes mask.Shapes
	*common
	// modules holds a lazyModule for each digest of the user's modules.
	modules sync.Map
	// quotas are a tenant's. layers is set where a baseline and a tenant's guards must not mix: see inLayers.
	quotas sandbox.Quotas
	layers []*loaded
}

// common is what a version shares with each tenant's view of it.
type common struct {
	maskKey atomic.Pointer[mask.Key]
	// users counts the checks and background runs that need this version.
	users sync.WaitGroup
}

type guard struct {
	*policy.Guard
	env       guest.Env
	namesakes *namesakes
	// sum stands for the guard in the memo, and models are those that it may ask.
	sum    memo.Sum
	models []namedModel
	started
}

// started is what starting a guard gives.
type started struct {
	runner   optin.Runner
	reach    int
	perEntry bool
	patterns guest.Patterns
}

// sharedAs is equal for entries that can use the same instances: a built-in that is set up alike, as at several stages.
// It is empty for the others. One with a grant is among those, since what it may ask of a model depends on its stage.
func (g *guard) sharedAs() string {
	if g.Builtin == nil || len(g.Grant) > 0 {
		return ""
	}
	return fmt.Sprint(g.Builtin.Name, g.Memory, g.MemoryPerByte(), g.Reuse, g.Timeout, string(g.Config))
}

func (h *Policies) readPolicy() (*policy.Policy, error) {
	p, err := policy.Load(h.files, h.name, slices.Sorted(maps.Keys(h.options.Functions)))
	switch {
	case err != nil:
		return nil, err
	case h.options.MemoryStore:
		p.Store.URL = policy.InMemory
	case p.Masks.Unset != nil:
		return nil, fmt.Errorf("%s: [masks]: %w", h.name, p.Masks.Unset)
	case p.Store.Unset != nil:
		return nil, fmt.Errorf("%s: [store]: %w", h.name, p.Store.Unset)
	case p.Store.URL == "" && !h.options.Durable:
		p.Store.URL = policy.InMemory
	}
	return p, nil
}

// startAll starts the guards of l's policy, so many at once. It closes l if one fails.
func (h *Policies) startAll(ctx context.Context, l *loaded, atOnce int) error {
	p := l.policy
	l.chains, l.common = map[abi.Stage][]*guard{}, &common{}
	errs := make([]error, len(p.Guards))
	var starting errgroup.Group
	starting.SetLimit(atOnce)
	firsts, twins := map[string]*guard{}, map[*guard]*guard{}
	for i, entry := range p.Guards {
		if h.options.Only != nil && !h.options.Only(entry) {
			continue
		}
		g := &guard{Guard: entry, env: guest.Env{Guard: entry.Guard, Config: entry.Config, Scope: entry.Scope}}
		l.chains[g.Stage] = append(l.chains[g.Stage], g)
		l.noteTraits(entry)
		g.identify(l.models)
		if key := g.sharedAs(); firsts[key] != nil {
			twins[g] = firsts[key]
			continue
		} else if key != "" {
			firsts[key] = g
		}
		starting.Go(func() error {
			errs[i] = h.start(ctx, l, g)
			return nil
		})
	}
	_ = starting.Wait()
	for g, first := range twins {
		g.started = first.started
	}
	for i, err := range errs {
		if err != nil {
			l.close()
			return p.Guards[i].Errorf("%w", err)
		}
	}
	return nil
}

func (h *Policies) load(ctx context.Context, p *policy.Policy) (*loaded, error) {
	models, err := openModels(ctx, p, h.options.Only)
	if err != nil {
		return nil, err
	}
	l := &loaded{policy: p, models: models}
	if h.options.modest {
		l.quotas.Time = sandbox.NewShare()
	}
	if err := h.startAll(ctx, l, maxStarting); err != nil {
		return nil, err
	}
	for _, chain := range l.chains {
		shareSieve(chain)
		groupNamesakes(chain)
	}
	if h.options.Validate != nil {
		if err := h.options.Validate(l.describe(), p); err != nil {
			l.close()
			return nil, fmt.Errorf("%s: %w", h.name, err)
		}
	}
	return l, nil
}

func (l *loaded) noteTraits(g *policy.Guard) {
	l.shapes = l.shapes.Add(g.Mask)
	l.readsGiven = l.readsGiven || g.Mask.HasID() || g.Known != nil
	// A reply holds the results of the tools that the provider ran.
	judgesReplies := fromModel(g.Stage) || g.Stage == abi.ToolResult
	l.asksOfReplies = l.asksOfReplies || judgesReplies && g.MayAsk()
	l.readsUsage = l.readsUsage || g.ReadsUsage()
	l.needsAllHistory = l.needsAllHistory || g.NeedsAllHistory()
	l.looksBack = l.looksBack || g.Mask.HasID() || g.NeedsHistory() || g.Stage == abi.ToolResult || g.Builtin == nil
}

// shareSieve lets one pass over a clean text answer the patterns of a whole chain.
func shareSieve(chain []*guard) {
	var patterns guest.Patterns
	for _, g := range chain {
		patterns = append(patterns, g.patterns...)
	}
	sieve := match.NewSieve(patterns)
	for _, g := range chain {
		g.env.Sieve = sieve
	}
}

func (h *Policies) start(ctx context.Context, l *loaded, g *guard) (err error) {
	if g.Builtin == nil && g.Script == nil && g.Path == "" {
		f := h.options.Functions[g.Guard.Guard]
		if f == nil {
			return errors.New("its Go function is nil")
		}
		g.runner = function(f)
		return nil
	}
	wasm := g.Wasm
	g.Wasm = nil
	limits := sandbox.Limits{Memory: g.Memory, MemoryPerByte: g.MemoryPerByte(), Reuse: g.Reuse, Quotas: l.quotas}
	if isOurModule := g.Builtin != nil || g.Script != nil; isOurModule && g.Tenant != "" {
		limits.Borrow = l.policy.Tenants.Memory
	}
	configure := &guest.Call{
		Env: &g.env, Context: ctx, Timeout: max(configureTime, g.Timeout),
		Services: &services{check: &check{host: h, loaded: l}, guard: g},
	}
	switch {
	case g.Script != nil:
		g.runner, err = h.startScript(configure, g, limits)
	case g.Engine == "":
		g.runner, err = h.startSandboxed(configure, l, g, wasm, limits)
	case optin.Extism == nil:
		err = errors.New("this program does not link the Extism engine; " + optin.Hint("extism"))
	default:
		g.runner, err = optin.Extism(configure, wasm, limits, h.options.CacheDir)
	}
	if err == nil {
		g.runner = withNeedsMatch(g.runner, &configure.Result)
	}
	g.patterns = configure.Compiled
	g.reach, _ = strconv.Atoi(string(configure.Details["reach"]))
	g.perEntry = string(configure.Details["per_entry"]) == "true"
	return err
}

func (l *loaded) close() {
	l.users.Wait()
	for _, chain := range l.chains {
		for _, g := range chain {
			if g.runner != nil {
				g.runner.Close()
			}
		}
	}
	for _, client := range l.models {
		client.Close()
	}
	for _, lazy := range l.modules.Range {
		if module := lazy.(*lazyModule).module; module != nil {
			module.Close()
		}
	}
}
