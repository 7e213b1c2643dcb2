package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

// BenchmarkAroundTheGuards has guards that do next to nothing, so that it shows the cost of metrics, records and the audit log.
func BenchmarkAroundTheGuards(b *testing.B) {
	s := servertest.Start(b, strings.Repeat("[[input]]\nguard = 'chatty'\n", 7), nil, chatty)
	for name, text := range map[string]string{"pass": "hi", "block": "rude"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			body := input(text)
			for b.Loop() {
				w := httptest.NewRecorder()
				r, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, "http://localhost/v1/check", strings.NewReader(body))
				s.ServeHTTP(w, r)
				if w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
}
