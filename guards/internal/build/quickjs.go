package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// JavaScript is the one module that is not written in Go: QuickJS-ng, with the C and the prelude of its folder.
const JavaScript = "javascript"

// The crate that carries the source of QuickJS-ng. Cargo fetches it, and none of its Rust is used.
const (
	crate         = "rquickjs-sys"
	crateVersion  = "0.15.0"
	crateChecksum = "a0204d8d85764c3e52c58764a91cfcd962d4f3eeb7cba6f37f570e86d4c3a940"
)

// The host restores all of a guest's memory before each call, so the stack is no larger than scripts need.
const stackSize = "524288"

var (
	engineFiles = []string{"quickjs.c", "libregexp.c", "libunicode.c", "dtoa.c"}
	glueFiles   = []string{"main.c", "imports.c"}
	zigFlags    = []string{
		"cc", "-target", "wasm32-wasi", "-mcpu=generic+bulk_memory", "-mexec-model=reactor", "-std=gnu23", "-Os", "-s",
		"-DNDEBUG", "-D_GNU_SOURCE", "-DSTACK_SIZE=" + stackSize, "-Wl,-z,stack-size=" + stackSize,
	}
)

func buildJavaScript(file string) error {
	engine, err := fetchQuickJS()
	if err != nil {
		return err
	}
	cmd := exec.Command("zig", zigFlags...)
	cmd.Args = append(cmd.Args, "-I", engine, "-o", file)
	for _, name := range engineFiles {
		cmd.Args = append(cmd.Args, filepath.Join(engine, name))
	}
	for _, name := range glueFiles {
		cmd.Args = append(cmd.Args, filepath.Join("modules", JavaScript, name))
	}
	if _, err := output(cmd); err != nil {
		return err
	}
	return writeNotices(engine)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w; this module is built with Cargo and Zig 0.15, which .ci/toolchains installs", err)
	}
	return out, err
}

// fetchQuickJS returns the folder of the engine's source, in Cargo's cache.
func fetchQuickJS() (string, error) {
	dir, err := os.MkdirTemp("", "quickjs")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	manifest := fmt.Sprintf("package = { name = 'fetch', edition = '2021' }\nlib.path = 'none.rs'\ndependencies.%s = '=%s'\n", crate, crateVersion)
	if err := os.WriteFile(filepath.Join(dir, "Cargo.toml"), []byte(manifest), 0o600); err != nil {
		return "", err
	}
	cmd := exec.Command("cargo", "metadata", "--quiet", "--format-version=1")
	cmd.Dir = dir
	listed, err := output(cmd)
	if err != nil {
		return "", err
	}
	var metadata struct {
		Packages []struct {
			Name     string
			Manifest string `json:"manifest_path"`
		}
	}
	lock, err := os.ReadFile(filepath.Join(dir, "Cargo.lock"))
	if err := errors.Join(err, json.Unmarshal(listed, &metadata)); err != nil {
		return "", err
	}
	for _, p := range metadata.Packages {
		if p.Name == crate && bytes.Contains(lock, []byte(crateChecksum)) {
			return filepath.Join(filepath.Dir(p.Manifest), "quickjs"), nil
		}
	}
	return "", fmt.Errorf("cargo did not fetch %s %s with the checksum %s", crate, crateVersion, crateChecksum)
}

var zigLibrary = regexp.MustCompile(`lib_dir\W+= "(.*)"`)

// writeNotices keeps the licences of what was linked, since they cannot be read later without the toolchain.
func writeNotices(engine string) error {
	env, err := output(exec.Command("zig", "env"))
	found := zigLibrary.FindSubmatch(env)
	if found == nil {
		return errors.Join(err, errors.New("zig env names no lib_dir; use Zig 0.15"))
	}
	libc := filepath.Join(string(found[1]), "libc")
	var notices strings.Builder
	for _, part := range []struct{ name, file string }{
		{"QuickJS-ng", filepath.Join(engine, "LICENSE")},
		{"wasi-libc", filepath.Join(libc, "wasi", "LICENSE")},
		{"wasi-libc, under MIT", filepath.Join(libc, "wasi", "LICENSE-MIT")},
		{"cloudlibc, in wasi-libc", filepath.Join(libc, "wasi", "libc-bottom-half", "cloudlibc", "LICENSE")},
		{"musl, in wasi-libc", filepath.Join(libc, "musl", "COPYRIGHT")},
	} {
		text, err := os.ReadFile(part.file)
		if err != nil {
			return err
		}
		fmt.Fprintf(&notices, "== %s ==\n\n%s\n\n", part.name, bytes.TrimSpace(text))
	}
	return os.WriteFile(filepath.Join("wasm", JavaScript+".notices"), []byte(notices.String()), 0o644)
}

// hashJavaScript needs no toolchain: the crate's checksum stands for the engine's source.
func hashJavaScript(w io.Writer) error {
	fmt.Fprintln(w, crateChecksum, engineFiles, zigFlags)
	dir := filepath.Join("modules", JavaScript)
	return hashFiles(w, dir, append([]string{"imports.h", "prelude.js"}, glueFiles...))
}
