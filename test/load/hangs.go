package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	hangFor     = flag.Duration("hang-for", 15*time.Second, "hangs: length of the load")
	hangTimeout = flag.Duration("hang-timeout", 2*time.Second, "hangs: timeout of the guard that hangs")
)

const (
	hangInterval = 10 * time.Millisecond
	hangEvery    = 20
	hangTarget   = 50 * time.Millisecond
)

// hangs sends 100 requests a second to the proxy, first all good and then with 5% on which a guard spins.
func hangs(ctx context.Context, r *rig) error {
	policy := fmt.Appendf(nil, "[[input]]\nguard = './hang.wasm'\ntimeout = '%s'\n", *hangTimeout)
	if err := errors.Join(r.buildHang(ctx), os.WriteFile(filepath.Join(r.dir, "guardrail.toml"), policy, 0o600)); err != nil {
		return err
	}
	base, err := r.serve(ctx)
	if err != nil {
		return err
	}
	if _, err := r.goodMedian(ctx, base, "none hanging", *hangFor/5, func(int) bool { return false }); err != nil {
		return err
	}
	median, err := r.goodMedian(ctx, base, "5% hanging", *hangFor, func(n int) bool { return n%hangEvery == 0 })
	if err == nil && median >= hangTarget {
		return fmt.Errorf("the target is a median under %s", hangTarget)
	}
	return err
}

// goodMedian times each good request from when it was due, so a server that falls behind does not slow the load.
func (r *rig) goodMedian(ctx context.Context, base, name string, length time.Duration, hanging func(n int) bool) (time.Duration, error) {
	var (
		all   sync.WaitGroup
		mu    sync.Mutex
		times []time.Duration
		wrong int
	)
	start := time.Now()
	for n := range int(length / hangInterval) {
		due := start.Add(time.Duration(n) * hangInterval)
		time.Sleep(time.Until(due))
		all.Go(func() {
			right := r.tryHang(ctx, base, hanging(n))
			mu.Lock()
			defer mu.Unlock()
			if !right {
				wrong++
			} else if !hanging(n) {
				times = append(times, time.Since(due).Round(100*time.Microsecond))
			}
		})
	}
	all.Wait()
	if wrong > 0 || len(times) == 0 {
		return 0, fmt.Errorf("%s: %d wrong answers, %d good ones", name, wrong, len(times))
	}
	slices.Sort(times)
	median := times[len(times)/2]
	fmt.Printf("%s: %d good requests, median %s, 99th percentile %s\n", name, len(times), median, times[len(times)*99/100])
	return median, nil
}

// tryHang reports whether a request got the right answer.
func (r *rig) tryHang(ctx context.Context, base string, hang bool) bool {
	text, wantStatus, want := "good morning", http.StatusOK, "the answer"
	if hang {
		text, wantStatus, want = "please hang", http.StatusServiceUnavailable, "hang failed: timed out after"
	}
	body := fmt.Sprintf(`{"model":"m","metadata":{"answer":"the answer"},"messages":[{"role":"user","content":%q}]}`, text)
	status, answer, err := r.send(ctx, base+"/v1/chat/completions", body)
	return err == nil && status == wantStatus && strings.Contains(answer, want)
}
