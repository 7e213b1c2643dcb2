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
func (s *Server) Reload(ctx context.Context) error { return s.reload(ctx, true) }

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

// Watch reloads whenever a file of the policy changes, until ctx ends. It looks at the files rather than waiting
// for events, which miss a swapped symbolic link, as in a Kubernetes volume, and a change on a network file system.
func (s *Server) Watch(ctx context.Context) {
	loaded := s.loadedStamps(nil)
	seen, retry, retryAt := loaded, firstRetry, time.Time{}
	shapes, changedAt := outlines(s.host.Policy().Files), time.Now()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, before := stamps(s.host.Policy().Files), seen
		seen = now
		if !maps.Equal(now, before) {
			changedAt = time.Now()
			continue
		}
		changed := !maps.Equal(now, loaded)
		// A broken edit may name a file that is not watched yet, so it is tried again now and then.
		due := s.reloadErr.Load() != nil && time.Now().After(retryAt)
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
		if loaded = now; s.reload(ctx, changed) == nil {
			loaded = s.loadedStamps(now)
			shapes = outlines(s.host.Policy().Files)
		}
		retryAt = time.Now().Add(retry)
	}
}

// loadedStamps returns the stamps of the files as they were read, given those taken before the load.
// A file that had none then, and may have changed since it was read, gets none, so it is read again.
func (s *Server) loadedStamps(before map[string]stamp) map[string]stamp {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	all := stamps(s.host.Policy().Files)
	for name, now := range all {
		if old, ok := before[name]; ok {
			all[name] = old
		} else if now.modified >= s.loadStarted.UnixNano() {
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
