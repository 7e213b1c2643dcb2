// Package meter rewrites a WebAssembly module so that its host can stop it.
//
// The rewritten module calls one injected import, tick, after a bounded amount
// of work, when its calls nest too deeply, when memory.grow fails, and before
// the instructions for which wazero allocates: ref.func and table.grow. Rewrite
// also refuses modules that would make the runtime allocate or compile without
// bound. It is not a validator: it leaves type checking to the runtime, and only
// makes sure that an invalid module stays invalid.
package meter

import (
	"bytes"
	"errors"
	"fmt"
)

// Version changes whenever Rewrite's output does, so it belongs in cache keys.
const Version = "3"

// The injected import, of type (i32) -> (). The host stops the guest by panicking in it.
const (
	ImportModule = "guardrail_meter"
	ImportName   = "tick"
)

// The injected import's argument.
const (
	// Tick reports that the guest has done another slice of work. Time spent in
	// other imports is not counted, so a slow one must check the deadline itself.
	Tick = 0
	// TooDeep reports that calls nest too deeply. The guest traps if tick returns.
	TooDeep = 1
	// GrowFailed reports that memory.grow yielded -1. The guest goes on with that.
	GrowFailed = 2
	// Allocating, and any number above it, is the bytes that the runtime will allocate for the next instruction,
	// and keep for as long as the instance.
	Allocating = entryWeight
)

// Module is a metered module.
type Module struct {
	Binary []byte
	// Globals are the export names of the guest's mutable numeric globals and of
	// the injected depth counter, which a trap leaves where it was.
	Globals []string
	// Stateful means that restoring memory and Globals does not reset an instance:
	// the code can change a table, drop a segment, or has a mutable reference or v128 global.
	Stateful bool
	// Imports holds the module and the name of each function that the guest itself imports.
	Imports [][2]string
	// Footprint is about the bytes that the runtime allocates for an instance's tables, elements and globals.
	Footprint int
}

// Rewrite meters a WebAssembly 2.0 binary and drops its custom sections.
// It neither changes nor keeps wasm.
func Rewrite(wasm []byte) (Module, error) {
	if err := checkHeader(wasm); err != nil {
		return Module{}, err
	}
	m := &module{out: make([]byte, 0, len(wasm)+len(wasm)/8+512)}
	m.out = append(m.out, header...)
	r := &reader{data: wasm, pos: len(header)}
	m.rewrite(r)
	if r.err != nil {
		return Module{}, r.err
	}
	return Module{Binary: m.out, Globals: m.globalNames, Stateful: m.stateful, Imports: m.importNames, Footprint: m.footprint()}, nil
}

const header = "\x00asm\x01\x00\x00\x00"

func checkHeader(wasm []byte) error {
	switch {
	case !bytes.HasPrefix(wasm, []byte(header[:4])):
		text := bytes.TrimLeft(wasm, "\ufeff \t\r\n")
		if bytes.HasPrefix(text, []byte("(")) || bytes.HasPrefix(text, []byte(";;")) {
			return errors.New("not a WebAssembly module: it looks like WAT text; assemble it with wat2wasm")
		}
		return errors.New("not a WebAssembly module")
	case len(wasm) < len(header):
		return errors.New("not a WebAssembly module: the header is cut short")
	case wasm[6] == 1 && wasm[7] == 0:
		return errors.New("components are not supported; build a core module, for wasip1 rather than wasip2")
	case string(wasm[:len(header)]) != header:
		return fmt.Errorf("unknown WebAssembly binary version % x", wasm[4:len(header)])
	case len(wasm) > maxModuleSize:
		return fmt.Errorf("module is too large: %d bytes, the limit is %d", len(wasm), maxModuleSize)
	}
	return nil
}
