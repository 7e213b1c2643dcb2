//go:build linux

package mcp_test

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardrail/guardrail/internal/testkit/cputime"
)

// A workload is calls to one tool. None is the same as another, and each result has size bytes of new text.
type workload struct {
	name, policy string
	overURL      bool
	// earlier is how many calls the connection has made before those that are timed.
	earlier, size int
}

const (
	withBudget = "\n[[tool_call]]\nguard = 'budget'\nconfig.max_tool_calls = 1_000_000"
	withFlow   = `
		[[tool_call]]
		guard = "flow"
		config.transitions = [{ tools = ["read"], result_matches = "payroll", to = "tainted" }]
		config.rules = [{ tools = ["mail"], not_in = ["tainted"] }]`
)

// BenchmarkAddedCost makes each call twice, to the Go SDK's server alone and through the guardrail command, and reports
// the difference of the medians. The policy is the default one, with what the case's name adds.
func BenchmarkAddedCost(b *testing.B) {
	for _, w := range []workload{
		{name: "stdio", earlier: 100, size: 50},
		{name: "url", earlier: 100, size: 50, overURL: true},
		{name: "result/10KiB", earlier: 40, size: 10 << 10},
		{name: "result/100KiB", earlier: 40, size: 100 << 10},
		{name: "result/1MiB", earlier: 4, size: 1 << 20},
		{name: "budget/200calls", earlier: 200, size: 1 << 10, policy: withBudget},
		{name: "budget/2000calls", earlier: 2000, size: 1 << 10, policy: withBudget},
		{name: "flow/200calls", earlier: 200, size: 1 << 10, policy: withFlow},
		{name: "flow/2000calls", earlier: 2000, size: 1 << 10, policy: withFlow},
	} {
		b.Run(w.name, w.run)
	}
}

func (w workload) run(b *testing.B) {
	server, direct := []string{"--", "mcp-library"}, stdio("mcp-library")
	if w.overURL {
		url := serverURL(b, newLibrary(), current)
		server, direct = []string{"--url", url}, &sdk.StreamableClientTransport{Endpoint: url}
	}
	cmd := exec.Command("guardrail", append([]string{"mcp", "-c", policyFile(b, defaultPolicy(b)+w.policy)}, server...)...)
	alone, guarded := connect(b, direct, current, nil), connect(b, &sdk.CommandTransport{Command: cmd}, current, nil)
	toolNames(b, alone)
	toolNames(b, guarded)
	calls := 0
	timed := func(s *sdk.ClientSession) time.Duration {
		calls++
		start := time.Now()
		got := use(b, s, "read", excerpt{calls, w.size})
		took := time.Since(start)
		wantIn(b, got, fmt.Sprintf("excerpt %d:", calls))
		return took
	}
	for range w.earlier {
		timed(guarded)
	}
	var without, with []time.Duration
	before := cputime.Of(cmd.Process.Pid)
	for b.Loop() {
		without, with = append(without, timed(alone)), append(with, timed(guarded))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64((cputime.Of(cmd.Process.Pid)-before).Microseconds())/float64(b.N), "cpu-µs")
	b.ReportMetric(median(without), "alone-µs")
	b.ReportMetric(median(with)-median(without), "added-µs")
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}
