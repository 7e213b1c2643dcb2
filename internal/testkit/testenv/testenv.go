// Package testenv gives tests the tools and builds that they share.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips the test for want of something, or fails it in CI, where everything is installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("needs %s", what)
}

// Need returns the path of a program, or calls Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// CacheDir returns a compile cache that all tests share, or "" if the user has no cache folder.
// Without it each package would compile the same Go modules again, ten times slower under the race detector.
func CacheDir() string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "guardrail-test")
}

// Wat assembles a module with wabt.
func Wat(t testing.TB, source string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "guard.wasm")
	cmd := exec.Command(Need(t, "wat2wasm"), "-", "-o", out)
	cmd.Stdin = strings.NewReader(source)
	return Built(t, cmd, out)
}

// GoGuard builds the guard in a package, named as for go build.
func GoGuard(t testing.TB, pkg string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "guard.wasm")
	cmd := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", out, pkg)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return Built(t, cmd, out)
}

// Built runs a compiler and returns the file out.
func Built(t testing.TB, cmd *exec.Cmd, out string) []byte {
	t.Helper()
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, said)
	}
	wasm, err := os.ReadFile(out)
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}
