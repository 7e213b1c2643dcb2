package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// wazero decodes and validates every function of a module before it looks in its cache, which is half the cost
// of a cached load. So an entry keeps a hollow module, whose functions only trap, with the real module's machine
// code filed under the hollow one's name. Should wazero ever miss that code, no guard would pass anything.

// codeFiles lists the machine code in an entry. There is none where wazero interprets.
func codeFiles(entry string) []string {
	var files []string
	folders, _ := os.ReadDir(entry)
	for _, folder := range folders {
		listed, _ := os.ReadDir(filepath.Join(entry, folder.Name()))
		for _, file := range listed {
			files = append(files, filepath.Join(entry, folder.Name(), file.Name()))
		}
	}
	return files
}

// hollowOut returns the binary to keep with the code that has been compiled into draft.
func hollowOut(ctx context.Context, draft string, whole []byte) []byte {
	code := codeFiles(draft)
	if len(code) != 1 {
		return whole
	}
	scratch, err := os.MkdirTemp(filepath.Dir(draft), filepath.Base(draft)+".")
	if err != nil {
		return whole
	}
	defer os.RemoveAll(scratch)
	// Compiling it is the only public way to learn its name.
	hollow := meter.Module{Binary: withoutBodies(whole)}
	free, err := Compiler(compileOnly).run(ctx, hollow, scratch, false)
	if err != nil {
		return whole
	}
	free()
	named := codeFiles(scratch)
	if len(named) != 1 || os.Rename(code[0], filepath.Join(filepath.Dir(code[0]), filepath.Base(named[0]))) != nil {
		return whole
	}
	return hollow.Binary
}

func compileOnly(ctx context.Context, metered meter.Module, config wazero.RuntimeConfig) (api.Closer, error) {
	runtime := wazero.NewRuntimeWithConfig(ctx, config)
	_, err := runtime.CompileModule(ctx, metered.Binary)
	return runtime, err
}

const (
	headerBytes = 8
	codeSection = 10
)

// trapBody is a function of three bytes: no locals, unreachable, end.
var trapBody = []byte{3, 0, 0x00, 0x0b}

// withoutBodies takes a module that has been compiled, and so is well formed.
func withoutBodies(wasm []byte) []byte {
	out := bytes.Clone(wasm[:headerBytes])
	for rest := wasm[headerBytes:]; len(rest) > 0; {
		id := rest[0]
		size, sizeBytes := binary.Uvarint(rest[1:])
		content := rest[1+sizeBytes:][:size]
		rest = rest[1+sizeBytes+len(content):]
		if id == codeSection {
			functions, _ := binary.Uvarint(content)
			content = append(binary.AppendUvarint(nil, functions), bytes.Repeat(trapBody, int(functions))...)
		}
		out = append(binary.AppendUvarint(append(out, id), uint64(len(content))), content...)
	}
	return out
}
