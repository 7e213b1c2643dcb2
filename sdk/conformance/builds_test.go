package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// Each probe takes the place of a new guard's source, so it is built just as a user's guard is.
var builds = []struct {
	language, probe, compiler string
	// unoptimised are the flags for a second build, whose code differs widely from the first's.
	unoptimised []string
}{
	{"rust", "probe.rs", "cargo", []string{"--config", "profile.release.opt-level=0", "--config", "profile.release.lto=false"}},
	{"assemblyscript", "probe.ts", "asc", []string{"--optimizeLevel", "0", "--debug"}},
	{"c", "probe.c", "clang", []string{"-O0"}},
	{"zig", "probe.zig", "zig", []string{"-O", "Debug"}},
}

func TestTheGoSDKConforms(t *testing.T) {
	t.Parallel()
	conform(t, testenv.GoGuard(t, "."))
}

func TestTheOtherSDKsConform(t *testing.T) {
	t.Parallel()
	for _, b := range builds {
		t.Run(b.language+" optimised", func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, b.compiler)
			wasm := build(t, b.language, b.probe, nil)
			conform(t, wasm)
			t.Run("the module has SIMD instructions", func(t *testing.T) { demandSIMD(t, wasm) })
		})
		t.Run(b.language+" unoptimised", func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, b.compiler)
			conform(t, build(t, b.language, b.probe, b.unoptimised))
		})
	}
}

func build(t *testing.T, language, probe string, flags []string) []byte {
	dir := t.TempDir()
	l, err := scaffold.Find(language)
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join("testdata", probe))
	if err := errors.Join(err, l.New(dir), os.WriteFile(filepath.Join(dir, l.Source), source, 0o600)); err != nil {
		t.Fatal(err)
	}
	var messages bytes.Buffer
	wasm, err := scaffold.Build(t.Context(), dir, flags, &messages)
	if errors.Is(err, scaffold.ErrToolchain) {
		testenv.Missing(t, "a toolchain: "+err.Error())
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, &messages)
	}
	return wasm
}

func demandSIMD(t *testing.T, wasm []byte) {
	cmd := exec.Command(testenv.Need(t, "wasm2wat"), "-")
	cmd.Stdin = bytes.NewReader(wasm)
	text, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(text, []byte("i8x16.")) {
		t.Error("the module has no SIMD arithmetic on bytes, so it does not test the meter with any")
	}
}
