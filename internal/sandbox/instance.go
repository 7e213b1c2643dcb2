package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/guardrail/guardrail/internal/call"
)

// An instance is one copy of a guard's state. It serves one call at a time.
type instance struct {
	ctx      context.Context
	module   api.Module
	check    api.Function
	globals  []api.MutableGlobal
	memory   memory
	patterns call.Patterns
	stack    [1]uint64

	call *call.Call
	// fault is why the host stopped the guest. The outcome rests on this, which no guest can imitate.
	fault error
	used  bool
}

type instanceKey struct{}

// instantiate runs the module's start function, if it has one, as part of c.
func (m *Module) instantiate(c *call.Call, limit uint64) (_ *instance, err error) {
	if least := uint64(m.compiled.ExportedMemories()["memory"].Min()) * wasmPage; least > limit {
		return nil, fmt.Errorf("needs %s of memory to start, but its limit is %s", humanize.IBytes(least), humanize.IBytes(limit))
	}
	inst := &instance{call: c, memory: memory{limit: limit}}
	inst.ctx = context.WithValue(context.Background(), instanceKey{}, inst)
	defer func() {
		// The allocator panics when the system has no address space left.
		if r := recover(); r != nil {
			err = fmt.Errorf("could not be started: %v", r)
		}
		if err != nil {
			inst.close()
		}
	}()
	ctx := experimental.WithMemoryAllocator(inst.ctx, &inst.memory)
	if inst.module, err = m.runtime.InstantiateModule(ctx, m.compiled, system{inst}.config()); err != nil {
		inst.module = nil
		return nil, inst.outcome(err)
	}
	inst.check = inst.module.ExportedFunction("check")
	for _, name := range m.globals {
		inst.globals = append(inst.globals, inst.module.ExportedGlobal(name).(api.MutableGlobal))
	}
	return inst, nil
}

func (inst *instance) close() {
	if inst.module != nil {
		_ = inst.module.Close(inst.ctx)
	}
	inst.memory.Free()
}

// must stops the guest if err is not nil.
func (inst *instance) must(err error) {
	if err != nil {
		inst.fault = err
		panic(err)
	}
}

func (inst *instance) outcome(err error) error {
	switch {
	case inst.fault != nil:
		return inst.fault
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return errors.New("trapped: " + strings.Replace(cause, "wasm error: ", "", 1))
	}
	return inst.call.Expired()
}

// invoke calls an export, and records a truthy result as a block.
func (inst *instance) invoke(f api.Function) error {
	inst.stack[0] = 0
	if err := inst.outcome(f.CallWithStack(inst.ctx, inst.stack[:])); err != nil {
		return err
	}
	if uint32(inst.stack[0]) != 0 {
		inst.call.Truthy()
	}
	return nil
}

func (inst *instance) configure() error {
	for _, name := range []string{"_initialize", "configure"} {
		if f := inst.module.ExportedFunction(name); f != nil {
			if err := inst.invoke(f); err != nil {
				return err
			}
		}
	}
	if inst.call.Blocked {
		return errors.New(cmp.Or(inst.call.Reason, "configure refused the config"))
	}
	return nil
}

// A snapshot is an instance's state after configure.
type snapshot struct {
	memory   image
	globals  []uint64
	patterns call.Patterns
}

func (inst *instance) snapshot() *snapshot {
	// Clipping makes an instance that compiles another pattern copy the table first.
	inst.patterns = slices.Clip(inst.patterns)
	s := &snapshot{memory: inst.memory.image(), patterns: inst.patterns}
	for _, global := range inst.globals {
		s.globals = append(s.globals, global.Get())
	}
	return s
}

func (inst *instance) restore(s *snapshot) bool {
	for i, global := range inst.globals {
		global.Set(s.globals[i])
	}
	inst.patterns = s.patterns
	return inst.memory.restore(inst.module.Memory(), s.memory)
}
