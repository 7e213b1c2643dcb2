package redis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A lossyError says why a server is not trusted with limits, and what to do about it.
type lossyError string

func (e lossyError) Error() string {
	return string(e) + ", or accept that limits and rejections can be forgotten with accept_loss = true in [store]"
}

// keeping lists the settings of a server that holds on to all that it has acknowledged.
var keeping = []struct{ name, want string }{
	{"appendonly", "yes"},
	{"appendfsync", "always"},
	{"no-appendfsync-on-rewrite", "no"},
	{"maxmemory-policy", "noeviction"},
}

func checkSettings(ctx context.Context, conn *redis.Conn) error {
	replies, err := conn.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.ConfigGet(ctx, "*append*")
		pipe.ConfigGet(ctx, "maxmemory*")
		return nil
	})
	if redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command") {
		return lossyError("the Redis server does not show whether it keeps its keys; let this user run CONFIG GET")
	}
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, reply := range replies {
		maps.Copy(settings, reply.(*redis.MapStringStringCmd).Val())
	}
	if settings["maxmemory"] == "0" {
		// With no limit nothing is evicted, whatever the policy.
		settings["maxmemory-policy"] = "noeviction"
	}
	var changes []string
	for _, setting := range keeping {
		if settings[setting.name] != setting.want {
			changes = append(changes, fmt.Sprintf("%q", setting.name+" "+setting.want))
		}
	}
	if changes != nil {
		return lossyError("the Redis server is set up to lose or evict keys; give it " + strings.Join(changes, " and "))
	}
	return nil
}

func (s *store) Verify(ctx context.Context) error {
	if s.acceptLoss {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if lossy, ok := errors.AsType[lossyError](s.client.Ping(ctx).Err()); ok {
		return lossy
	}
	return nil
}
