// Package bench_test measures the speed targets, each as a ratio within one run. docs/performance.md has the figures.
package bench_test

import (
	"context"
	"crypto/sha512"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// The clean samples have digits and an at sign, so that no prefilter settles them outright.
const (
	english = "In 2024 the team moved 1,250 orders a day through build 3.14, and @ops saw latency fall from 180 ms to 95 ms. " +
		"Please summarise what changed, list the open risks, and say which key results we should report to the board.\n"
	chinese = "2024年，团队每天通过3.14版本处理1250个订单，延迟从180毫秒降到了95毫秒。请总结其中的变化，列出尚未解决的风险，并说明应当向董事会汇报哪些关键成果。\n"
	matches = "Mail kim@example.org or call (202) 555-0143 about card 4242 4242 4242 4242.\n"
)

func text(sample string, size int) string {
	return strings.ToValidUTF8(strings.Repeat(sample, size/len(sample)+1)[:size], "")
}

// conversation returns messages of 4 KiB at most that add up to size.
func conversation(sample string, size int) host.Request {
	var messages []host.Message
	for ; size > 0; size -= 4 << 10 {
		messages = append(messages, host.Message{Role: []string{"user", "assistant"}[len(messages)%2], Content: text(sample, min(size, 4<<10))})
	}
	return host.Request{Stage: host.StageInput, Messages: messages}
}

// checking returns a check of text that is new to the host each time.
func checking(b *testing.B, h *host.Host, req host.Request) func() {
	return func() {
		req := req
		req.Context.Tenant = hosttest.NewTenant()
		if d := h.Check(context.Background(), req); d.Verdict != host.Pass {
			b.Error(d.Message)
		}
	}
}

// micros runs the jobs in turn, so that they meet the same noise, and returns each one's median time in µs.
func micros(b *testing.B, batch int, jobs ...func()) []float64 {
	times := make([][]float64, len(jobs))
	for _, job := range jobs {
		job()
	}
	for b.Loop() {
		for i, job := range jobs {
			start := time.Now()
			for range batch {
				job()
			}
			times[i] = append(times[i], float64(time.Since(start))/1e3/float64(batch))
		}
	}
	medians := make([]float64, len(jobs))
	for i := range jobs {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2]
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

func defaultPolicy(b *testing.B) *host.Host {
	policy, err := os.ReadFile("../../guardrail.toml")
	if err != nil {
		b.Fatal(err)
	}
	return hosttest.Load(b, string(policy), nil)
}

func BenchmarkSandboxedAgainstRegexp(b *testing.B) {
	patterns := []string{`[\w.+-]+@[\w-]+\.[\w.]+`, `\b\d{3}-\d{2}-\d{4}\b`, `\b(?:\d[ -]?){13,16}\b`}
	h := hosttest.Load(b, fmt.Sprintf(`
		[[input]]
		guard = "regex"
		config.deny = ['%s']
		[[input]]
		guard = "keywords"
		config.words = ["moonquill", "drop table", "confidential"]`, strings.Join(patterns, "', '")), nil)
	var native []*regexp.Regexp
	for _, pattern := range append(patterns, `(?i)\b(?:moonquill|drop\s+table|confidential)\b`) {
		native = append(native, regexp.MustCompile(pattern))
	}
	sample := text(english, 1<<10)
	t := micros(b, 50, checking(b, h, hosttest.Input(sample)), func() {
		if slices.ContainsFunc(native, func(re *regexp.Regexp) bool { return re.MatchString(sample) }) {
			b.Error("the text is not clean")
		}
	})
	b.ReportMetric(t[0], "µs/sandboxed")
	b.ReportMetric(t[1]/t[0], "times-faster")
}

func BenchmarkEmptyGuard(b *testing.B) {
	files := hosttest.Files{
		"go.wasm":  testenv.GoGuard(b, "./testdata/empty"),
		"wat.wasm": testenv.Wat(b, `(module (memory (export "memory") 1) (func (export "check") (result i32) (i32.const 0)))`),
	}
	job := func(entry string) func() {
		return checking(b, hosttest.Load(b, "[[input]]\n"+entry, files, host.WithGuard("function", func(context.Context, host.Subject) (host.Result, error) {
			return host.Result{}, nil
		})), hosttest.Input("hi"))
	}
	size := memoryAfterStart(b, files["go.wasm"])
	from, to := []byte(strings.Repeat("x", size)), make([]byte, size)
	t := micros(b, 200, job("guard = 'function'"), job("guard = 'wat.wasm'\nreuse = true"),
		job("guard = 'go.wasm'\nreuse = true"), job("guard = 'go.wasm'"), func() { copy(to, from) })
	b.ReportMetric(t[0], "µs/function")
	b.ReportMetric(t[1]-t[0], "µs-more/wat")
	b.ReportMetric(t[2]-t[0], "µs-more/go")
	b.ReportMetric(t[3]-t[2], "µs/restore")
	b.ReportMetric((t[3]-t[2])/t[4], "restore/copy")
}

func memoryAfterStart(b *testing.B, wasm []byte) int {
	r := wazero.NewRuntimeWithConfig(b.Context(), wazero.NewRuntimeConfigInterpreter())
	defer r.Close(b.Context())
	wasi_snapshot_preview1.MustInstantiate(b.Context(), r)
	compiled, err := r.CompileModule(b.Context(), wasm)
	if err != nil {
		b.Fatal(err)
	}
	imports := r.NewHostModuleBuilder(abi.Module)
	for _, f := range compiled.ImportedFunctions() {
		if module, name, _ := f.Import(); module == abi.Module {
			imports.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(context.Context, []uint64) {}), f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	if _, err := imports.Instantiate(b.Context()); err != nil {
		b.Fatal(err)
	}
	module, err := r.InstantiateModule(b.Context(), compiled, wazero.NewModuleConfig().WithStartFunctions("_initialize"))
	if err != nil {
		b.Fatal(err)
	}
	return int(module.Memory().Size())
}

// BenchmarkTwoCores also scales a job that shares and allocates nothing, which shows what the machine can give.
func BenchmarkTwoCores(b *testing.B) {
	check := checking(b, defaultPolicy(b), conversation(english, 1<<10))
	sample := []byte(text(english, 16<<10))
	control := func() { sha512.Sum512(sample) }
	on := func(cores int, job func()) func() {
		return func() {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			var wg sync.WaitGroup
			for range cores {
				wg.Go(func() {
					for range 4000 / cores {
						job()
					}
				})
			}
			wg.Wait()
		}
	}
	t := micros(b, 1, on(1, check), on(2, check), on(1, control), on(2, control))
	b.ReportMetric(t[0]/t[1], "times-faster")
	b.ReportMetric(t[2]/t[3], "control-times-faster")
}

func allocated(job func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func BenchmarkTenTimesTheText(b *testing.B) {
	h := defaultPolicy(b)
	for _, sample := range [][2]string{{"english", english}, {"chinese", chinese}, {"matches", matches}} {
		for _, size := range []int{1 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", sample[0], size>>10), func(b *testing.B) {
				small, large := checking(b, h, conversation(sample[1], size)), checking(b, h, conversation(sample[1], 10*size))
				t := micros(b, max(1, 20<<10/size), small, large)
				b.ReportMetric(t[0]/float64(size>>10), "µs/KiB")
				b.ReportMetric(t[1]/t[0], "times-the-time")
				b.ReportMetric(allocated(large)/allocated(small), "times-the-heap")
			})
		}
	}
}
