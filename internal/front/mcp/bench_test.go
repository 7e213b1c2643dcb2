//go:build linux

package mcp_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkAddedCost makes each call twice, to the Go SDK's server alone and through the guardrail command under the default
// policy, and reports the difference of the medians. No two calls are the same.
func BenchmarkAddedCost(b *testing.B) {
	for _, transport := range []string{"stdio", "url"} {
		b.Run(transport, func(b *testing.B) {
			server, direct := []string{"--", "mcp-shop"}, stdio("mcp-shop")
			if transport == "url" {
				url := shopURL(b, current)
				server, direct = []string{"--url", url}, &sdk.StreamableClientTransport{Endpoint: url}
			}
			cmd := exec.Command("guardrail", append([]string{"mcp", "-c", policyFile(b, defaultPolicy(b))}, server...)...)
			alone, guarded := connect(b, direct, current, nil), connect(b, &sdk.CommandTransport{Command: cmd}, current, nil)
			toolNames(b, alone)
			toolNames(b, guarded)
			calls := 0
			timed := func(s *sdk.ClientSession) time.Duration {
				calls++
				start := time.Now()
				got := use(b, s, "mail", letter{fmt.Sprint("the team that looks after order ", calls)})
				took := time.Since(start)
				wantIn(b, got, "sent to")
				return took
			}
			for range 100 {
				timed(guarded)
			}
			var without, with []time.Duration
			before := cpuTime(b, cmd.Process.Pid)
			for b.Loop() {
				without, with = append(without, timed(alone)), append(with, timed(guarded))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64((cpuTime(b, cmd.Process.Pid)-before).Microseconds())/float64(b.N), "cpu-µs")
			b.ReportMetric(median(without), "alone-µs")
			b.ReportMetric(median(with)-median(without), "added-µs")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}

// cpuTime reads a process's user and system time, which Linux gives in hundredths of a second.
func cpuTime(b *testing.B, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(b, err)
	fields := strings.Fields(string(stat))
	var user, system int
	_, err = fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	must(b, err)
	return time.Duration(user+system) * 10 * time.Millisecond
}
