package redis

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

func (s *store) valueKey(key string) string { return s.prefix + "value:" + key }

// getWith reads a value in one transaction with the other commands that queue adds.
func (s *store) getWith(ctx context.Context, queue func(context.Context, redis.Pipeliner) *redis.StringCmd) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var get *redis.StringCmd
	_, err := s.client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		get = queue(ctx, pipe)
		return nil
	})
	if err != nil && !errors.Is(err, redis.Nil) {
		return nil, unavailable(err)
	}
	if errors.Is(get.Err(), redis.Nil) {
		return nil, nil
	}
	return []byte(get.Val()), unavailable(get.Err())
}

func (s *store) Get(ctx context.Context, key string) ([]byte, error) {
	return s.getWith(ctx, func(ctx context.Context, pipe redis.Pipeliner) *redis.StringCmd {
		return pipe.Get(ctx, s.valueKey(key))
	})
}

func (s *store) Put(ctx context.Context, key string, value []byte, lifetime time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return unavailable(s.client.Set(ctx, s.valueKey(key), value, lifetime).Err())
}

func (s *store) PutNew(ctx context.Context, key string, value []byte, lifetime time.Duration) ([]byte, error) {
	return s.getWith(ctx, func(ctx context.Context, pipe redis.Pipeliner) *redis.StringCmd {
		pipe.SetNX(ctx, s.valueKey(key), value, lifetime)
		return pipe.Get(ctx, s.valueKey(key))
	})
}

func (s *store) Pop(ctx context.Context, key string) ([]byte, error) {
	return s.getWith(ctx, func(ctx context.Context, pipe redis.Pipeliner) *redis.StringCmd {
		get := pipe.Get(ctx, s.valueKey(key))
		pipe.Del(ctx, s.valueKey(key))
		return get
	})
}
