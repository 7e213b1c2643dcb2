package sandbox

import (
	"context"
	"slices"
	"sync"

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
		run := func(_ caller, stack []uint64) { stack[0] = errnoBadFile }
		if name == "proc_exit" {
			run = func(g caller, stack []uint64) { g.Exit(stack[0]) }
		} else if slices.Contains(served, name) {
			original := definition.GoFunction().(api.GoModuleFunction)
			run = func(g caller, stack []uint64) {
				if name == "poll_oneoff" {
					g.Poll(stack)
				}
				original.Call(g.ctx, g.Module, stack)
			}
		}
		functions[name] = hostFunction{definition.ParamTypes(), definition.ResultTypes(), run}
	}
	return functions
})
