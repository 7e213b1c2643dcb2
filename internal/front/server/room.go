package server

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// A room is an amount of memory that requests share. Those that do not fit wait, and the smallest goes first.
type room struct {
	mu      sync.Mutex
	used    int
	waiting []*claim
}

// A claim asks for more bytes, which it gets once the room's total with them is within the ceiling.
type claim struct {
	bytes, ceiling int
	granted        chan struct{}
}

// A share is what one request holds of a room.
type share struct {
	room  *room
	bytes int
}

// patience bounds a wait for room.
type patience struct {
	time    time.Duration
	waiters int
}

// grow makes the share so many bytes, and reports whether it could.
func (s *share) grow(ctx context.Context, bytes, ceiling int, p patience) bool {
	r, more := s.room, bytes-s.bytes
	r.mu.Lock()
	if r.used+more <= ceiling {
		r.used, s.bytes = r.used+more, bytes
		r.mu.Unlock()
		return true
	}
	c := &claim{bytes: more, ceiling: ceiling, granted: make(chan struct{})}
	place := sort.Search(len(r.waiting), func(i int) bool { return r.waiting[i].bytes > more })
	if place >= p.waiters {
		r.mu.Unlock()
		return false
	}
	r.waiting = slices.Insert(r.waiting, place, c)
	r.mu.Unlock()

	select {
	case <-c.granted:
	case <-ctx.Done():
	case <-time.After(p.time):
	}
	if r.withdraw(c) {
		return false
	}
	s.bytes = bytes
	return true
}

// withdraw reports whether the claim was still waiting.
func (r *room) withdraw(c *claim) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.Index(r.waiting, c)
	if i >= 0 {
		r.waiting = slices.Delete(r.waiting, i, i+1)
	}
	return i >= 0
}

// shrink gives back all but so many bytes.
func (s *share) shrink(bytes int) {
	if bytes >= s.bytes {
		return
	}
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used -= s.bytes - bytes
	s.bytes = bytes
	r.waiting = slices.DeleteFunc(r.waiting, func(c *claim) bool {
		fits := r.used+c.bytes <= c.ceiling
		if fits {
			r.used += c.bytes
			close(c.granted)
		}
		return fits
	})
}

func (r *room) isWanted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.waiting) > 0
}
