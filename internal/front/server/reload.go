package server

import (
	"context"
	"iter"
	"maps"
	"time"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

// Reload switches to the policy's files as they are now. After an error the old policy serves on.
func (s *Server) Reload(ctx context.Context) error {
	defer s.trials.shadow.ReloadSoon()
	return s.reload(ctx, true)
}

func (s *Server) reload(ctx context.Context, repeatError bool) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if err := s.host.Reload(ctx); err != nil {
		if old := s.reloadErr.Swap(&err); ctx.Err() == nil && (repeatError || old == nil || (*old).Error() != err.Error()) {
			s.telemetry.reloads.WithLabelValues("failed").Inc()
			s.config.Log.Error("reload failed; the old policy is still serving", "cause", err)
			s.audit.Event("reload_failed", "policy", s.host.Policy().Digest)
		}
		return err
	}
	s.reloadErr.Store(nil)
	s.telemetry.reloads.WithLabelValues("ok").Inc()
	digest := s.host.Policy().Digest
	s.config.Log.Info("reloaded", "policy", digest)
	s.audit.Event("reload", "policy", digest)
	return nil
}

const (
	watchInterval = 100 * time.Millisecond
	firstRetry    = time.Second
	lastRetry     = 30 * time.Second
)

// Watch reloads the policy, and the shadow policy, whenever one of its files changes, until ctx ends.
func (s *Server) Watch(ctx context.Context) {
	// A stop does not wait for a candidate that is stuck in its load.
	go s.watchShadow(ctx)
	failed := func() bool { return s.reloadErr.Load() != nil }
	watched{asRead: s.host.Stamps, reload: s.reload, failed: failed}.watch(ctx)
}

// watched is a policy that follows its files.
type watched struct {
	// asRead has the files of the version in force, as they stood when they were read.
	asRead func() map[string]policy.Stamp
	reload func(ctx context.Context, repeatError bool) error
	// failed reports whether the last reload did.
	failed func() bool
}

func (w watched) files() iter.Seq[string] { return maps.Keys(w.asRead()) }

// watch looks at the files rather than waiting for events, which miss a swapped symbolic link, as in a Kubernetes
// volume, and a change on a network file system.
func (w watched) watch(ctx context.Context) {
	loaded := w.asRead()
	seen, retry, retryAt := loaded, firstRetry, time.Time{}
	shapes, changedAt := outlines(w.files()), time.Now()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, before := stamps(w.files()), seen
		seen = now
		if !maps.Equal(now, before) {
			changedAt = time.Now()
			continue
		}
		changed := !maps.Equal(now, loaded)
		// A broken edit may name a file that is not watched yet, so it is tried again now and then.
		due := w.failed() && time.Now().After(retryAt)
		if !changed && !due {
			continue
		}
		// Half a file can be a valid policy with fewer guards.
		if maybeSaving(shapes, time.Since(changedAt)) {
			continue
		}
		if retry = min(2*retry, lastRetry); changed {
			retry = firstRetry
		}
		loaded = now
		if w.reload(ctx, changed) == nil {
			loaded = w.asRead()
			shapes = outlines(w.files())
		}
		retryAt = time.Now().Add(retry)
	}
}

func stamps(files iter.Seq[string]) map[string]policy.Stamp {
	all := map[string]policy.Stamp{}
	for name := range files {
		all[name] = policy.StampOf(name)
	}
	return all
}
