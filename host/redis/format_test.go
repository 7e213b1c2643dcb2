package redis_test

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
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
	if shown, err := (*chain.Policies)(h).Case(t.Context(), "A1"); err != nil || shown.Status != "pending" || shown.Guard != "tools" {
		t.Fatalf("shown: %+v, %v", shown, err)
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

// The last release stored these for the second entry of each name in namesakes.
const (
	secondCounter = "guardrail:v1:counter:d992bcd839192cf08372187b17c3c3d9"
	secondBinding = "349702629f8799aff957e639602465456cd25016681cdfb8995003751a51519c"
	namesakes     = `
		{ guard = "rate_limit", config = { limit = 9, window = "1m" } },
		{ guard = "rate_limit", config = { limit = 1, window = "1h" } },
		{ guard = "tools", config.ask = ["delete"] },
		{ guard = "tools", config.ask = ["refund"] },`
)

func TestWhatVersion1StoredForNamesakesIsFoundAfterMoreAreAddedAbove(t *testing.T) {
	server := testenv.StartRedis(t)
	server.Do(fmt.Sprintf("ZADD %s %d an-earlier-call", secondCounter, time.Now().UnixMicro()))
	server.Do("HSET guardrail:v1:approval:" + secondBinding + " id A1 status rejected json {}")
	policy := func(entries string) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, "store.url = %q\ntool_call = [%s]", server.URL, entries)}
	}
	files := fstest.MapFS{"p.toml": policy(namesakes)}
	h, err := host.LoadFS(t.Context(), files, "p.toml", host.WithCacheDir(testenv.CacheDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })

	files["p.toml"] = policy(`{ guard = "rate_limit", config = { limit = 9, window = "1h" } }, { guard = "tools", config.deny = ["x"] },` + namesakes)
	if err := h.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	if d := search(t, h); d.Reason != "over the limit of 1 in 1h" {
		t.Errorf("the counted call: %+v", d)
	}
	refund := host.Request{Stage: host.StageToolCall, Tool: &host.Tool{Name: "refund"}, Context: host.RunContext{Tenant: "a"}}
	if d := h.Check(t.Context(), refund); d.Reason != "approval was refused" {
		t.Errorf("the rejected call: %+v", d)
	}
}
