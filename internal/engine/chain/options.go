package chain

import (
	"context"
	"log/slog"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

// Options are the settings behind package host's With functions.
type Options struct {
	Functions    map[string]GuardFunc
	Observers    []func(context.Context, GuardRun)
	Approver     func(context.Context, Approval) (bool, error)
	OnBackground func(context.Context, GuardRun)
	// Validate may refuse a policy, as it is described and as it was read.
	Validate    func(Policy, *policy.Policy) error
	Logger      *slog.Logger
	CacheDir    string
	MemoryStore bool
	// Durable is for commands that guard real work. A policy that names no store gets a file in the user's state folder.
	Durable bool
	// TenantFailed, if set, hears in place of Logger that a tenant's guards did not load.
	TenantFailed func(tenant string, err error)
	// Brief is for a process that makes a few checks and ends. Its guards do not prepare for more.
	Brief bool
	// Only, if set, picks the guards to start, for a process that knows all the checks that it will make.
	Only func(*policy.Guard) bool

	// modest holds all the guards to a tenant's share of the processors.
	modest bool
}
