package redis_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/redis"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/statetest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestRedisKeepsTheStoreContract(t *testing.T) {
	server := testenv.StartRedis(t)
	statetest.Run(t, func(t *testing.T) state.Store {
		store, err := optin.Redis(server.URL, t.Name(), false)
		if err != nil {
			t.Fatal(err)
		}
		return store
	})
}

func replicas(t *testing.T, url, guards string) [2]*host.Host {
	policy := fmt.Sprintf("[store]\nurl = %q\n%s", url, guards)
	return [2]*host.Host{hosttest.Load(t, policy, nil), hosttest.Load(t, policy, nil)}
}

func search(t *testing.T, h *host.Host) host.Decision {
	return h.Check(t.Context(), host.Request{Stage: host.StageToolCall, Tool: &host.Tool{Name: "search"}, Context: host.RunContext{Tenant: "a"}})
}

// race makes n calls at once, spread over the hosts, and counts those that pass.
func race(t *testing.T, hosts [2]*host.Host, n int) int {
	var passed atomic.Int32
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			switch d := search(t, hosts[i%2]); d.Verdict {
			case host.Pass:
				passed.Add(1)
			case host.Error:
				t.Error(d.Message)
			default:
			}
		})
	}
	wg.Wait()
	return int(passed.Load())
}

const limit50 = "[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = 50, window = '1h' }\n"

func TestTwoHostsAdmitExactlyTheLimit(t *testing.T) {
	if passed := race(t, replicas(t, testenv.StartRedis(t).URL, limit50), 200); passed != 50 {
		t.Errorf("%d of 200 passed", passed)
	}
}

func TestAnApprovalRacedByTwoHostsIsUsedOnce(t *testing.T) {
	hosts := replicas(t, testenv.StartRedis(t).URL, "[[tool_call]]\nguard = 'tools'\nconfig = { ask = ['search'] }")
	if err := hosts[1].Approve(t.Context(), search(t, hosts[0]).ApprovalID); err != nil {
		t.Fatal(err)
	}
	if passed := race(t, hosts, 40); passed != 1 {
		t.Errorf("%d calls passed", passed)
	}
}

func TestGuardsThatNeedTheStoreFailWhileItIsDownAndThenRecover(t *testing.T) {
	server := testenv.StartRedis(t)
	server.Stop()
	h := replicas(t, server.URL, limit50+"[[input]]\nguard = 'length'\nconfig = { max_chars = 9 }")[0]
	for range 2 {
		if d := search(t, h); d.Verdict != host.Error || !strings.Contains(d.Reason, "unavailable") {
			t.Fatalf("while down: %+v", d)
		}
		if _, err := h.Approvals(t.Context()); err == nil || errors.Is(err, host.ErrNoApproval) {
			t.Errorf("listing while down: %v", err)
		}
		if d := h.Check(t.Context(), hosttest.Input("hi")); d.Verdict != host.Pass {
			t.Errorf("a guard that needs no store: %+v", d)
		}
		server.Start()
		for deadline := time.Now().Add(time.Minute); search(t, h).Verdict != host.Pass; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("it never recovered")
			}
		}
		server.Stop()
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	_, err := hosttest.TryLoad(t, "[store]\nurl = 'redis://u:hunter2@localhost:x'\n"+limit50, nil)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
