// Package build compiles the modules of the built-in guards and of the interpreters, and tells when one is older than its source.
// It runs in the folder of package guards.
package build

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrail/guardrail/internal/golist"
)

// Modules lists the modules that have source.
func Modules() ([]string, error) {
	dirs, err := os.ReadDir("modules")
	var names []string
	for _, dir := range dirs {
		names = append(names, dir.Name())
	}
	return names, err
}

func target(module string) golist.Target {
	return golist.Target{Packages: "./modules/" + module, OS: "wasip1", Arch: "wasm"}
}

func wasmFile(module string) string { return filepath.Join("wasm", module+".wasm") }
func sumFile(module string) string  { return filepath.Join("wasm", module+".sum") }

// Module compiles a module and records what it was built from.
func Module(module string) error {
	if err := compile(module); err != nil {
		return err
	}
	sum, err := checksums(module)
	if err != nil {
		return err
	}
	return os.WriteFile(sumFile(module), sum, 0o644)
}

func compile(module string) error {
	if module == JavaScript {
		return buildJavaScript()
	}
	return target(module).Command("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=",
		"-o", wasmFile(module)).Run()
}

// Fresh reports whether the module was built from today's source. Content decides, since git keeps no file times.
func Fresh(module string) (bool, error) {
	recorded, err := os.ReadFile(sumFile(module))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	sum, err := checksums(module)
	return bytes.Equal(recorded, sum), err
}

func checksums(module string) ([]byte, error) {
	source := sha256.New()
	if err := hashSource(source, module); err != nil {
		return nil, err
	}
	wasm, err := os.ReadFile(wasmFile(module))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return fmt.Appendf(nil, "source %x\nmodule %x\n", source.Sum(nil), sha256.Sum256(wasm)), err
}

// hashSource leaves the standard library out, so that another Go release does not make a module stale.
func hashSource(w io.Writer, module string) error {
	if module == JavaScript {
		return hashJavaScript(w)
	}
	packages, err := target(module).Deps(".")
	for _, p := range packages {
		if p.Module.Version != "" {
			fmt.Fprintln(w, p.Module.Path, p.Module.Version)
		} else if err := hashFiles(w, p.Dir, slices.Concat(p.GoFiles, p.EmbedFiles)); err != nil {
			return err
		}
	}
	return err
}

func hashFiles(w io.Writer, dir string, names []string) error {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s %x\n", name, sha256.Sum256(content))
	}
	return nil
}
