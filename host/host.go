// Package host runs a policy's guards around the calls of an LLM application.
//
//	h, err := host.Load(ctx, "guardrail.toml")
//	defer h.Close()
//	messages, err = h.Input(ctx, messages, host.RunContext{Tenant: "acme"})
//
// Each stage method returns the value to go on with, and only a nil error means proceed.
package host

import (
	"context"
	"errors"
	"io/fs"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Host runs one policy. It is safe for concurrent use.
type Host chain.Policies

func (h *Host) engine() *chain.Policies { return (*chain.Policies)(h) }

// ErrClosed is the cause of every error from a closed Host.
var ErrClosed = chain.ErrClosed

// Load reads a policy file, and compiles and configures its guards.
// The first load of a Go guard takes about a second; WithCacheDir avoids that on later runs.
func Load(ctx context.Context, path string, opts ...Option) (*Host, error) {
	return open(ctx, nil, path, opts)
}

// LoadFS is Load with the policy, its includes and its modules read from files, such as an embed.FS.
func LoadFS(ctx context.Context, files fs.FS, path string, opts ...Option) (*Host, error) {
	if files == nil {
		return nil, errors.New("host.LoadFS needs a file system")
	}
	return open(ctx, files, path, opts)
}

func open(ctx context.Context, files fs.FS, name string, opts []Option) (*Host, error) {
	var options chain.Options
	for _, opt := range opts {
		opt(&options)
	}
	policies, err := chain.Load(ctx, files, name, options)
	return (*Host)(policies), err
}

// Reload reads the policy's files again and switches to them atomically. Checks under way finish
// on the old policy, and counters and approvals carry over. After an error the old policy stays.
func (h *Host) Reload(ctx context.Context) error { return h.engine().Reload(ctx) }

// Close waits for the checks under way and for background guards, and then frees the guards.
func (h *Host) Close() error { return h.engine().Close() }

// Policy describes the policy in force.
func (h *Host) Policy() Policy { return h.engine().Policy() }

// Approvals lists the pending approvals, oldest first.
func (h *Host) Approvals(ctx context.Context) ([]Approval, error) { return h.engine().Approvals(ctx) }

// Approve lets the same request, from the same tenant, pass once before the approval expires.
// It must still meet every other guard.
func (h *Host) Approve(ctx context.Context, id string) error { return h.engine().Approve(ctx, id) }

// Reject blocks the same request, from the same tenant, until the approval expires.
func (h *Host) Reject(ctx context.Context, id string) error { return h.engine().Reject(ctx, id) }
