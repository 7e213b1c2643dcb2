package testenv

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// ExtismRustPlugin builds host/extism/testdata/rust, which blocks the word in its config, or else "moon".
func ExtismRustPlugin(t testing.TB) []byte {
	t.Helper()
	const target = "wasm32-unknown-unknown"
	libraries, err := exec.Command(Need(t, "rustc"), "--print", "target-libdir", "--target", target).Output()
	if found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(libraries)), "libstd*")); err != nil || found == nil {
		Missing(t, "Rust's "+target+" target")
	}
	dir := filepath.Join(cmp.Or(CacheDir(), t.TempDir()), "cargo")
	cmd := exec.Command(Need(t, "cargo"), "build", "--quiet", "--release", "--target", target, "--target-dir", dir)
	cmd.Dir = filepath.Join(Root(t), "host", "extism", "testdata", "rust")
	return Built(t, cmd, filepath.Join(dir, target, "release", "plugin.wasm"))
}
