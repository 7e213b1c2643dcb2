package local

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// cores is shared by every model of the process.
var cores = newScheduler(runtime.GOMAXPROCS(0))

// A scheduler gives out cores one pass at a time, first come first served, so a short text does not wait
// for the whole of a long one. One core is kept for rule guards and the server. It is lent only to a text
// that is the only one at work, so many model checks together never take it.
type scheduler struct {
	shared, spare chan struct{}
	texts         atomic.Int32
}

func newScheduler(count int) *scheduler {
	s := &scheduler{shared: make(chan struct{}, max(1, count-1))}
	if count > 1 {
		s.spare = make(chan struct{}, 1)
	}
	return s
}

// each calls f for 0 to n-1, each on a core, and stops at the first error.
func (s *scheduler) each(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	s.texts.Add(1)
	defer s.texts.Add(-1)
	group, running := errgroup.WithContext(ctx)
	for i := 0; i < n && running.Err() == nil; i++ {
		var spare chan struct{}
		if i > 0 && s.texts.Load() == 1 {
			spare = s.spare
		}
		core := s.shared
		select {
		case s.shared <- struct{}{}:
		case spare <- struct{}{}:
			core = spare
		case <-running.Done():
			continue
		}
		group.Go(func() error {
			defer func() { <-core }()
			return f(running, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
