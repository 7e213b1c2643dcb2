package chain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// tenantGuards is one version of a tenant's guards. An exchange holds only its baseline, so these stay fit to run
// for as long as anything can reach them, and the garbage collector closes them.
type tenantGuards struct {
	policy *policy.Policy
	chains map[abi.Stage][]*guard
	// runners is nil for a version that refuses everything.
	runners []optin.Runner
}

// A tenantRunner keeps its version from being closed, and its tenant's own words out of masks.
type tenantRunner struct {
	optin.Runner
	owner *tenantGuards
	// ownLabels is true where the tenant could choose the labels of the findings.
	ownLabels bool
}

func (r tenantRunner) Run(c *guest.Call) error {
	defer runtime.KeepAlive(r.owner)
	err := r.Runner.Run(c)
	if r.ownLabels {
		for i := range c.Spans {
			c.Spans[i].Label = "REDACTED"
		}
	}
	return err
}

// fixedLabels lists the built-ins whose labels no config can spell.
var fixedLabels = []string{"pii", "secrets"}

func adopt(l *loaded) *tenantGuards {
	t := &tenantGuards{policy: l.policy, chains: map[abi.Stage][]*guard{}, runners: []optin.Runner{}}
	for stage, chain := range l.chains {
		for _, started := range chain {
			g := *started
			isFixed := g.Builtin != nil && slices.Contains(fixedLabels, g.Builtin.Name)
			g.runner = tenantRunner{started.runner, t, g.Action == policy.Redact && !isFixed}
			t.chains[stage] = append(t.chains[stage], &g)
			// An Extism plug-in has no idle instances, and cannot run once it is closed.
			if g.Engine == "" {
				t.runners = append(t.runners, started.runner)
			}
		}
		groupNamesakes(t.chains[stage])
	}
	runtime.AddCleanup(t, (*loaded).close, l)
	return t
}

func (t *tenantGuards) isGood() bool { return t != nil && t.runners != nil }

// retire frees the idle instances at once, and returns their quota. A check that comes later gets a new one.
func (t *tenantGuards) retire() {
	if t != nil {
		for _, runner := range t.runners {
			runner.Close()
		}
	}
}

// refusalName stands where a guard's name would, for a tenant whose guards did not load.
const refusalName = "tenant"

type refusal struct{ err error }

func (r refusal) Run(*guest.Call) error { return r.err }
func (refusal) Close()                  {}

// refusing returns guards that fail every check.
func refusing(tenant string, cause error) *tenantGuards {
	t := &tenantGuards{policy: &policy.Policy{}, chains: map[abi.Stage][]*guard{}}
	for _, stage := range abi.Stages() {
		entry := &policy.Guard{Stage: stage, Guard: refusalName, Name: refusalName, Action: policy.Block, Tenant: tenant}
		t.policy.Guards = append(t.policy.Guards, entry)
		t.chains[stage] = []*guard{{Guard: entry, started: started{runner: refusal{cause}}}}
	}
	return t
}

// with returns the baseline l with a tenant's guards, which may be nil, at the end of each chain.
func (l *loaded) with(t *tenantGuards) *loaded {
	if t == nil {
		return l
	}
	p := *l.policy
	p.Guards = slices.Concat(p.Guards, t.policy.Guards)
	p.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(p.Digest+t.policy.Digest)))
	layer := func(chains map[abi.Stage][]*guard) *loaded {
		view := &loaded{policy: &p, chains: chains, models: l.models, common: l.common}
		for _, entry := range p.Guards {
			view.noteTraits(entry)
		}
		return view
	}
	joined := layer(map[abi.Stage][]*guard{})
	for _, stage := range abi.Stages() {
		joined.chains[stage] = slices.Concat(l.chains[stage], t.chains[stage])
	}
	if slices.ContainsFunc(t.policy.Guards, rewritesRequest) {
		joined.layers = []*loaded{layer(l.chains), layer(t.chains)}
	}
	return joined
}

func rewritesRequest(g *policy.Guard) bool {
	return !fromModel(g.Stage) && (g.Action == policy.Redact || g.Action == policy.Withhold)
}

// keepForApprover comes before g rewrites. An approval holds for the text as it came, so a tenant that could hide
// a part from the approver could then drop its mask.
func (c *check) keepForApprover(g *guard) {
	baselineAsked := len(c.asks) > 0 && c.asks[0].guard.Tenant == ""
	if g.Tenant != "" && baselineAsked && c.shown == nil {
		c.shown = c.doc
	}
}

// inLayers is toModel, with all the baseline's stages before any of a tenant's that rewrites. Otherwise a tenant
// could mask one digit of a card in a tool's result, and the baseline's input stage would let the rest through.
func (x *Exchange) inLayers(ctx context.Context, stages ...abi.Stage) *Stop {
	joined := x.loaded
	if joined.layers == nil {
		return x.toModel(ctx, stages...)
	}
	defer func() { x.loaded = joined }()
	for _, layer := range joined.layers {
		x.loaded = layer
		if stop := x.toModel(ctx, stages...); stop != nil {
			return stop
		}
	}
	return nil
}
