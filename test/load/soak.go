package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

var (
	requests = flag.Int("requests", 100_000, "soak: requests to send")
	reloads  = flag.Int("reloads", 20, "soak: edits of the policy while they run")
	timeout  = flag.Duration("timeout", 250*time.Millisecond, "soak: timeout of the guard that hangs")
)

const soakPolicy = `
[[input]]
guard = "./hang.wasm"
timeout = "%s"

[[input]]
guard = "keywords"
config = { words = ["forbidden", "edition%d"] }

[[output]]
guard = "pii"
action = "redact"
`

func soak(ctx context.Context, r *rig) error {
	if err := errors.Join(r.buildHang(ctx), r.edit(0)); err != nil {
		return err
	}
	base, err := r.serve(ctx)
	if err != nil {
		return err
	}
	var sent, wrong, dropped atomic.Int64
	var resident []float64
	reloaded := make(chan error, 1)
	go func() {
		var err error
		for n := 1; n <= *reloads && err == nil; n++ {
			for sent.Load() < int64(n**requests/(*reloads+1)) && ctx.Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			resident = append(resident, r.metric(ctx, base, "process_resident_memory_bytes")/(1<<20))
			err = r.reload(ctx, base, n)
		}
		if err == nil && sent.Load() >= int64(*requests) {
			err = errors.New("the load ended before the last reload; send more requests")
		}
		reloaded <- err
	}()
	start := time.Now()
	together(func() bool {
		n := int(sent.Add(1))
		if n > *requests || ctx.Err() != nil {
			return false
		}
		path, body, right := soakCase(n)
		if status, answer, err := r.send(ctx, base+path, body); err != nil {
			dropped.Add(1)
		} else if !right(status, answer) && wrong.Add(1) <= 3 {
			fmt.Printf("request %d: status %d: %s\n", n, status, answer)
		}
		return true
	})
	if err := errors.Join(ctx.Err(), <-reloaded); err != nil {
		return err
	}
	fmt.Printf("%d requests from %d connections in %.0f s, with %.0f reloads and %.0f hangs: %d wrong, %d dropped\n",
		*requests, *connections, time.Since(start).Seconds(), r.metric(ctx, base, `guardrail_reloads_total{result="ok"}`),
		r.metric(ctx, base, `guardrail_guard_runs_total{effect="error",guard="hang",stage="input"}`), wrong.Load(), dropped.Load())
	fmt.Printf("resident MiB before each reload: %.0f\n", resident)
	if wrong.Load()+dropped.Load() > 0 {
		return errors.New("the target is none wrong and none dropped")
	}
	// Memory settles during the first quarter.
	if quarter := len(resident) / 4; quarter > 0 && slices.Max(resident[3*quarter:]) > 1.25*slices.Max(resident[quarter:2*quarter]) {
		return errors.New("memory grew by more than 25% from the second quarter to the last")
	}
	return nil
}

func (r *rig) buildHang(ctx context.Context) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-o", filepath.Join(r.dir, "hang.wasm"),
		"github.com/guardrail/guardrail/test/load/hang")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	return build.Run()
}

// soakCase rotates through the check API and the proxy, whole and streamed. Each answer must carry its own request's number.
func soakCase(n int) (path, body string, right func(status int, answer string) bool) {
	text, want, status := fmt.Sprintf("number %d, ann@example.com", n), fmt.Sprintf("number %d, [EMAIL]", n), http.StatusOK
	verdict := "pass"
	switch {
	case n%100 == 0:
		text, want, status, verdict = "please hang", "hang failed: timed out", http.StatusServiceUnavailable, "error"
	case n%10 == 1:
		text, want, status, verdict = "a forbidden thing", "input guardrail: keyword", http.StatusBadRequest, "block"
	}
	messages := `"messages":[{"role":"user","content":` + strconv.Quote(text) + `}]`
	if n%3 == 0 {
		return "/v1/check", `{"stage":"input",` + messages + `}`, func(_ int, answer string) bool {
			return gjson.Get(answer, "verdict").String() == verdict &&
				(gjson.Get(answer, "messages.0.content").String() == text || verdict != "pass" && strings.Contains(answer, want))
		}
	}
	body = fmt.Sprintf(`{"model":"m","stream":%t,"metadata":{"answer":%q},%s}`, n%3 == 1, text, messages)
	return "/v1/chat/completions", body, func(got int, answer string) bool { return got == status && strings.Contains(answer, want) }
}

func (r *rig) edit(edition int) error {
	return os.WriteFile(filepath.Join(r.dir, "guardrail.toml"), fmt.Appendf(nil, soakPolicy, *timeout, edition), 0o600)
}

// reload edits the policy and waits until the edit blocks a request.
func (r *rig) reload(ctx context.Context, base string, edition int) error {
	if err := r.edit(edition); err != nil {
		return err
	}
	for probe := fmt.Sprintf(`{"stage":"input","messages":[{"role":"user","content":"edition%d"}]}`, edition); ; time.Sleep(50 * time.Millisecond) {
		if _, answer, err := r.send(ctx, base+"/v1/check", probe); err != nil || gjson.Get(answer, "verdict").String() == "block" {
			return err
		}
	}
}

func (r *rig) metric(ctx context.Context, base, series string) float64 {
	_, all, _ := r.send(ctx, base+"/metrics", "")
	_, rest, _ := strings.Cut(all, "\n"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}
