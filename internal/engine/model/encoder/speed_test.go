//go:build realmodels && (linux || darwin)

package encoder

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkAgainstONNXRuntime runs the three in turn on one thread, and reports the medians of their CPU times.
func BenchmarkAgainstONNXRuntime(b *testing.B) {
	python := startReference(b)
	for _, name := range []string{"sentence-transformers/all-MiniLM-L6-v2", "unitary/toxic-bert"} {
		b.Run(path.Base(name), func(b *testing.B) {
			folder := ask[string](b, python, "download", name)
			exact, rounded := loadFolder(b, folder, Options{}), loadFolder(b, folder, Options{BF16: true})
			for _, tokens := range []int{32, 128, 512} {
				b.Run(fmt.Sprint(tokens), func(b *testing.B) {
					defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
					ids := someIDs(tokens)
					var onnx, fp32, bf16 []time.Duration
					for b.Loop() {
						onnx = append(onnx, ask[time.Duration](b, python, "time_onnx", folder, ids))
						fp32 = append(fp32, timeWarm(b, exact, ids))
						bf16 = append(bf16, timeWarm(b, rounded, ids))
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(medianMilliseconds(onnx), "onnx-ms")
					b.ReportMetric(medianMilliseconds(fp32), "fp32-ms")
					b.ReportMetric(medianMilliseconds(bf16), "bf16-ms")
					b.ReportMetric(medianMilliseconds(onnx)/medianMilliseconds(fp32), "fp32-speedup")
					b.ReportMetric(medianMilliseconds(onnx)/medianMilliseconds(bf16), "bf16-speedup")
				})
			}
		})
	}
}

// BenchmarkWaitBesideAPass reports how much CPU time a pass takes before another goroutine gets its turn.
func BenchmarkWaitBesideAPass(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	m := loadFolder(b, ask[string](b, startReference(b), "download", "unitary/toxic-bert"), Options{})
	timeWarm(b, m, someIDs(512))
	var waits []time.Duration
	for b.Loop() {
		result := make(chan error, 1)
		go func() {
			_, err := m.Logits(b.Context(), someIDs(512))
			result <- err
		}()
		for len(result) == 0 {
			start := cpuTime(b)
			runtime.Gosched()
			waits = append(waits, cpuTime(b)-start)
		}
		if err := <-result; err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(waits), "median-ms")
	b.ReportMetric(slices.Max(waits).Seconds()*1000, "longest-ms")
}

// timeWarm returns the CPU time of one run, after one that warms the cache.
func timeWarm(b *testing.B, m *Model, ids []int32) time.Duration {
	run := m.Logits
	if m.Info().Head == HeadNone {
		run = m.Hidden
	}
	var start time.Duration
	for range 2 {
		start = cpuTime(b)
		if _, err := run(b.Context(), ids); err != nil {
			b.Fatal(err)
		}
	}
	return cpuTime(b) - start
}

func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		b.Fatal(err)
	}
	return time.Duration(now.Nano())
}

func medianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
