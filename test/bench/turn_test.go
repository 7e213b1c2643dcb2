package bench_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

// instantModel answers without reading.
type instantModel struct{}

func (instantModel) RoundTrip(r *http.Request) (*http.Response, error) {
	model := llmtest.Model{Answer: func(string) llmtest.Turn { return llmtest.NextStep }}
	reply := httptest.NewRecorder()
	model.ServeHTTP(reply, httptest.NewRequest(r.Method, r.URL.Path, http.NoBody))
	return reply.Result(), nil
}

func post(b *testing.B, transport http.RoundTripper, path, body string) {
	r, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, "http://model/v1"+path, strings.NewReader(body))
	res, err := transport.RoundTrip(r)
	if err != nil {
		b.Fatal(err)
	}
	defer res.Body.Close()
	if said, err := io.ReadAll(res.Body); err != nil || !strings.Contains(string(said), "export/worker") {
		b.Fatalf("%v: %s", err, said)
	}
}

// BenchmarkTurn is one more turn of a 500 KiB agent run through Transport, under the default policy. With -cpuprofile it
// shows where that time goes.
func BenchmarkTurn(b *testing.B) {
	policy, err := os.ReadFile("../../guardrail.toml")
	if err != nil {
		b.Fatal(err)
	}
	for name, run := range map[string]llmtest.AgentRun{"clean": {}, "personal": {Personal: true}} {
		for _, path := range []string{llmtest.Chat, llmtest.Responses, llmtest.Messages} {
			b.Run(name+path, func(b *testing.B) {
				transport := hosttest.Load(b, string(policy), nil).Transport(instantModel{})
				const turns = 10
				first := run.Steps(500<<10) - turns/2
				bodies := run.Requests(path, first, turns)
				post(b, transport, path, run.Request(path, first-1))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					post(b, transport, path, bodies[i%turns])
				}
			})
		}
	}
}
