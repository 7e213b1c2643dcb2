// Package build compiles the modules of the built-in guards and of the interpreters, and tells when one is older than its source.
// It runs in the folder of package guards.
package build

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrail/guardrail/guards/internal/bundle"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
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

// bundled are the modules of the built-in guards, the most used first. Package host embeds them, so they are kept
// compressed in bundleFile. An interpreter has a file of its own, which a program links only if it asks for it.
var bundled = []string{"text", "agent", "schema"}

const bundleFile = "wasm/builtin.br"

func inBundle(module string) bool { return slices.Contains(bundled, module) }

// Build compiles modules and records what they were built from. One of the bundle brings the others with it.
func Build(modules []string) error {
	for _, module := range slices.DeleteFunc(slices.Clone(modules), inBundle) {
		if _, err := build(module, wasmFile(module)); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(modules, inBundle) {
		return buildBundle()
	}
	return nil
}

func buildBundle() error {
	dir, err := os.MkdirTemp("", "modules")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var modules [][]byte
	for _, module := range bundled {
		wasm, err := build(module, filepath.Join(dir, module))
		if err != nil {
			return err
		}
		modules = append(modules, wasm)
	}
	packed, err := bundle.Pack(modules)
	if err != nil {
		return err
	}
	return os.WriteFile(bundleFile, packed, 0o644)
}

// build compiles a module into a file, returns it as it is to be kept, and writes its sums.
func build(module, file string) ([]byte, error) {
	if err := compile(module, file); err != nil {
		return nil, fmt.Errorf("%s: %w", module, err)
	}
	wasm, err := os.ReadFile(file)
	if err == nil && inBundle(module) {
		// The addresses of tens of thousands of segments do not compress.
		wasm, err = meter.JoinData(wasm)
	}
	if err != nil {
		return nil, err
	}
	source, err := sourceDigest(module)
	if err != nil {
		return nil, err
	}
	sums := bundle.Sums{Source: source, Module: sha256.Sum256(wasm)}
	return wasm, os.WriteFile(sumFile(module), []byte(sums.String()), 0o644)
}

func compile(module, file string) error {
	if module == JavaScript {
		return buildJavaScript(file)
	}
	return target(module).Command("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", file).Run()
}

// Fresh reports whether the module was built from today's source. Content decides, since git keeps no file times.
func Fresh(module string) (bool, error) {
	source, err := sourceDigest(module)
	if err != nil {
		return false, err
	}
	// What is missing or cannot be read is stale, and building mends it.
	text, _ := os.ReadFile(sumFile(module))
	recorded, valid := bundle.ParseSums(text)
	return valid && recorded.Source == source && isKept(module, recorded.Module), nil
}

func isKept(module string, digest [sha256.Size]byte) bool {
	if !inBundle(module) {
		wasm, _ := os.ReadFile(wasmFile(module))
		return sha256.Sum256(wasm) == digest
	}
	packed, _ := os.ReadFile(bundleFile)
	_, err := bundle.Find(packed, digest)
	return err == nil
}

func sourceDigest(module string) ([sha256.Size]byte, error) {
	source := sha256.New()
	err := hashSource(source, module)
	return [sha256.Size]byte(source.Sum(nil)), err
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
