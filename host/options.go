package host

import (
	"context"
	"log/slog"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// Option changes how a Host is loaded.
type Option func(*chain.Options)

// WithGuard adds a Go function that the policy can name as guard = "name". It is not sandboxed.
func WithGuard(name string, check GuardFunc) Option {
	return func(o *chain.Options) {
		if o.Functions == nil {
			o.Functions = map[string]GuardFunc{}
		}
		o.Functions[name] = check
	}
}

// WithObserver calls observe once for each guard run, with the check's context, before the next guard runs.
// It must be quick and safe for concurrent use. There can be several.
func WithObserver(observe func(context.Context, GuardRun)) Option {
	return func(o *chain.Options) { o.Observers = append(o.Observers, observe) }
}

// WithApprover puts each request that a guard asks about to approve, and the check waits for the answer.
// The context ends when the approval expires. Without an approver such a check returns *NeedsApproval.
func WithApprover(approve func(context.Context, Approval) (bool, error)) Option {
	return func(o *chain.Options) { o.Approver = approve }
}

// WithBackgroundHandler calls handle when a background guard finds a violation, fails, or is dropped
// from a full queue, so that the application can retract what it let through.
func WithBackgroundHandler(handle func(context.Context, GuardRun)) Option {
	return func(o *chain.Options) { o.OnBackground = handle }
}

// WithValidator has validate look at each policy before it takes effect. An error fails the Load or Reload.
func WithValidator(validate func(Policy) error) Option {
	return func(o *chain.Options) {
		o.Validate = func(described Policy, _ *policy.Policy) error { return validate(described) }
	}
}

// WithLogger replaces slog.Default as the log of what no decision shows: findings under
// action = "log", failures under on_error = "pass", and the results of background guards.
func WithLogger(logger *slog.Logger) Option {
	return func(o *chain.Options) { o.Logger = logger }
}

// WithCacheDir keeps compiled modules in dir. It holds machine code, so it is ignored if other users can write to it.
func WithCacheDir(dir string) Option {
	return func(o *chain.Options) { o.CacheDir = dir }
}

// WithMemoryStore keeps counters and approvals in this process even if the policy names a shared
// store, so that a test or a trial run cannot spend production's limits or leave approvals there.
func WithMemoryStore() Option {
	return func(o *chain.Options) { o.MemoryStore = true }
}
