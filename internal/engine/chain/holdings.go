package chain

import (
	"context"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
)

// holdings are the counts and approvals that checks have spent, until it is known whether their subject goes on.
type holdings struct {
	counts    []count
	approvals []usedApproval
}

type usedApproval struct {
	Approval
	binding string
	// stored is false for one that an approver gave in process.
	stored bool
}

// releaseTime bounds giving back, which goes on after the caller has cancelled.
const releaseTime = 2 * time.Second

func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
}

func (h *holdings) add(more holdings) {
	h.counts = append(h.counts, more.counts...)
	h.approvals = append(h.approvals, more.approvals...)
}

func (h *holdings) keep(ctx context.Context, store state.Store) {
	approvals := h.approvals
	*h = holdings{}
	if len(approvals) == 0 {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	for _, a := range approvals {
		a.settle(ctx, store)
	}
}

// giveBack ignores a store that fails, since what that keeps errs toward refusing.
func (h *holdings) giveBack(ctx context.Context, store state.Store) {
	spent := *h
	*h = holdings{}
	if len(spent.counts) == 0 && len(spent.approvals) == 0 {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	for _, n := range spent.counts {
		_ = store.Release(ctx, n.key, n.id)
	}
	for _, a := range spent.approvals {
		if a.stored {
			_ = store.Return(ctx, a.binding, a.Approval)
		}
	}
}
