package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// served lists the WASI functions that work. The rest say that there is no such file: even
// closing standard output would leave a mark that the next call could read.
var served = []string{
	"args_get", "args_sizes_get", "environ_get", "environ_sizes_get", "clock_res_get", "clock_time_get",
	"random_get", "poll_oneoff", "sched_yield", "fd_write", "fd_read", "fd_fdstat_get",
}

const errnoBadFile = 8

// wasi wraps wazero's functions as ours, so that they meet the deadline check too.
var wasi = sync.OnceValue(func() map[string]hostFunction {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	compiled, err := wasi_snapshot_preview1.NewBuilder(runtime).Compile(ctx)
	if err != nil {
		panic(err)
	}
	functions := map[string]hostFunction{}
	for name, definition := range compiled.ExportedFunctions() {
		run := func(_ guest, stack []uint64) { stack[0] = errnoBadFile }
		if name == "proc_exit" {
			run = func(g guest, stack []uint64) {
				g.must(fmt.Errorf("exited with status %d instead of returning", signed(stack[0])))
			}
		} else if slices.Contains(served, name) {
			original := definition.GoFunction().(api.GoModuleFunction)
			run = func(g guest, stack []uint64) { original.Call(g.ctx, g.Module, stack) }
		}
		functions[name] = hostFunction{definition.ParamTypes(), definition.ResultTypes(), run}
	}
	return functions
})

// system is the world that WASI shows an instance.
type system struct{ *instance }

func (s system) config() wazero.ModuleConfig {
	return wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithSysWalltime().WithSysNanotime().WithNanosleep(s.sleep).
		WithRandSource(s).WithStdout(s).WithStderr(s)
}

// Write takes standard output and standard error into the call's log.
func (s system) Write(p []byte) (int, error) {
	s.must(s.call.Expired())
	return s.call.Write(p)
}

// Read gives random bytes, a few at a time.
func (s system) Read(p []byte) (int, error) {
	s.must(s.call.Expired())
	return rand.Read(p[:min(len(p), 64<<10)])
}

func (s system) sleep(nanoseconds int64) {
	timer := time.NewTimer(min(time.Duration(nanoseconds), s.call.Remaining()))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.call.Context.Done():
	}
	s.must(s.call.Expired())
}
