package bench_test

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// BenchmarkCommand times whole processes of guardrail check on the embedded default policy.
func BenchmarkCommand(b *testing.B) {
	dir := b.TempDir()
	binary := filepath.Join(dir, "guardrail")
	testenv.Built(b, exec.Command("go", "build", "-o", binary, "../../cmd/guardrail"), binary)
	var peakKiB [2]int64
	job := func(i int, cache func() string) func() {
		return func() {
			cmd := exec.Command(binary, "check", english)
			cmd.Dir, cmd.Env = dir, []string{"GUARDRAIL_CACHE=" + cache(), "GUARDRAIL_STATE=" + dir}
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
			peakKiB[i] = max(peakKiB[i], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}
	}
	warm := func() string { return filepath.Join(dir, "cache") }
	job(1, warm)() // The run that fills the cache is a cold one.
	t := micros(b, 1, job(0, warm), job(1, b.TempDir))
	for i, name := range []string{"warm", "cold"} {
		b.ReportMetric(t[i]/1e3, "ms/"+name)
		b.ReportMetric(float64(peakKiB[i])/1024, "MiB/"+name)
	}
}
