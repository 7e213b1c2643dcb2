package host

import (
	"context"
	"log/slog"
)

// Option changes how a Host is loaded.
type Option func(*options)

type options struct {
	functions    map[string]GuardFunc
	observers    []func(context.Context, GuardRun)
	approver     func(context.Context, Approval) (bool, error)
	onBackground func(context.Context, GuardRun)
	validate     func(Policy) error
	logger       *slog.Logger
	cacheDir     string
	memoryStore  bool
}

// WithGuard adds a Go function that the policy can name as guard = "name". It is not sandboxed.
func WithGuard(name string, check GuardFunc) Option {
	return func(o *options) {
		if o.functions == nil {
			o.functions = map[string]GuardFunc{}
		}
		o.functions[name] = check
	}
}

// WithObserver calls observe once for each guard run, with the check's context, before the next guard runs.
// It must be quick and safe for concurrent use. There can be several.
func WithObserver(observe func(context.Context, GuardRun)) Option {
	return func(o *options) { o.observers = append(o.observers, observe) }
}

// WithApprover puts each request that a guard asks about to approve, and the check waits for the answer.
// The context ends when the approval expires. Without an approver such a check returns *NeedsApproval.
func WithApprover(approve func(context.Context, Approval) (bool, error)) Option {
	return func(o *options) { o.approver = approve }
}

// WithBackgroundHandler calls handle when a background guard finds a violation, fails, or is dropped
// from a full queue, so that the application can retract what it let through.
func WithBackgroundHandler(handle func(context.Context, GuardRun)) Option {
	return func(o *options) { o.onBackground = handle }
}

// WithValidator has validate look at each policy before it takes effect. An error fails the Load or Reload.
func WithValidator(validate func(Policy) error) Option {
	return func(o *options) { o.validate = validate }
}

// WithLogger replaces slog.Default as the log of what no decision shows: findings under
// action = "log", failures under on_error = "pass", and the results of background guards.
func WithLogger(logger *slog.Logger) Option {
	return func(o *options) { o.logger = logger }
}

// WithCacheDir keeps compiled modules in dir. It holds machine code, so it is ignored if other users can write to it.
func WithCacheDir(dir string) Option {
	return func(o *options) { o.cacheDir = dir }
}

// WithMemoryStore keeps counters and approvals in this process even if the policy names a shared
// store, so that a test or a trial run cannot spend production's limits or leave approvals there.
func WithMemoryStore() Option {
	return func(o *options) { o.memoryStore = true }
}
