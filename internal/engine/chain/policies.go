package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// Policies holds a policy's version in force, and the store that outlives its versions. It is safe for concurrent use.
type Policies struct {
	options    Options
	files      fs.FS
	name       string
	store      state.Store
	background backgroundQueue
	tenants    tenants
	// issued holds the latest masks with an id, each after its tenant.
	issued *lru.Cache[string, struct{}]
	memo   memo.Table

	// changing lets one Reload or Close run at a time.
	changing sync.Mutex
	retiring sync.WaitGroup

	mu      sync.RWMutex
	current *loaded
	closed  bool
}

const maxIssued = 1 << 16

// ErrClosed is the cause of every error from closed Policies.
var ErrClosed = errors.New("the host is closed")

// Load reads a policy from files, or from the operating system's if that is nil, and starts its guards.
func Load(ctx context.Context, files fs.FS, name string, options Options) (*Policies, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	h := &Policies{files: files, name: name, options: options}
	h.issued, _ = lru.New[string, struct{}](maxIssued)
	p, err := h.readFinished(ctx)
	if err != nil {
		return nil, err
	}
	if h.store, err = h.newStore(p.Store); err != nil {
		return nil, fmt.Errorf("%s: [store]: %w", name, err)
	}
	if h.current, err = h.loadWithStore(ctx, p); err != nil {
		_ = h.store.Close()
		return nil, err
	}
	return h, nil
}

// Pin holds on to the version in force. Call Release once, since Close waits for that.
func (h *Policies) Pin() (Version, error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.closed || h.current == nil {
		return Version{}, ErrClosed
	}
	h.current.users.Add(1)
	return Version{h, h.current}, nil
}

// Reload reads the policy's files again and switches to them atomically. Checks under way finish
// on the old policy, and counters and approvals carry over. After an error the old policy stays.
func (h *Policies) Reload(ctx context.Context) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.closed {
		return ErrClosed
	}
	p, err := h.readFinished(ctx)
	if err != nil {
		return err
	}
	old := h.current
	if p.Store.Place != old.policy.Store.Place {
		return fmt.Errorf("%s: [store]: another store would lose the counters and approvals, so it needs a restart", h.name)
	}
	next, err := h.loadWithStore(ctx, p)
	if err != nil {
		return err
	}
	h.mu.Lock()
	h.current = next
	h.mu.Unlock()
	h.retiring.Go(old.close)
	return nil
}

// Close waits for the checks under way and for background guards, and then frees the guards.
func (h *Policies) Close() error {
	h.changing.Lock()
	defer h.changing.Unlock()
	h.mu.Lock()
	wasClosed := h.closed
	h.closed = true
	h.mu.Unlock()
	if wasClosed {
		return nil
	}
	h.current.close()
	h.retiring.Wait()
	h.tenants.close()
	return h.store.Close()
}
