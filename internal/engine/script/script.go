// Package script runs a script or a rule on an interpreter, which is an ordinary guard that takes the script as its
// config. The interpreters are in guards/modules. The host adds two things.
//
// A script that is idle rests: its instances are freed, and its next check starts it again. So a policy, or a folder
// of tenants, can hold thousands.
//
// An exception's message may quote checked text. So an interpreter fails with only the file and the line, and leaves
// the message in the detail "exception", of which this package adds what is safe.
package script

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

const (
	// restAfter is how long a script is kept ready without a check.
	restAfter = time.Minute
	// maxReadyAtLoad is how many scripts of the process may be ready before a new one starts out resting.
	maxReadyAtLoad = 16
)

// ready counts the scripts that have instances.
var ready atomic.Int64

type runner struct {
	interpreter *sandbox.Module
	script      *policy.Script
	limits      sandbox.Limits
	env         *guest.Env
	setupTime   time.Duration

	// waking lets one check at a time start the script. Unlike a mutex, it can be waited for with a context.
	waking chan struct{}

	mu sync.Mutex
	// pool is nil while the script rests.
	pool    *sandbox.Pool
	running int
	used    bool
	timer   *time.Timer
}

// Start runs the script's top level as the call configure, and so refuses a script that is broken.
func Start(configure *guest.Call, interpreter *sandbox.Module, script *policy.Script, limits sandbox.Limits) (optin.Runner, error) {
	config, err := json.Marshal(script)
	if err != nil {
		return nil, err
	}
	configure.Env.Config = config
	r := &runner{
		interpreter: interpreter, script: script, limits: limits,
		env: configure.Env, setupTime: configure.Timeout, waking: make(chan struct{}, 1),
	}
	if err := r.start(configure); err != nil {
		return nil, err
	}
	if ready.Load() > maxReadyAtLoad {
		r.Close()
	}
	return r, nil
}

func (r *runner) start(configure *guest.Call) error {
	pool, err := r.interpreter.NewPool(configure, r.limits)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pool, r.timer = pool, time.AfterFunc(restAfter, r.restIfIdle)
	ready.Add(1)
	return nil
}

// Run implements optin.Runner.
func (r *runner) Run(c *guest.Call) error {
	pool := r.count(1)
	defer r.count(-1)
	if pool == nil {
		var err error
		if pool, err = r.wake(c); err != nil {
			return err
		}
	}
	if err := pool.Run(c); err != nil {
		return r.explain(err, c)
	}
	return nil
}

// count changes the number of checks under way, which keep the script from resting, and returns its pool.
func (r *runner) count(change int) *sandbox.Pool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running += change
	r.used = true
	return r.pool
}

func (r *runner) wake(c *guest.Call) (*sandbox.Pool, error) {
	select {
	case r.waking <- struct{}{}:
		defer func() { <-r.waking }()
	case <-c.Context.Done():
		return nil, c.Context.Err()
	}
	if pool := r.count(0); pool != nil {
		return pool, nil
	}
	err := r.start(&guest.Call{Env: r.env, Context: c.Context, Timeout: r.setupTime, Services: c.Services})
	return r.count(0), err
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
	ready.Add(-1)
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
	if json.Unmarshal(c.Details["exception"], &message) != nil {
		return err
	}
	own := string(r.script.Config)
	if r.script.Source != nil {
		own = *r.script.Source
	}
	return fmt.Errorf("%w: %s", err, scrub(message, own, c.Text().String))
}
