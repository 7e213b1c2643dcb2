package sandbox

import (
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
	// Limit is the most bytes that each of the instance's memories may have.
	Limit uint64

	memories []*memory
	// fault is why the host stopped the guest. The outcome rests on this, which no guest can imitate.
	fault error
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
func (c *Cell) OutOfMemory() error {
	return fmt.Errorf("ran out of memory; its limit is %s", humanize.IBytes(c.Limit))
}

// politeAfter is how long a guard runs before it lets other goroutines go first at each tick.
// Otherwise a few spinning guards would hold up the others until those time out too.
const politeAfter = 2 * time.Millisecond

// Tick serves the import that metering injects. Like every import, it must check the deadline first.
func (c *Cell) Tick(reason uint64) {
	switch signed(reason) {
	case meter.TooDeep:
		c.Must(errors.New("recursed too deeply"))
	case meter.GrowFailed:
		c.Must(c.OutOfMemory())
	}
	if c.Call.Elapsed() > politeAfter {
		runtime.Gosched()
	}
}

// Instantiate calls f with the context and the config that contain the modules it instantiates.
// After an error, and after those modules are closed, call Free.
func (c *Cell) Instantiate(ctx context.Context, f func(context.Context, wazero.ModuleConfig) error) (err error) {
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

// Free releases the cell's memories.
func (c *Cell) Free() {
	for _, m := range c.memories {
		m.Free()
	}
}

// system is the world that WASI shows an instance.
type system struct{ *Cell }

// Write takes standard output and standard error into the call's log.
func (s system) Write(p []byte) (int, error) {
	s.Must(s.Call.Expired())
	return s.Call.Write(p)
}

// Read gives random bytes, a few at a time.
func (s system) Read(p []byte) (int, error) {
	s.Must(s.Call.Expired())
	return rand.Read(p[:min(len(p), 64<<10)])
}

func (s system) sleep(nanoseconds int64) {
	timer := time.NewTimer(min(time.Duration(nanoseconds), s.Call.Remaining()))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.Call.Context.Done():
	}
	s.Must(s.Call.Expired())
}
