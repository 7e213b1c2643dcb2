package host

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"
)

// MemoryCheckpoints returns Checkpoints that keep the most recently used runs, at least one, in this process.
// Replaying a run that was dropped runs it, and its guards, again.
func MemoryCheckpoints(runs int) Checkpoints {
	cache, _ := lru.New[string, []byte](max(1, runs))
	return memoryCheckpoints{cache}
}

type memoryCheckpoints struct{ cache *lru.Cache[string, []byte] }

func (m memoryCheckpoints) Load(_ context.Context, key string) ([]byte, bool, error) {
	result, found := m.cache.Get(key)
	return result, found, nil
}

func (m memoryCheckpoints) Save(_ context.Context, key string, result []byte) error {
	m.cache.Add(key, result)
	return nil
}
