package extism

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// running is one instance of a plug-in.
//
// Extism's kernel is WebAssembly that we cannot meter, and it keeps its list of blocks in memory that the
// plug-in can write. A stray store could tie that list into a loop and hang the process, so running
// tracks the blocks that the plug-in holds and refuses a store anywhere else.
type running struct {
	*sandbox.Cell
	blocks     []block
	mostBlocks int
	requested  uint64
}

type block struct{ start, size uint64 }

// blockWeight is the bytes of a block in the list, with room for its growth.
const blockWeight = 32

type guestKey struct{}

// A watcher sees one of Extism's host functions being called. They cannot be replaced, only watched.
type watcher struct {
	before, after func(g *running, values []uint64)
}

var (
	errHTTP  = errors.New("tried an HTTP request, but a guard has no network")
	errStray = errors.New("wrote outside the memory that it had allocated")
)

func watcherFor(f api.FunctionDefinition) experimental.FunctionListener {
	if f.GoFunction() == nil {
		return nil
	}
	switch name := f.ExportNames()[0]; {
	case f.ModuleName() == meter.ImportModule:
		return watcher{before: func(g *running, params []uint64) { g.Tick(params[0]) }}
	case name == "proc_exit":
		return watcher{before: func(g *running, params []uint64) { g.Exit(params[0]) }}
	case name == "poll_oneoff":
		return watcher{before: func(g *running, params []uint64) { g.Poll(params) }}
	case name == "http_request":
		return watcher{before: func(g *running, _ []uint64) { g.Must(errHTTP) }}
	case name == "alloc":
		return watcher{before: func(g *running, params []uint64) { g.requested = params[0] }, after: (*running).allocated}
	case name == "store_u8":
		return watcher{before: func(g *running, params []uint64) { g.store(params[0], 1) }}
	case name == "store_u64":
		return watcher{before: func(g *running, params []uint64) { g.store(params[0], 8) }}
	case name == "reset":
		return watcher{before: func(g *running, _ []uint64) { g.blocks = nil }}
	case slices.Contains(freeing, name):
		return watcher{before: (*running).freed}
	}
	return watcher{}
}

// freeing lists the functions that free the blocks they are given.
var freeing = []string{"free", "var_get", "var_set", "log_trace", "log_debug", "log_info", "log_warn", "log_error"}

func (w watcher) Before(ctx context.Context, _ api.Module, _ api.FunctionDefinition, params []uint64, _ experimental.StackIterator) {
	g := ctx.Value(guestKey{}).(*running)
	g.Must(g.Call.Proceed())
	if w.before != nil {
		w.before(g, params)
	}
}

func (w watcher) After(ctx context.Context, _ api.Module, _ api.FunctionDefinition, results []uint64) {
	if w.after != nil {
		w.after(ctx.Value(guestKey{}).(*running), results)
	}
}

func (watcher) Abort(context.Context, api.Module, api.FunctionDefinition, error) {}

func (g *running) find(offset uint64) (int, bool) {
	return slices.BinarySearchFunc(g.blocks, offset, func(b block, offset uint64) int { return cmp.Compare(b.start, offset) })
}

func (g *running) allocated(results []uint64) {
	switch start := results[0]; {
	case g.requested == 0:
	case start == 0 || g.requested > uint64(g.Memory.Limit):
		g.Must(g.OutOfMemory())
	default:
		if len(g.blocks) == g.mostBlocks {
			g.Must(g.Call.Hold(blockWeight))
			g.mostBlocks++
		}
		i, _ := g.find(start)
		g.blocks = slices.Insert(g.blocks, i, block{start, g.requested})
	}
}

func (g *running) freed(offsets []uint64) {
	for _, offset := range offsets {
		// The kernel's addresses have 32 bits.
		if i, found := g.find(uint64(uint32(offset))); found {
			g.blocks = slices.Delete(g.blocks, i, i+1)
		}
	}
}

func (g *running) store(offset, size uint64) {
	i, found := g.find(offset)
	if !found {
		i--
	}
	if i < 0 || size > g.blocks[i].size || offset-g.blocks[i].start > g.blocks[i].size-size {
		g.Must(errStray)
	}
}
