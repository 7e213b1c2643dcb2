package redis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const (
	askAboutSearch = "[[tool_call]]\nguard = 'tools'\nconfig = { ask = ['search'] }\n"
	acceptLoss     = "accept_loss = true\n"
)

func TestAServerThatCanLoseKeysIsRefusedUnlessThePolicyAcceptsThat(t *testing.T) {
	for settings, want := range map[string]string{
		"--appendonly no":                                  `"appendonly yes"`,
		"--appendfsync everysec":                           `"appendfsync always"`,
		"--no-appendfsync-on-rewrite yes":                  `"no-appendfsync-on-rewrite no"`,
		"--maxmemory 99mb --maxmemory-policy allkeys-lru":  `"maxmemory-policy noeviction"`,
		"--maxmemory 99mb --maxmemory-policy volatile-ttl": `"maxmemory-policy noeviction"`,
		"--rename-command CONFIG HIDDEN":                   "CONFIG GET",
		"--user default on nopass ~* +@all -config":        "CONFIG GET",
		"--maxmemory 99mb":                                 "",
		"--maxmemory-policy allkeys-lru":                   "",
	} {
		t.Run(settings, func(t *testing.T) {
			store := fmt.Sprintf("[store]\nurl = %q\n", testenv.StartRedis(t, strings.Fields(settings)...).URL)
			_, err := hosttest.TryLoad(t, store+limit50, nil)
			if (err == nil) != (want == "") {
				t.Fatalf("got %v, want %q", err, want)
			}
			if err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "accept_loss")) {
				t.Errorf("got %v, want %q", err, want)
			}
			if d := search(t, hosttest.Load(t, store+acceptLoss+limit50, nil)); d.Verdict != host.Pass {
				t.Errorf("with the loss accepted: %+v", d)
			}
		})
	}
}

func TestAServerThatComesBackSetUpToLoseKeysIsRefusedThen(t *testing.T) {
	server := testenv.StartRedis(t)
	h := replicas(t, server.URL, limit50)[0]
	server.Stop()
	server.Settings = []string{"--appendonly", "no"}
	server.Start()
	if d := search(t, h); d.Verdict != host.Error || !strings.Contains(d.Reason, "appendonly yes") {
		t.Errorf("got %+v", d)
	}
}

func approveSearch(t *testing.T, h *host.Host) {
	t.Helper()
	if err := h.Approve(t.Context(), search(t, h).ApprovalID); err != nil {
		t.Fatal(err)
	}
}

func TestACrashLosesNoCountAndNoApproval(t *testing.T) {
	server := testenv.StartRedis(t)
	limited, asking := replicas(t, server.URL, limit50), replicas(t, server.URL, askAboutSearch)
	passed := race(t, limited, 30)
	approveSearch(t, asking[0])
	used := 0
	for range 2 {
		server.Stop()
		server.Start()
		passed += race(t, limited, 30)
		used += race(t, asking, 5)
	}
	if passed != 50 || used != 1 {
		t.Errorf("%d calls passed a limit of 50, and %d passed on one approval", passed, used)
	}
}

func TestAnApprovalThatASnapshotBringsBackIsNotUsedAgain(t *testing.T) {
	server := testenv.StartRedis(t, "--appendonly", "no")
	hosts := replicas(t, server.URL, acceptLoss+askAboutSearch)
	approveSearch(t, hosts[0])
	if answer := server.Do("SAVE"); answer != "+OK" {
		t.Fatal(answer)
	}
	used := race(t, hosts, 5)
	server.Stop()
	server.Start()
	used += race(t, hosts, 5)
	if used != 1 {
		t.Errorf("%d calls passed on one approval", used)
	}
	approveSearch(t, hosts[0])
	if used := race(t, hosts, 5); used != 1 {
		t.Errorf("%d calls passed on a new approval", used)
	}
}
