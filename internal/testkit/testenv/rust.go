package testenv

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const rustTarget = "wasm32-unknown-unknown"

// NeedRust calls Missing unless Rust can build for WebAssembly.
func NeedRust(t testing.TB) {
	t.Helper()
	libraries, err := exec.Command(Need(t, "rustc"), "--print", "target-libdir", "--target", rustTarget).Output()
	if found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(libraries)), "libstd*")); err != nil || found == nil {
		Missing(t, "Rust's "+rustTarget+" target")
	}
}

// ExtismRustPlugin builds host/extism/testdata/rust, which blocks the word in its config, or else "moon".
func ExtismRustPlugin(t testing.TB) []byte {
	t.Helper()
	NeedRust(t)
	dir := filepath.Join(cmp.Or(CacheDir(), t.TempDir()), "cargo")
	cmd := exec.Command(Need(t, "cargo"), "build", "--quiet", "--release", "--target", rustTarget, "--target-dir", dir)
	cmd.Dir = filepath.Join(Root(t), "host", "extism", "testdata", "rust")
	return Built(t, cmd, filepath.Join(dir, rustTarget, "release", "plugin.wasm"))
}
