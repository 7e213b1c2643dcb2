package webhook_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardrail/guardrail/internal/front/server/webhook"
)

// receiver is a transport that notes when it is called. With no status it never answers.
type receiver struct {
	status int
	start  time.Time

	mu       sync.Mutex
	calls    []time.Duration
	failures []string
}

func (r *receiver) RoundTrip(req *http.Request) (*http.Response, error) {
	r.mu.Lock()
	r.calls = append(r.calls, time.Since(r.start))
	r.mu.Unlock()
	if r.status == 0 {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	return &http.Response{StatusCode: r.status, Header: http.Header{"Location": {"/elsewhere"}}, Body: http.NoBody}, nil
}

func (r *receiver) failed(_ string, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures = append(r.failures, cause.Error())
}

func message(lifetime time.Duration) webhook.Message {
	return webhook.Message{ID: "1", URL: "http://127.0.0.1/hidden", Secret: []byte("secret"), Expires: time.Now().Add(lifetime)}
}

func TestAMessageIsRetriedUntilItIsTakenRefusedForGoodOrExpired(t *testing.T) {
	for _, c := range []struct {
		status   int
		lifetime time.Duration
		want     string
	}{
		{204, time.Hour, "[0s] 0"},
		{410, time.Hour, "[0s] 1"},
		{500, time.Hour, "[0s 1s 6s 36s 2m36s 12m36s] 1"},
		{307, time.Minute, "[0s 1s 6s 36s] 1"},
		{0, 35 * time.Second, "[0s 16s] 1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &receiver{status: c.status, start: time.Now()}
			s := webhook.NewSender(r, r.failed)
			s.Send(message(c.lifetime))
			time.Sleep(2 * time.Hour)
			s.Close()
			if got := fmt.Sprint(r.calls, len(r.failures)); got != c.want || strings.Contains(fmt.Sprint(r.failures), "hidden") {
				t.Errorf("status %d: got %s and %q, want %s", c.status, got, r.failures, c.want)
			}
		})
	}
}

func TestAReceiverThatHangsHoldsUpNeitherTheSenderNorTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &receiver{start: time.Now()}
		s := webhook.NewSender(r, r.failed)
		for range 1030 {
			s.Send(message(time.Hour))
		}
		synctest.Wait()
		if len(r.calls) != 8 || len(r.failures) != 6 || time.Since(r.start) != 0 {
			t.Errorf("%d attempts and %d failures after %s", len(r.calls), len(r.failures), time.Since(r.start))
		}
		s.Close()
		if len(r.failures) != 1030 || time.Since(r.start) != 2*time.Second {
			t.Errorf("after %s: %q", time.Since(r.start), slices.Compact(r.failures))
		}
	})
}
