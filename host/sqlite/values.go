package sqlite

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
)

func (t *tx) item(key string) []byte {
	return get[[]byte](t, `SELECT value FROM items WHERE key = ? AND expires > ?`, key, t.now)
}

func (t *tx) put(key string, value []byte, lifetime time.Duration) {
	expires := int64(math.MaxInt64)
	if lifetime > 0 {
		expires = t.now + lifetime.Microseconds()
	}
	t.exec(`INSERT OR REPLACE INTO items VALUES (?, ?, ?)`, key, expires, value)
}

// value runs an operation that gives a value, which counts only if the operation is committed.
func (s *store) value(ctx context.Context, key string, run func(t *tx, key string) []byte) ([]byte, error) {
	var value []byte
	if err := s.do(ctx, func(t *tx) { value = run(t, s.key("value", key)) }); err != nil {
		return nil, err
	}
	return value, nil
}

func (s *store) Get(ctx context.Context, key string) ([]byte, error) {
	return s.value(ctx, key, (*tx).item)
}

func (s *store) Put(ctx context.Context, key string, value []byte, lifetime time.Duration) error {
	return s.do(ctx, func(t *tx) { t.put(s.key("value", key), value, lifetime) })
}

func (s *store) PutNew(ctx context.Context, key string, value []byte, lifetime time.Duration) ([]byte, error) {
	return s.value(ctx, key, func(t *tx, key string) []byte {
		if old := t.item(key); old != nil {
			return old
		}
		t.put(key, value, lifetime)
		return value
	})
}

func (s *store) Pop(ctx context.Context, key string) ([]byte, error) {
	return s.value(ctx, key, func(t *tx, key string) []byte {
		value := t.item(key)
		t.exec(`DELETE FROM items WHERE key = ?`, key)
		return value
	})
}

func (s *store) Add(ctx context.Context, key string, amounts state.Totals, lifetime time.Duration) (state.Totals, error) {
	key = s.key("totals", key)
	var totals state.Totals
	err := s.do(ctx, func(t *tx) {
		if stored := t.item(key); stored != nil {
			t.fail(json.Unmarshal(stored, &totals))
		}
		if amounts == (state.Totals{}) {
			return
		}
		for i, n := range amounts {
			totals[i] += n
		}
		encoded, err := json.Marshal(totals)
		t.fail(err)
		t.put(key, encoded, lifetime)
	})
	return totals, err
}
