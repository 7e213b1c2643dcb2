package sandbox

import (
	"slices"
	"sync"
	"unique"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// spares are a module's idle instances, which belong to no pool. A pool that borrows one restores its own snapshot
// over it, as between any two calls. So a thousand guards cost their snapshots, and instances only while they run.
type spares struct {
	mu   sync.Mutex
	idle []*instance
}

func (s *spares) take(size uint64) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, inst := range slices.Backward(s.idle) {
		if inst.limits.Borrow == size {
			s.idle = slices.Delete(s.idle, i, i+1)
			return inst
		}
	}
	return nil
}

func (s *spares) put(inst *instance) {
	inst.Memory.Shared.Give(inst.Memory.Used())
	inst.Memory.Shared, inst.limits.Quotas, inst.patterns = nil, Quotas{}, nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, inst)
	if len(s.idle) > runningSlots() {
		s.idle[0].close()
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}

func (p *Pool) borrows() bool { return p.limits.Borrow > 0 && !p.limits.Reuse && !p.module.stateful }

// borrow returns a spare that serves c in the pool's configured state, or nil.
func (p *Pool) borrow(c *guest.Call) *instance {
	inst := p.module.spares.take(p.limits.Borrow)
	if inst == nil {
		return nil
	}
	inst.limits, inst.Memory.Limit = p.limits, int64(p.limits.Memory)
	inst.serve(c)
	if !inst.restore(p.configured) || p.limits.Quotas.Memory.Take(inst.Memory.Used()) != nil {
		inst.close()
		return nil
	}
	inst.Memory.Shared = p.limits.Quotas.Memory
	return inst
}

// intern has the snapshot share the chunks that others have too, which are most. It returns the bytes of all its chunks.
func (s *snapshot) intern() (size int64) {
	for i, c := range s.memory {
		if c != "" {
			handle := unique.Make(c)
			s.interned, s.memory[i] = append(s.interned, handle), handle.Value()
			size += chunk
		}
	}
	return size
}
