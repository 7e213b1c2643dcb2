package server

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// Reload switches to the policy's files as they are now. After an error the old policy serves on.
func (s *Server) Reload(ctx context.Context) error {
	defer s.trials.shadow.ReloadSoon()
	return s.reload(ctx, true)
}

func (s *Server) reload(ctx context.Context, repeatError bool) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	started := time.Now()
	if err := s.host.Reload(ctx); err != nil {
		if old := s.reloadErr.Swap(&err); ctx.Err() == nil && (repeatError || old == nil || (*old).Error() != err.Error()) {
			s.telemetry.reloads.WithLabelValues("failed").Inc()
			s.config.Log.Error("reload failed; the old policy is still serving", "cause", err)
			s.audit.Event("reload_failed", "policy", s.host.Policy().Digest)
		}
		return err
	}
	s.loadStarted = started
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
	watched{
		files:  func() []string { return s.host.Policy().Files },
		reload: s.reload,
		failed: func() bool { return s.reloadErr.Load() != nil },
		loadStarted: func() time.Time {
			s.reloading.Lock()
			defer s.reloading.Unlock()
			return s.loadStarted
		},
	}.watch(ctx)
}

// watched is a policy that follows its files.
type watched struct {
	files  func() []string
	reload func(ctx context.Context, repeatError bool) error
	// failed reports whether the last reload did, and loadStarted when the files in force began to be read.
	failed      func() bool
	loadStarted func() time.Time
}

// watch looks at the files rather than waiting for events, which miss a swapped symbolic link, as in a Kubernetes
// volume, and a change on a network file system.
func (w watched) watch(ctx context.Context) {
	loaded := w.loadedStamps(nil)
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
		if loaded = now; w.reload(ctx, changed) == nil {
			loaded = w.loadedStamps(now)
			shapes = outlines(w.files())
		}
		retryAt = time.Now().Add(retry)
	}
}

// loadedStamps returns the stamps of the files as they were read, given those taken before the load.
// A file that had none then, and may have changed since it was read, gets none, so it is read again.
func (w watched) loadedStamps(before map[string]stamp) map[string]stamp {
	started := w.loadStarted()
	all := stamps(w.files())
	for name, now := range all {
		if old, ok := before[name]; ok {
			all[name] = old
		} else if now.modified >= started.UnixNano() {
			all[name] = stamp{}
		}
	}
	return all
}

type stamp struct {
	modified int64
	// rest is the size, the mode and the target of any links. It is empty for a missing file.
	rest string
}

func stamps(files []string) map[string]stamp {
	all := make(map[string]stamp, len(files))
	for _, name := range files {
		all[name] = stamp{}
		if info, err := os.Stat(name); err == nil {
			target, _ := filepath.EvalSymlinks(name)
			all[name] = stamp{info.ModTime().UnixNano(), fmt.Sprint(info.Size(), info.Mode(), target)}
		}
	}
	return all
}
