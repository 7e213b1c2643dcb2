package sqlite

import (
	"context"
	"time"
)

func (s *store) key(kind, key string) string { return s.prefix + ":" + kind + ":" + key }

// count returns the number of a counter's events, after dropping those that have expired.
func (t *tx) count(key string) int {
	t.exec(`DELETE FROM events WHERE key = ? AND expires <= ?`, key, t.now)
	return get[int](t, `SELECT n FROM counts WHERE key = ?`, key)
}

func (s *store) Take(ctx context.Context, key, id string, limit int, window time.Duration) (bool, error) {
	key = s.key("counter", key)
	var taken bool
	err := s.do(ctx, func(t *tx) {
		taken = t.count(key) < limit
		if taken {
			t.exec(`INSERT OR IGNORE INTO events VALUES (?, ?, ?)`, key, id, t.now+window.Microseconds())
		}
	})
	return taken && err == nil, err
}

func (s *store) Release(ctx context.Context, key, id string) error {
	return s.do(ctx, func(t *tx) { t.exec(`DELETE FROM events WHERE key = ? AND id = ?`, s.key("counter", key), id) })
}

func (s *store) Wait(ctx context.Context, key string, limit int, window time.Duration) (time.Duration, error) {
	if limit == 0 {
		return window, nil
	}
	key = s.key("counter", key)
	var wait time.Duration
	err := s.do(ctx, func(t *tx) {
		if excess := t.count(key) - limit; excess >= 0 {
			room := get[int64](t, `SELECT expires FROM events WHERE key = ? ORDER BY expires LIMIT 1 OFFSET ?`, key, excess)
			wait = time.Duration(room-t.now) * time.Microsecond
		}
	})
	return wait, err
}
