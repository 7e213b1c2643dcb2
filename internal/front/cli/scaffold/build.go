package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Module is the name of the file that Build writes.
const Module = "guard.wasm"

// ErrToolchain is in the chain of an error that installing something would cure.
var ErrToolchain = errors.New("is not installed")

type builder struct {
	ctx context.Context
	// dir and out are absolute.
	dir, out string
	flags    []string
	messages io.Writer
}

// Of returns the language of the guard in dir.
func Of(dir string) (*Language, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name the one that guardrail new wrote", dir)
	}
	b := &builder{dir: dir}
	i := slices.IndexFunc(Languages, func(l *Language) bool { return slices.ContainsFunc(l.markers, b.has) })
	if i < 0 {
		return nil, fmt.Errorf("%s holds no guard: it has no go.mod, Cargo.toml, asconfig.json, guard.zig or .c file; start one with guardrail new", dir)
	}
	return Languages[i], nil
}

// Build compiles the guard in dir to Module there, and returns the module. The flags go to the compiler after
// its usual ones, and what it says goes to messages. A failure leaves an earlier module as it was.
// A script needs no build, and is returned as it is.
func Build(ctx context.Context, dir string, flags []string, messages io.Writer) ([]byte, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	language, err := Of(dir)
	if err != nil {
		return nil, err
	}
	if language.IsScript() {
		return os.ReadFile(filepath.Join(dir, language.Source))
	}
	b := &builder{ctx: ctx, dir: absolute, flags: flags, messages: messages}
	// Working inside dir lets a rename put the module in place, so that a server that watches it never reads half.
	work, err := os.MkdirTemp(absolute, ".build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	b.out = filepath.Join(work, Module)
	made, err := language.build(b)
	if err != nil {
		return nil, fmt.Errorf("could not build %s: %w", filepath.Join(dir, Module), err)
	}
	wasm, err := os.ReadFile(made)
	if err != nil {
		return nil, err
	}
	finished := filepath.Join(work, "finished")
	if err := create(finished, wasm); err != nil {
		return nil, err
	}
	return wasm, os.Rename(finished, filepath.Join(dir, Module))
}

// glob leaves out hidden files, such as an editor's locks.
func (b *builder) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(b.dir), pattern)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") })
}

func (b *builder) has(pattern string) bool { return len(b.glob(pattern)) > 0 }

// command prepares a program, or returns an error that ends with how to install it.
func (b *builder) command(program, install string, args ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("%s %w or not on PATH; %s", filepath.Base(program), ErrToolchain, install)
	}
	cmd := exec.CommandContext(b.ctx, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, b.messages, b.messages
	return cmd, nil
}

// ask returns what a program prints.
func (b *builder) ask(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = b.dir
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

func (b *builder) compile(cmd *exec.Cmd) error {
	cmd.Args = append(cmd.Args, b.flags...)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", filepath.Base(cmd.Path), err)
	}
	return nil
}
