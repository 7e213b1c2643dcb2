package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// A Cell contains one instance, whichever engine runs it: its time, its memory and what WASI shows it.
type Cell struct {
	// Call is the call under way.
	Call *guest.Call
	// Memory counts all that the instance has and makes the host hold.
	Memory guest.Memory

	limits Limits
	// grown is what the runtime has allocated for the guest's instructions. No restore gives it back.
	grown    int64
	memories []*memory
	// fault is why the host stopped the guest. The outcome rests on this, which no guest can imitate.
	fault error
	// yieldAt is how far into the call it next makes way.
	yieldAt time.Duration
}

// NewCell returns a cell that is serving c.
func NewCell(c *guest.Call, limits Limits) *Cell {
	cell := &Cell{limits: limits, Memory: guest.Memory{Limit: int64(limits.Memory), Shared: limits.Quotas.Memory}}
	cell.serve(c)
	return cell
}

// serve makes c the call under way, in place of any other. It may be nil.
func (c *Cell) serve(call *guest.Call) {
	if c.Call != nil {
		c.Call.End()
	}
	c.Call, c.Memory.Extra, c.yieldAt = call, 0, politeAfter
	if call == nil {
		return
	}
	call.Memory = &c.Memory
	if call.Request != nil {
		c.Memory.Extra = int64(c.limits.MemoryPerByte) * int64(call.Request.Size())
	}
}

// Must stops the guest, from within an import, if err is not nil.
func (c *Cell) Must(err error) {
	if err != nil {
		c.fault = err
		panic(err)
	}
}

// Exit stops a guest that called proc_exit, with which it could imitate a success or a timeout.
func (c *Cell) Exit(status uint64) {
	c.Must(fmt.Errorf("exited with status %d instead of returning", signed(status)))
}

// Outcome returns what went wrong, if anything, in guest code that wazero ended with err.
func (c *Cell) Outcome(err error) error {
	switch {
	case c.fault != nil:
		return c.fault
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return errors.New("trapped: " + strings.Replace(cause, "wasm error: ", "", 1))
	}
	return c.Call.Expired()
}

// OutOfMemory returns the error for a guest that needs more than its limit.
func (c *Cell) OutOfMemory() error { return guest.OutOfMemory(c.Memory.Limit) }

// maxSubscriptions bounds poll_oneoff, which allocates for each. With no files, a runtime has use for a few.
const maxSubscriptions = 1024

// Poll vets the arguments of poll_oneoff.
func (c *Cell) Poll(params []uint64) {
	if uint32(params[2]) > maxSubscriptions {
		c.Must(fmt.Errorf("polled for more than %d events at once", maxSubscriptions))
	}
}

// politeAfter is how long a guard runs before it lets other goroutines go first. Otherwise a few spinning guards would
// hold up the others until those time out too. It does so at each tick once it is overdue, and until then once in
// politeEvery, since yielding at each would cost a long text a tenth of its time.
const (
	politeAfter = 2 * time.Millisecond
	politeEvery = 500 * time.Microsecond
)

// Tick serves the import that metering injects. Like every import, it must follow a call of Proceed.
func (c *Cell) Tick(reason uint64) {
	switch n := signed(reason); {
	case n >= meter.Allocating:
		c.Must(c.Call.Grow(int64(n)))
		c.grown += int64(n)
		return
	case n == meter.TooDeep:
		c.Must(errors.New("recursed too deeply"))
	case n == meter.GrowFailed:
		c.Must(cmp.Or(c.fault, c.OutOfMemory()))
	}
	if c.Call.Place.Overdue || c.Call.Elapsed() > c.yieldAt {
		runtime.Gosched()
		c.yieldAt = c.Call.Elapsed() + politeEvery
	}
}

// Instantiate calls f with the context and the config that contain the modules it instantiates.
// Their footprint is that of meter.Module. After an error, and after those modules are closed, call Free.
func (c *Cell) Instantiate(ctx context.Context, footprint int, f func(context.Context, wazero.ModuleConfig) error) (err error) {
	if err := c.Memory.Take(int64(footprint)); err != nil {
		return fmt.Errorf("%w, and its tables and globals need %s", err, humanize.IBytes(uint64(footprint)))
	}
	defer func() {
		// wazero panics when a memory's first pages are refused, and the allocator when address space is.
		if r := recover(); r != nil {
			if err = c.fault; err == nil {
				err = fmt.Errorf("could not be started: %v", r)
			}
		}
	}()
	s := system{c}
	return c.Outcome(f(
		experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(c.allocate)),
		wazero.NewModuleConfig().WithName("").WithStartFunctions().
			WithSysWalltime().WithSysNanotime().WithNanosleep(s.sleep).WithRandSource(s).WithStdout(s).WithStderr(s),
	))
}

// Free releases the cell's memories, and all that was counted against it.
func (c *Cell) Free() {
	c.serve(nil)
	for _, m := range c.memories {
		m.Free()
	}
	c.Memory.Give(c.Memory.Used())
}

// system is the world that WASI shows an instance.
type system struct{ *Cell }

// Write takes standard output and standard error into the call's log.
func (s system) Write(p []byte) (int, error) {
	s.Must(s.Call.Proceed())
	return s.Call.Write(p)
}

// Read gives random bytes, a few at a time.
func (s system) Read(p []byte) (int, error) {
	s.Must(s.Call.Proceed())
	return rand.Read(p[:min(len(p), 64<<10)])
}

// sleep wakes now and then, so that a call which hangs here makes way like one that spins.
func (s system) sleep(nanoseconds int64) {
	for left := time.Duration(nanoseconds); left > 0; left -= guest.Overdue {
		stopPacing(s.Call)
		pause(s.Call, min(left, guest.Overdue))
		s.Must(s.Call.Proceed())
	}
}
