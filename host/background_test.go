package host_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

func TestBackgroundGuardsReportLaterAndCloseDrainsThem(t *testing.T) {
	release := make(chan struct{})
	var mu sync.Mutex
	var found, dropped int
	h := load(t, chain(host.StageInput, "late;background=true;timeout='1m'", "keywords;config={words=['stop']}"),
		host.WithGuard("late", func(_ context.Context, s host.Subject) (host.Result, error) {
			<-release
			return host.Result{Block: strings.Contains(s.Text(), "bad")}, nil
		}),
		host.WithBackgroundHandler(func(_ context.Context, run host.GuardRun) {
			mu.Lock()
			defer mu.Unlock()
			switch {
			case errors.Is(run.Err, host.ErrQueueFull):
				dropped++
			case run.Verdict == host.Block && run.RunID == "r1":
				found++
			default:
				t.Errorf("reported %+v", run)
			}
		}))

	want(t, "a blocked request, which is not queued", h.Check(t.Context(), hosttest.Input("bad stop")), host.Block)
	want(t, "a clean one", h.Check(t.Context(), hosttest.Input("fine")), host.Pass)
	const sent = 1200
	for range sent {
		// The caller's context and buffer both end before the guard runs.
		ctx, cancel := context.WithCancel(t.Context())
		data := []byte(`{"stage":"input","messages":[{"role":"user","content":"bad"}],"context":{"run_id":"r1"}}`)
		want(t, "the request goes on", h.CheckJSON(ctx, data), host.Pass)
		cancel()
		clear(data)
	}
	close(release)
	if err := h.Close(); err != nil || found+dropped != sent || dropped == 0 || found < 1000 {
		t.Errorf("%d found and %d dropped of %d, %v", found, dropped, sent, err)
	}
}
