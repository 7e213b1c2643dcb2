package chain

import (
	"context"
	"log/slog"

	"github.com/guardrail/guardrail/internal/engine/view"
)

// LoadBeside loads a candidate to Try beside h. It has h's Go functions and compile cache, but not its store or
// its observers, and its guards leave most of the processors to h's.
func (h *Policies) LoadBeside(ctx context.Context, name string, log *slog.Logger) (*Policies, error) {
	return Load(ctx, h.files, name, Options{
		Functions: h.options.Functions, CacheDir: h.options.CacheDir, Logger: log, MemoryStore: true, modest: true,
	})
}

// Try makes a check that leaves no trace. Every counter has room, guards that only log are left out, and nobody is
// asked: the check passes, and its Objections say who would have asked.
//
// With a Memory, the request comes from an exchange that has already restored it. The zero Memory serves where
// the values are gone.
func (h *Policies) Try(ctx context.Context, r *view.Request, memory *Memory) Checked {
	v, err := h.Pin()
	if err != nil {
		return Checked{Request: r, Decision: Failed(r.Stage, "", err)}
	}
	defer v.Release()
	x := v.Begin(r.Context)
	x.trying = true
	w := x.Watch()
	var d Decision
	if memory == nil {
		d = x.only(ctx, r)
	} else {
		d = x.resume(ctx, r, *memory)
	}
	if len(w.Checks) == 0 {
		return Checked{Request: r, Decision: d}
	}
	return w.Checks[0]
}

func (x *Exchange) resume(ctx context.Context, r *view.Request, memory Memory) Decision {
	x.masks, x.given, x.sweeping = memory.masks.Clone(), memory.given, memory.sweeping
	if len(x.given.transcripts) == 0 && r.History != nil {
		x.given.add(r.History)
	}
	if fromModel(r.Stage) {
		r.Masks = x.masks
	}
	x.watch.begin(r)
	return x.decided(r, x.newCheck(r).chain(ctx))
}
