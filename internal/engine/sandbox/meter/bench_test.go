package meter

import (
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
)

// compare alternates between the two and reports the ratio of their best times,
// which other work on the machine disturbs least.
func compare(b *testing.B, plain, metered func()) (best time.Duration) {
	times := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, run := range []func(){plain, metered} {
			start := time.Now()
			run()
			times[i] = min(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[0].Microseconds()), "plain-µs")
	b.ReportMetric(float64(times[1])/float64(times[0]), "metered/plain")
	return times[1]
}

func BenchmarkMetering(b *testing.B) {
	byteAtCounter := get(0).i32(0xffff).op(opI32And, 0x2d, 0, 0)
	fibonacci := program(0, get(0).i32(2).op(opI32LtS), block(opIf, get(0).op(opReturn)),
		get(0).i32(1).op(opI32Sub, opCall, 0), get(0).i32(2).op(opI32Sub, opCall, 0, opI32Add))
	for _, c := range []struct {
		name, export string
		wasm         []byte
		arg          uint64
	}{
		{"empty loop", "run", program(0, countDown(0), get(0)).binary(), 1 << 22},
		{"sum", "run", program(1, countDown(0, get(1), byteAtCounter.op(opI32Add), set(1)), get(1)).binary(), 1 << 22},
		{"hash", "run", program(1, countDown(0, get(1), byteAtCounter, code{opI32Xor}.i32(16777619).op(opI32Mul), set(1)), get(1)).binary(), 1 << 22},
		{"copy", "run", program(0, countDown(0, i32(0), i32(64), i32(32), code{prefixMisc, miscMemoryCopy, 0, 0}), get(0)).binary(), 1 << 20},
		{"fibonacci", "run", fibonacci.binary(), 28},
		{"Go", "work", goGuest(b), 5},
	} {
		b.Run(c.name, func(b *testing.B) {
			h := newHost(b, wazero.NewRuntimeConfig())
			runner := func(wasm []byte) func() {
				run := h.start(b, wasm).ExportedFunction(c.export)
				return func() {
					if _, err := run.Call(b.Context(), c.arg); err != nil {
						b.Fatal(err)
					}
				}
			}
			best := compare(b, runner(c.wasm), runner(mustRewrite(b, c.wasm).Binary))
			b.ReportMetric(float64(best.Microseconds())*float64(b.N)/float64(h.ticks[Tick]), "µs/tick")
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	h := newHost(b, wazero.NewRuntimeConfig())
	compiler := func(wasm []byte) func() {
		return func() {
			if err := h.validate(wasm); err != nil {
				b.Fatal(err)
			}
		}
	}
	wasm := goGuest(b)
	compare(b, compiler(wasm), compiler(mustRewrite(b, wasm).Binary))
}

func BenchmarkRewrite(b *testing.B) {
	wasm := goGuest(b)
	b.SetBytes(int64(len(wasm)))
	b.ReportAllocs()
	for b.Loop() {
		mustRewrite(b, wasm)
	}
}
