package script

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

const (
	// restAfter is how often a ready script is asked whether it has had a check.
	restAfter = time.Minute
	// crowd is how many scripts of a language may be ready before new ones start out resting, and light ones visit.
	crowd          = 24
	blankSetupTime = 10 * time.Second
)

type runner struct {
	interpreter *interpreter
	script      *policy.Script
	limits      sandbox.Limits
	setupTime   time.Duration
	light       bool

	// waking lets one check at a time make the script ready, and visiting bounds those that borrow a blank.
	waking, visiting gate

	mu sync.Mutex
	// pool is nil while the script rests.
	pool    *sandbox.Pool
	running int
	used    bool
	timer   *time.Timer
}

// Start runs the script's top level as the call configure, and so refuses a script that is broken.
// It puts the interpreter's config into the call's Env, which checks must use too. The module must stay open.
func Start(configure *guest.Call, module *sandbox.Module, script *policy.Script, limits sandbox.Limits) (optin.Runner, error) {
	config, err := json.Marshal(script)
	if err != nil {
		return nil, err
	}
	configure.Env.Config = config
	r := &runner{
		interpreter: interpreterOf(module), script: script, limits: limits, setupTime: configure.Timeout,
		waking: make(gate, 1), visiting: make(gate, callsAtOnce()),
	}
	if limits.Borrow > 0 {
		pool, err := module.NewPool(configure, limits)
		if err != nil {
			return nil, err
		}
		return borrower{pool, r}, nil
	}
	if err := r.start(configure); err != nil {
		return nil, err
	}
	r.light = script.Language == policy.Starlark && string(configure.Details["light"]) == "true" && !limits.Reuse
	if r.interpreter.ready.Load() > crowd {
		r.Close()
	}
	return r, nil
}

func (r *runner) start(configure *guest.Call) error {
	pool, err := r.interpreter.module.NewPool(configure, r.limits)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pool, r.timer = pool, time.AfterFunc(restAfter, r.restIfIdle)
	r.interpreter.ready.Add(1)
	return nil
}

// Run implements optin.Runner.
func (r *runner) Run(c *guest.Call) error {
	if err := r.run(c); err != nil {
		return r.explain(err, c)
	}
	return nil
}

func (r *runner) run(c *guest.Call) error {
	pool := r.count(1)
	defer r.count(-1)
	if pool != nil {
		return pool.Run(c)
	}
	if r.light && r.interpreter.ready.Load() >= crowd {
		return r.visiting.pass(c.Context, func() error { return r.interpreter.visit(c, r.limits) })
	}
	if err := r.waking.pass(c.Context, func() error { return r.wake(c) }); err != nil {
		return err
	}
	return r.count(0).Run(c)
}

// count changes the number of checks under way, which keep the script from resting, and returns its pool.
func (r *runner) count(change int) *sandbox.Pool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running += change
	r.used = true
	return r.pool
}

func (r *runner) wake(c *guest.Call) error {
	if r.count(0) != nil {
		return nil
	}
	return r.start(&guest.Call{Env: c.Env, Context: c.Context, Timeout: r.setupTime, Services: c.Services})
}

func (r *runner) restIfIdle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.pool == nil:
	case r.used || r.running > 0:
		r.used = false
		r.timer.Reset(restAfter)
	default:
		r.rest()
	}
}

func (r *runner) rest() {
	r.timer.Stop()
	r.pool.Close()
	r.pool = nil
	r.interpreter.ready.Add(-1)
}

// Close implements optin.Runner.
func (r *runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pool != nil {
		r.rest()
	}
}

// explain adds to a check's failure what is safe of its exception.
func (r *runner) explain(err error, c *guest.Call) error {
	var message string
	if json.Unmarshal(c.Details["exception"], &message) == nil {
		return fmt.Errorf("%w: %s", err, scrub(message, r.script.Code(), c.Text().String))
	}
	return err
}

// A borrower is a script that need not rest, since it has no instances of its own.
type borrower struct {
	*sandbox.Pool
	runner *runner
}

// Run implements optin.Runner.
func (b borrower) Run(c *guest.Call) error {
	if err := b.Pool.Run(c); err != nil {
		return b.runner.explain(err, c)
	}
	return nil
}

// A gate lets as many through at once as it has room for.
type gate chan struct{}

func (g gate) pass(ctx context.Context, f func() error) error {
	select {
	case g <- struct{}{}:
		defer func() { <-g }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}
