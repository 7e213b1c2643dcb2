package sandbox

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/quota"
)

// maxGrowth is how far past its configured size an instance may be and still be kept.
const maxGrowth = 64 << 20

// Limits says how a guard's instances are contained.
type Limits struct {
	// Memory is the most bytes that one instance may have, with all that the host holds for it.
	Memory uint64
	// MemoryPerByte is how much more the host may hold for a call, for each byte of its request.
	MemoryPerByte int
	// Quotas are charged too.
	Quotas Quotas
	// Reuse lets an instance keep its state from one call to the next.
	Reuse bool
	// Brief is for a guard that will make few checks, and with Reuse. It is spared a snapshot, so each instance runs configure.
	Brief bool
	// KnownPatterns says that configure's patterns are sure to compile, so that each can wait until a text needs it.
	KnownPatterns bool
	// Borrow, unless zero, has the guard share idle instances with the others of its module that give the same
	// figure, which is the most Memory of any of them. The module must never be closed.
	Borrow uint64
}

// Quotas are for several guards together. A nil one has no limit.
type Quotas struct {
	// Memory is for all instances, idle or not, and Patterns for what they compile.
	Memory, Patterns *quota.Quota
	// Time comes from NewShare, and takes the place of each guard's own slots.
	Time *Slots
}

// Pool runs one configured guard on a bounded set of instances. It is safe for concurrent use.
type Pool struct {
	module  *Module
	limits  Limits
	slots   *Slots
	library *guest.Library
	// setupTime is the time allowed for starting an instance.
	setupTime  time.Duration
	configured *snapshot

	mu   sync.Mutex
	idle []*instance
	// charged is what a borrower's snapshot has taken from the quota.
	charged int64
	closed  bool
}

// NewPool configures the guard, as the call c.
func (m *Module) NewPool(c *guest.Call, limits Limits) (*Pool, error) {
	p := &Pool{module: m, limits: limits, slots: limits.Slots(), setupTime: c.Timeout}
	p.library = guest.NewLibrary(int64(limits.Memory), limits.Quotas.Patterns)
	if limits.KnownPatterns {
		p.library.Postpone()
	}
	var err error
	if limits.Quotas.Time != nil {
		err = p.slots.Run(c, p.configure)
	} else {
		err = p.configure(c)
	}
	if err != nil {
		return nil, m.explain(err, c)
	}
	return p, nil
}

func (p *Pool) configure(c *guest.Call) error {
	inst, err := p.start(c)
	if err != nil {
		return err
	}
	p.configured = inst.snapshot()
	if !p.configuresEach() {
		p.configured.memory = inst.memory.image()
	}
	inst.serve(nil)
	if !p.borrows() {
		p.idle = append(p.idle, inst)
		return nil
	}
	p.charged = p.configured.intern()
	// An instance that configure has made large would hold on to that memory.
	if len(inst.memory.data) > maxGrowth/4 {
		inst.close()
	} else {
		p.module.spares.put(inst)
	}
	return p.limits.Quotas.Memory.Take(p.charged)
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

// configuresEach reports whether every instance runs configure, and none is ever restored.
func (p *Pool) configuresEach() bool { return p.module.stateful || p.limits.Brief && p.limits.Reuse }

// start makes an instance in the configured state: from the snapshot, if one can hold all of that.
func (p *Pool) start(c *guest.Call) (*instance, error) {
	c.Library = p.library
	c.Start()
	inst, err := p.module.instantiate(c, p.limits)
	if err != nil {
		return nil, err
	}
	if p.configured == nil || p.configuresEach() {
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
	inst.used, c.Library = true, p.library
	c.Start()
	if err := inst.invoke(inst.check); err != nil {
		// A trap can leave the guest's heap half-written, so the instance is never reused.
		inst.close()
		return err
	}
	inst.serve(nil)
	if !p.keep(inst) {
		inst.close()
	}
	return nil
}

func (p *Pool) take(c *guest.Call) (*instance, error) {
	var inst *instance
	if p.borrows() {
		if inst = p.borrow(c); inst != nil {
			return inst, nil
		}
	}
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		inst, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if inst != nil {
		inst.serve(c)
		if p.limits.Reuse || !inst.used || inst.restore(p.configured) {
			return inst, nil
		}
		inst.close()
	}
	inst, err := p.start(&guest.Call{Env: c.Env, Context: c.Context, Timeout: p.setupTime, Services: c.Services})
	if err == nil {
		inst.serve(c)
	}
	return inst, err
}

// isWorn reports whether earlier calls have left so much in an instance that a later one could run out.
func (p *Pool) isWorn(inst *instance) bool {
	fresh := p.configured
	return len(inst.memory.data) > fresh.size+maxGrowth ||
		inst.grown > fresh.grown+guest.Overhead/4 ||
		len(inst.patterns) > (len(fresh.patterns)+guest.MaxPatterns)/2 ||
		p.limits.Reuse && inst.Memory.PatternWeight() > fresh.patternWeight+inst.Memory.Limit/8
}

func (p *Pool) keep(inst *instance) bool {
	if p.module.stateful && !p.limits.Reuse || p.isWorn(inst) {
		return false
	}
	if p.borrows() {
		p.module.spares.put(inst)
		return true
	}
	if !p.limits.Reuse {
		// An idle instance must not keep patterns from going back to the guard's budget.
		inst.patterns = p.configured.patterns
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) >= cap(p.slots.running) {
		return false
	}
	p.idle = append(p.idle, inst)
	return true
}

// Close frees the instances. A call that is under way, or comes later, frees its own. It may be called twice.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits.Quotas.Memory.Give(p.charged)
	p.charged, p.closed = 0, true
	for _, inst := range p.idle {
		inst.close()
	}
	p.idle = nil
}
