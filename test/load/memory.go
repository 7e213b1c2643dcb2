package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

var only = flag.String("only", "", "memory: run only the loads whose names hold this")

const mib = 1 << 20

// A memoryLoad is one body, which all its clients send at once.
type memoryLoad struct {
	name, path string
	// item is repeated in the place of the envelope's %s, up to size.
	envelope, item string
	size, clients  int
	status         int
	// most is the target for the server's peak, in MiB.
	most int
}

const (
	checkPath = "/v1/check"
	chatPath  = "/v1/chat/completions"
	asResult  = `{"stage":"tool_result","tool":{"name":"f","result":[%s0]}}`
	asText    = `{"stage":"input","model":"m","metadata":{"answer":"ok"},"messages":[{"role":"user","content":"%s"}]}`
	asParts   = `{"model":"m","metadata":{"answer":"ok"},"messages":[{"role":"user","content":[%s0]}]}`
)

var memoryLoads = []memoryLoad{
	{"numbers in a tool's result", checkPath, asResult, "0,", 29 * mib, 1, http.StatusOK, 400},
	{"numbers in the output", checkPath, `{"stage":"output","output":[%s0]}`, "0,", 29 * mib, 1, http.StatusOK, 400},
	{"numbers in a message", chatPath, asParts, "0,", 29 * mib, 1, http.StatusOK, 400},
	{"numbers in a string", checkPath, `{"stage":"output","output":"[%s0]"}`, "0,", 29 * mib, 1, http.StatusOK, 400},
	{"too many strings", checkPath, asResult, `"a",`, 29 * mib, 1, http.StatusRequestEntityTooLarge, 400},
	{"too many parts", chatPath, asParts, "true,", 29 * mib, 1, http.StatusBadRequest, 400},
	{"prose to the check API", checkPath, asText, prose, 5 * mib, 64, http.StatusOK, 700},
	{"prose to the proxy", chatPath, asText, prose, 5 * mib, 64, http.StatusOK, 700},
	{"Chinese to mask", checkPath, strings.Replace(asText, "%s", "ann@example.com %s", 1), "报表任务周二迁到了新集群，之后慢了很多。", 5 * mib, 64, http.StatusOK, 700},
	{"records", checkPath, asResult, `{"id":12,"name":"bolt","tags":["steel"]},`, 5 * mib, 64, http.StatusOK, 700},
}

// memory puts each load to a new server with the default policy, and reads that process's peak from Linux's /proc.
func memory(ctx context.Context, r *rig) error {
	var missed error
	for _, load := range memoryLoads {
		if !strings.Contains(load.name, *only) {
			continue
		}
		base, err := r.serve(ctx)
		if err != nil {
			return err
		}
		server := r.started[len(r.started)-1].Process
		idle, _ := peakMiB(server.Pid)
		statuses := load.send(ctx, r, base)
		peak, err := peakMiB(server.Pid)
		_ = server.Kill()
		if err != nil {
			return err
		}
		fmt.Printf("%-27s %2d × %2d MiB   idle %3d MiB   peak %4d MiB   statuses %v\n", load.name, load.clients, load.size/mib, idle, peak, statuses)
		// A slow machine may turn some of a crowd away, but not all.
		others := maps.Clone(statuses)
		delete(others, load.status)
		delete(others, http.StatusTooManyRequests)
		if peak >= load.most || statuses[load.status] == 0 || len(others) > 0 {
			missed = errors.Join(missed, fmt.Errorf("%s: the target is status %d in less than %d MiB", load.name, load.status, load.most))
		}
	}
	return missed
}

func (l memoryLoad) send(ctx context.Context, r *rig, base string) map[int]int {
	body := fmt.Sprintf(l.envelope, strings.Repeat(l.item, l.size/len(l.item)))
	statuses := map[int]int{}
	var mu sync.Mutex
	var clients sync.WaitGroup
	for range l.clients {
		clients.Go(func() {
			status, _, _ := r.send(ctx, base+l.path, body)
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	clients.Wait()
	return statuses
}

func peakMiB(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kib, _, _ := strings.Cut(rest, "kB")
	peak, err := strconv.Atoi(strings.TrimSpace(kib))
	return peak >> 10, err
}
