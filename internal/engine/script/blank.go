package script

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

// An interpreter is what the scripts of one language share, across policies.
type interpreter struct {
	module *sandbox.Module
	// ready counts the scripts that have a pool.
	ready atomic.Int64

	mu     sync.Mutex
	spares []blank
}

// interpreters holds the interpreter for each *sandbox.Module. Those are few, and never closed.
var interpreters sync.Map

func interpreterOf(module *sandbox.Module) *interpreter {
	known, _ := interpreters.LoadOrStore(module, &interpreter{module: module})
	return known.(*interpreter)
}

// A blank is a pool that holds no script. It serves one check at a time, so a script that hangs holds up no other.
type blank struct {
	*sandbox.Pool
	limits sandbox.Limits
}

var noScript = &guest.Env{Config: []byte("{}")}

// visit runs a check on a blank, which reads the script from the call's config.
func (in *interpreter) visit(c *guest.Call, limits sandbox.Limits) error {
	b, found := in.borrow(limits)
	if !found {
		pool, err := in.module.NewPool(&guest.Call{Env: noScript, Context: c.Context, Timeout: blankSetupTime}, limits)
		if err != nil {
			return err
		}
		b = blank{pool, limits}
	}
	defer in.giveBack(b)
	return b.Run(c)
}

func (in *interpreter) borrow(limits sandbox.Limits) (blank, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i, b := range slices.Backward(in.spares) {
		if b.limits == limits {
			in.spares = slices.Delete(in.spares, i, i+1)
			return b, true
		}
	}
	return blank{}, false
}

func (in *interpreter) giveBack(b blank) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.spares = append(in.spares, b)
	if len(in.spares) > callsAtOnce() {
		in.spares[0].Close()
		in.spares = slices.Delete(in.spares, 0, 1)
	}
}

// callsAtOnce is as many calls as the sandbox runs of one guard.
func callsAtOnce() int { return max(4, 2*runtime.GOMAXPROCS(0)) }
