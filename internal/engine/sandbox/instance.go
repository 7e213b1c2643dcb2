package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unique"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

// An instance is one copy of a guard's state. It serves one call at a time.
type instance struct {
	*Cell
	ctx      context.Context
	module   api.Module
	check    api.Function
	globals  []api.MutableGlobal
	memory   *memory
	patterns guest.Patterns
	stack    [1]uint64
	used     bool
}

type instanceKey struct{}

// instantiate runs the module's start function, if it has one, as part of c.
func (m *Module) instantiate(c *guest.Call, limits Limits) (*instance, error) {
	limit := limits.Memory
	if least := uint64(m.compiled.ExportedMemories()["memory"].Min()) * wasmPage; least > limit {
		return nil, fmt.Errorf("needs %s of memory to start, but its limit is %s", humanize.IBytes(least), humanize.IBytes(limit))
	}
	inst := &instance{Cell: NewCell(c, limits)}
	inst.ctx = context.WithValue(context.Background(), instanceKey{}, inst)
	err := inst.Instantiate(inst.ctx, m.footprint, func(ctx context.Context, config wazero.ModuleConfig) error {
		module, err := m.runtime.InstantiateModule(ctx, m.compiled, config)
		if err == nil {
			inst.module = module
		}
		return err
	})
	if err != nil {
		inst.close()
		return nil, err
	}
	inst.memory = inst.memories[0]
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
	inst.Free()
}

// invoke calls an export, and records a truthy result as a block.
func (inst *instance) invoke(f api.Function) error {
	inst.stack[0] = 0
	if err := inst.Outcome(f.CallWithStack(inst.ctx, inst.stack[:])); err != nil {
		return err
	}
	if uint32(inst.stack[0]) != 0 {
		inst.Call.Truthy()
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
	if inst.Call.Blocked {
		return errors.New(cmp.Or(inst.Call.Reason, "configure refused the config"))
	}
	return nil
}

// A snapshot is an instance's state after configure.
type snapshot struct {
	// memory is nil if no instance will be restored. size is its length in any case.
	memory   image
	size     int
	globals  []uint64
	patterns guest.Patterns
	// patternWeight is the bytes of the patterns, and grown the cell's.
	patternWeight, grown int64
	interned             []unique.Handle[string]
}

func (inst *instance) snapshot() *snapshot {
	// Clipping makes an instance that compiles another pattern copy the table first.
	inst.patterns = slices.Clip(inst.patterns)
	s := &snapshot{size: len(inst.memory.data), patterns: inst.patterns, patternWeight: inst.Memory.PatternWeight(), grown: inst.grown}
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
	inst.Memory.SetPatternWeight(s.patternWeight)
	return inst.memory.restore(inst.module.Memory(), s.memory)
}
