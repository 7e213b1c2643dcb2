package redis_test

import (
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// These are what version 1 of the store holds. A change that fails this test would lose users' counts and approvals.
const (
	storedCounter = "guardrail:v1:counter:d39202b0de48cc00ac402bd052db8170"
	storedBinding = "3af00bfa177063eb660d1e288a4e1ac339c12db26949fd439e217eb9de05ec90"
	storedJSON    = `{"id":"A1","tenant":"a","stage":"tool_call","guard":"tools","reason":"tools that match \"search\" need approval","subject":{"name":"search"},"expires":"2999-01-01T00:00:00Z"}`
)

func TestWhatVersion1StoredIsStillHonoured(t *testing.T) {
	url := testenv.StartRedis(t).URL
	options, err := goredis.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	client, now := goredis.NewClient(options), time.Now()
	t.Cleanup(func() { _ = client.Close() })
	h := replicas(t, url, `
		[[tool_call]]
		guard = "rate_limit"
		config = { limit = 2, window = "1h" }
		[[tool_call]]
		guard = "tools"
		config = { ask = ["search"] }`)[0]
	for _, command := range [][]any{
		{"ZADD", storedCounter, now.UnixMicro(), "an-earlier-call"},
		{"HSET", "guardrail:v1:approval:" + storedBinding, "id", "A1", "status", "pending", "json", storedJSON},
		{"SET", "guardrail:v1:approval-id:A1", storedBinding},
		{"ZADD", "guardrail:v1:pending", now.Add(time.Hour).UnixMilli(), storedBinding},
	} {
		if err := client.Do(t.Context(), command...).Err(); err != nil {
			t.Fatal(err)
		}
	}

	pending, err := h.Approvals(t.Context())
	if err != nil || len(pending) != 1 || pending[0].Tenant != "a" || string(pending[0].Subject) != `{"name":"search"}` {
		t.Fatalf("pending: %+v, %v", pending, err)
	}
	if err := h.Approve(t.Context(), "A1"); err != nil {
		t.Fatal(err)
	}
	if d := search(t, h); d.Verdict != host.Pass {
		t.Errorf("the approved call: %+v", d)
	}
	if d := search(t, h); d.Verdict != host.Block || d.Guard != "rate_limit" {
		t.Errorf("the third call: %+v", d)
	}
}
