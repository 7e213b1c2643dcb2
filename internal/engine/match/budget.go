package match

import (
	"runtime"
	"time"

	"github.com/guardrail/guardrail/internal/engine/quota"
)

// A Budget pays for compiled patterns, until the collector frees them. The zero Budget has no limit.
type Budget struct {
	// needs pays for what a pattern cannot work without, and caches for what only makes RE2 quicker.
	needs, caches *quota.Quota
	parent        *quota.Quota
	lazy          bool
}

// Lazily returns b, for patterns whose programs are built by their first search. That keeps to a deadline,
// where Compile can take seconds, but an expression that RE2 refuses is then found out only there.
func (b Budget) Lazily() Budget {
	b.lazy = true
	return b
}

// maxBudget keeps any one budget from using up RE2's heap.
const maxBudget = heapBudget / 8

// NewBudget allows patterns that weigh limit bytes in all, and refuses more with the error full.
// RE2's caches get as much again, while it lasts. Both count against parent, which may be nil.
func NewBudget(parent *quota.Quota, limit int64, full error) Budget {
	limit = min(limit, maxBudget)
	return Budget{parent: parent, needs: quota.New(parent, limit, full), caches: quota.New(parent, limit, full)}
}

// A FullError says that a budget, or a quota above it, has no room for a pattern. It does not quote the pattern.
type FullError struct{ error }

func (e FullError) Unwrap() error { return e.error }

// pay takes n bytes for as long as owner lives.
func pay[T any](b Budget, owner *T, n int) error {
	err := afterCollecting(func() error { return b.needs.Take(int64(n)) })
	if err != nil {
		return FullError{err}
	}
	runtime.AddCleanup(owner, b.needs.Give, int64(n))
	return nil
}

// takeCache takes up to want bytes for a cache, and leaves most of what there is to later ones.
func (b Budget) takeCache(want int) int {
	const share = 8
	if heapReserved.Load() > heapBudget/2 {
		return 0
	}
	n := b.caches.Left(b.parent.Spare(share*int64(want))) / share
	if b.caches.Take(n) != nil {
		return 0
	}
	return int(n)
}

// afterCollecting calls take, and if that fails frees discarded patterns and tries again.
// They weigh little on Go's heap, so no collection may be due.
func afterCollecting(take func() error) error {
	err := take()
	if err != nil {
		runtime.GC()
	}
	for tries := 20; err != nil && tries > 0; tries-- {
		time.Sleep(time.Millisecond) // cleanups run in the background
		err = take()
	}
	return err
}

// A Payer is the one for whom a text is searched or folded.
type Payer interface {
	// Hold is asked before n more bytes are kept.
	Hold(n int) error
	// Proceed is asked between steps of the work.
	Proceed() error
}
