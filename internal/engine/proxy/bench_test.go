package proxy_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

// BenchmarkStream reports how a token's cost changes when a stream is 16 times as long. Linear work gives 1.
func BenchmarkStream(b *testing.B) {
	for name, c := range map[string]struct{ opening, repeated string }{
		"prose":        {"", "so far so good. "},
		"white space":  {"so far", "                "},
		"open finding": {"-----BEGIN " + "PRIVATE KEY-----\n", "TWFueSBoYW5kcyBt"},
		"JSON":         {`["`, "so far so good. "},
	} {
		b.Run(name, func(b *testing.B) {
			var tokens []string
			for token := range slices.Chunk([]byte(c.repeated), 4) {
				tokens = append(tokens, "data: "+text(string(token))+"\n\n")
			}
			s := servertest.Start(b, "[[output]]\nguard = 'secrets'\naction = 'redact'\n[[output]]\nguard = 'pii'\naction = 'redact'",
				func(w http.ResponseWriter, r *http.Request) {
					n, _ := strconv.Atoi(r.URL.RawQuery)
					servertest.Send(w, text(c.opening))
					_, _ = w.Write([]byte(strings.Repeat(strings.Join(tokens, ""), n/len(tokens))))
					servertest.Send(w, servertest.Ending("stop")...)
				})
			perToken := func(n int) float64 {
				start := time.Now()
				s.Do(chat+"?"+strconv.Itoa(n), say("hi", true)).Want(b, 200, "[DONE]")
				return float64(time.Since(start).Microseconds()) / float64(n)
			}
			var short, long float64
			for b.Loop() {
				short, long = short+perToken(4000), long+perToken(64_000)
			}
			b.ReportMetric(long/short, "long/short")
			b.ReportMetric(long/float64(b.N), "µs/token")
		})
	}
}

// BenchmarkKeeping compares a call of 100 kB that nobody asks about, under a guard that could ask and one that could not.
func BenchmarkKeeping(b *testing.B) {
	start := func(key string) *servertest.Server {
		store := "store.url = 'sqlite:state.db'\n"
		return servertest.Start(b, store+"[[tool_call]]\nguard = 'tools'\nconfig."+key+" = ['pay']", always(`{"content":"hi"}`))
	}
	asking, denying, body := start("ask"), start("deny"), say(strings.Repeat("so far so good. ", 6250), false)
	timed := func(s *servertest.Server) time.Duration {
		began := time.Now()
		s.Do(chat, body).Want(b, 200)
		return time.Since(began)
	}
	var added []time.Duration
	for b.Loop() {
		added = append(added, timed(asking)-timed(denying))
	}
	slices.Sort(added)
	b.ReportMetric(float64(added[len(added)/2].Microseconds()), "median-added-µs")
}
