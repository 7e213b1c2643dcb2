package scaffold_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// BenchmarkFirstGuard makes the table of languages in docs/performance.md.
func BenchmarkFirstGuard(b *testing.B) {
	b.Run("rule", func(b *testing.B) {
		measure(b, "[[input]]\nguard = 'rule'\nconfig.block = '\"CONFIDENTIAL\" in text'\n", nil)
	})
	for _, language := range scaffold.Names() {
		b.Run(language, func(b *testing.B) {
			policy, files := firstGuard(b, language)
			measure(b, policy, files)
		})
	}
}

func measure(b *testing.B, policy string, files hosttest.Files) {
	const sentence = "Could you summarise the report? "
	request := hosttest.Input(strings.Repeat(sentence, 1024/len(sentence)))
	for _, load := range []struct{ name, cache string }{{"load", ""}, {"cached load", b.TempDir() + "/cache"}} {
		b.Run(load.name, func(b *testing.B) {
			once := func() { must(b, hosttest.Load(b, policy, files, host.WithCacheDir(load.cache)).Close()) }
			once()
			repeat(b, once)
			b.ReportMetric(float64(len(files[scaffold.Module]))/1024, "KiB")
		})
	}
	for _, call := range []struct{ name, keys string }{{"call", ""}, {"reused call", "reuse = true"}} {
		b.Run(call.name, func(b *testing.B) {
			h := hosttest.Load(b, policy+call.keys, files)
			repeat(b, func() {
				if d := h.Check(b.Context(), request); d.Verdict != host.Pass {
					b.Fatal(d.Message)
				}
			})
		})
	}
}

// repeat also reports the median, which a busy machine disturbs far less than the mean.
func repeat(b *testing.B, f func()) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		f()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "median-ns")
}
