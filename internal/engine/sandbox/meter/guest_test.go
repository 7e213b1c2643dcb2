package meter

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func goGuest(tb testing.TB) []byte {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "guest.wasm")
	build := exec.CommandContext(tb.Context(), "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-o", path, "./testdata/guest")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	return testenv.Built(tb, build, path)
}

func TestGoGuest(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a large module")
	}
	m := mustRewrite(t, goGuest(t))
	if m.Stateful {
		t.Error("a stock Go guest is Stateful")
	}
	h := newHost(t, wazero.NewRuntimeConfig())
	instance := h.start(t, m.Binary)
	stack := instance.ExportedGlobal(exportPrefix + "stack")

	// Growing a goroutine's stack and collecting garbage both unwind the native stack by returning.
	for _, c := range []struct {
		export    string
		arg, want uint64
	}{
		{"work", 100, 3992954608},
		{"nest", 10_000, 10_000},
		{"recurse", 30_000, 30_000},
	} {
		if got, err := call(instance, c.export, c.arg); err != nil || !slices.Equal(got, []uint64{c.want}) {
			t.Fatalf("%s(%d) = %v, %v; want %d", c.export, c.arg, got, err, c.want)
		}
		if stack.Get() != stackSize {
			t.Errorf("%s left %d of %d bytes of stack", c.export, stack.Get(), stackSize)
		}
	}

	h.stopAt = h.ticks[Tick] + 3
	if _, err := call(instance, "spin"); !errors.Is(err, errStopped) {
		t.Errorf("spin: %v, want %v", err, errStopped)
	}
}
