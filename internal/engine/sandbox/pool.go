package sandbox

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// maxGrowth is how far past its configured size an instance may be and still be kept.
const maxGrowth = 64 << 20

// Limits says how a guard's instances are contained.
type Limits struct {
	// Memory is the most that one instance may have, in bytes.
	Memory uint64
	// Reuse lets an instance keep its state from one call to the next.
	Reuse bool
}

// Pool runs one configured guard on a bounded set of instances. It is safe for concurrent use.
type Pool struct {
	module *Module
	limits Limits
	slots  *Slots
	// setupTime is the time allowed for starting an instance.
	setupTime  time.Duration
	configured *snapshot

	mu   sync.Mutex
	idle []*instance
}

// NewPool configures the guard, as the call c.
func (m *Module) NewPool(c *guest.Call, limits Limits) (*Pool, error) {
	p := &Pool{module: m, limits: limits, slots: NewSlots(), setupTime: c.Timeout}
	inst, err := p.start(c)
	if err != nil {
		return nil, m.explain(err, c)
	}
	p.configured, inst.Call = inst.snapshot(), nil
	p.idle = append(p.idle, inst)
	return p, nil
}

// explain adds what helps with a failed load. No checked text exists yet, so the guard's output may be quoted.
func (m *Module) explain(err error, c *guest.Call) error {
	if m.exports("_start") && !m.exports("_initialize") && !c.Blocked {
		return fmt.Errorf("%w; it was built as a program, not a library (for Go, add -buildmode=c-shared)", err)
	}
	if line, _, _ := strings.Cut(strings.TrimSpace(string(c.Log)), "\n"); line != "" && !c.Blocked {
		return fmt.Errorf("%w; it printed %.200q", err, line)
	}
	return err
}

// start makes an instance in the configured state: from the snapshot, if one can hold all of that.
func (p *Pool) start(c *guest.Call) (*instance, error) {
	c.Start()
	inst, err := p.module.instantiate(c, p.limits.Memory)
	if err != nil {
		return nil, err
	}
	if p.configured == nil || p.module.stateful {
		err = inst.configure()
	} else if !inst.restore(p.configured) {
		err = errors.New("could not be given its memory")
	}
	if err != nil {
		inst.close()
		return nil, err
	}
	return inst, nil
}

// Run calls the guard's check. Its verdict is left in c.
func (p *Pool) Run(c *guest.Call) error { return p.slots.Run(c, p.run) }

func (p *Pool) run(c *guest.Call) error {
	inst, err := p.take(c)
	if err != nil {
		return err
	}
	inst.Call, inst.used = c, true
	c.Start()
	if err := inst.invoke(inst.check); err != nil {
		// A trap can leave the guest's heap half-written, so the instance is never reused.
		inst.close()
		return err
	}
	inst.Call = nil
	if !p.keep(inst) {
		inst.close()
	}
	return nil
}

func (p *Pool) take(c *guest.Call) (*instance, error) {
	var inst *instance
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		inst, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if inst != nil {
		if p.limits.Reuse || !inst.used || inst.restore(p.configured) {
			return inst, nil
		}
		inst.close()
	}
	return p.start(&guest.Call{Env: c.Env, Context: c.Context, Timeout: p.setupTime, Services: c.Services})
}

func (p *Pool) keep(inst *instance) bool {
	if p.module.stateful && !p.limits.Reuse ||
		len(inst.memory.data) > p.configured.memory.size()+maxGrowth ||
		len(inst.patterns) > (len(p.configured.patterns)+guest.MaxPatterns)/2 {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= cap(p.slots.running) {
		return false
	}
	p.idle = append(p.idle, inst)
	return true
}

// Close frees the instances. No call may be under way. It may be called twice.
func (p *Pool) Close() {
	for _, inst := range p.idle {
		inst.close()
	}
	p.idle = nil
}
