package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// Language is a language that has an SDK.
type Language struct {
	Name string
	// Source is the file that holds a new guard's code.
	Source string

	aliases []string
	// markers are patterns of file names by which a folder is known to be in this language.
	markers []string
	ignore  string
	// build returns the path of the module that it made. It is nil for a language of scripts.
	build func(*builder) (string, error)
}

// Languages lists the languages. A folder is in the first whose marker it has.
var Languages = []*Language{
	{"go", "guard.go", []string{"golang"}, []string{"go.mod", "guard.go", "main.go"}, "", buildGo},
	{"rust", "src/lib.rs", []string{"rs"}, []string{"Cargo.toml"}, "/target/\n", buildRust},
	{"assemblyscript", "guard.ts", []string{"as"}, []string{"asconfig.json"}, "/node_modules/\n", buildAssemblyScript},
	{"zig", "guard.zig", nil, []string{"guard.zig"}, "/.zig-cache/\n", buildZig},
	{"c", "guard.c", nil, []string{"*.c"}, "", buildC},
	{"js", "guard.js", []string{"javascript"}, []string{"guard.js"}, "", nil},
	{"starlark", "guard.star", []string{"star"}, []string{"guard.star"}, "", nil},
}

// IsScript reports whether a policy runs the source itself, with no build.
func (l *Language) IsScript() bool { return l.build == nil }

// File returns the name of the file that a policy runs.
func (l *Language) File() string {
	if l.IsScript() {
		return l.Source
	}
	return Module
}

// Names lists the languages' names.
func Names() (names []string) {
	for _, l := range Languages {
		names = append(names, l.Name)
	}
	return names
}

// Find returns the named language.
func Find(name string) (*Language, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	for _, l := range Languages {
		if lower == l.Name || slices.Contains(l.aliases, lower) {
			return l, nil
		}
	}
	return nil, suggest.Unknown("language", name, Names())
}

// stackSize is kept small because the host restores all of a guard's memory before each call.
const stackSize = "262144"

func buildGo(b *builder) (string, error) {
	cmd, err := b.command("go", "install Go from https://go.dev/dl/",
		"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", b.out)
	if err != nil {
		return "", err
	}
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if b.has("go.mod") && os.Getenv("GOWORK") == "" && !b.has("go.work") {
		// A workspace further up that does not list this module would refuse to build it.
		cmd.Env = append(cmd.Env, "GOWORK=off")
	}
	return b.out, b.compile(cmd)
}

func buildRust(b *builder) (string, error) {
	const target, install = "wasm32-unknown-unknown", "install Rust from https://rustup.rs"
	cmd, err := b.command("cargo", install+", then run: rustup target add "+target,
		"build", "--release", "--lib", "--target", target, "--message-format=json-render-diagnostics", "--config",
		`target.`+target+`.rustflags=["-Ctarget-feature=+simd128", "-Clink-arg=-zstack-size=`+stackSize+`"]`)
	if err != nil {
		return "", err
	}
	if libraries, err := b.ask("rustc", "--print", "target-libdir", "--target", target); err == nil {
		if _, err := os.Stat(libraries); err != nil {
			return "", fmt.Errorf("the Rust target %s %w; run: rustup target add %[1]s", target, ErrToolchain)
		}
	}
	// Cargo says where the module is, whatever the crate and the target folder are called.
	var messages bytes.Buffer
	cmd.Stdout = &messages
	if err := b.compile(cmd); err != nil {
		return "", err
	}
	for _, line := range slices.Backward(bytes.Split(messages.Bytes(), []byte("\n"))) {
		var artifact struct{ Filenames []string }
		if json.Unmarshal(line, &artifact) != nil {
			continue
		}
		for _, name := range artifact.Filenames {
			if filepath.Ext(name) == ".wasm" {
				return name, nil
			}
		}
	}
	return "", errors.New(`cargo made no module; Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
}

func buildAssemblyScript(b *builder) (string, error) {
	const install = "install Node.js and npm from https://nodejs.org"
	if _, err := b.command("node", install); err != nil {
		return "", err
	}
	local := filepath.Join(b.dir, "node_modules", ".bin", "asc")
	asc := local
	if _, err := exec.LookPath(local); err != nil {
		asc = "asc"
	}
	if _, err := exec.LookPath(asc); err != nil && b.has("package.json") {
		npm, err := b.command("npm", install, "install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
		if err != nil {
			return "", err
		}
		fmt.Fprintln(b.messages, "guardrail: fetching the AssemblyScript compiler with npm install")
		if err := npm.Run(); err != nil {
			return "", fmt.Errorf("npm could not install the assemblyscript package: %w", err)
		}
		asc = local
	}
	cmd, err := b.command(asc, "run: npm install --save-dev assemblyscript", "--outFile", b.out)
	if err != nil {
		return "", err
	}
	return b.out, b.compile(cmd)
}

func buildZig(b *builder) (string, error) {
	cmd, err := b.command("zig", "install Zig 0.15 from https://ziglang.org/download/",
		"build-exe", "guard.zig", "-target", "wasm32-freestanding", "-mcpu", "generic+simd128", "-O", "ReleaseSafe",
		"-fno-entry", "-rdynamic", "-fstrip", "--stack", stackSize, "-femit-bin="+b.out)
	if err != nil {
		return "", err
	}
	return b.out, b.compile(cmd)
}

func buildC(b *builder) (string, error) {
	const install = "install LLVM's clang and lld (apt install clang lld, or brew install llvm lld)"
	args := []string{
		"--target=wasm32", "-O3", "-Wall", "-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-ffreestanding", "-nostdlib",
		// With the stack first, overflowing it traps instead of overwriting data. Stripping all would
		// remove the list of features, which wasm-opt needs; clang runs that if it is installed.
		"-Wl,--no-entry,--strip-debug,--stack-first,-z,stack-size=" + stackSize, "-o", b.out,
	}
	for _, name := range slices.Concat(b.glob("*.c"), b.glob("sdk/*.c")) {
		args = append(args, "./"+name)
	}
	cmd, err := b.command("clang", install, args...)
	if err != nil {
		return "", err
	}
	if targets, err := b.ask("clang", "-print-targets"); err == nil && !strings.Contains(targets, "wasm32") {
		return "", fmt.Errorf("the WebAssembly target of %s %w; %s", cmd.Path, ErrToolchain, install)
	}
	if linker, err := b.ask("clang", "--target=wasm32", "-print-prog-name=wasm-ld"); err == nil {
		if _, err := b.command(linker, install); err != nil {
			return "", err
		}
	}
	return b.out, b.compile(cmd)
}
