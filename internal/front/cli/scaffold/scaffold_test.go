package scaffold_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/javascript"
	_ "github.com/guardrail/guardrail/host/starlark"
	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// written returns a new guard's folder, whose name is as awkward as a user's may be.
func written(t testing.TB, language string) string {
	t.Helper()
	l, err := scaffold.Find(language)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "my [守卫]")
	must(t, l.New(dir))
	return dir
}

func built(t testing.TB, dir string) []byte {
	t.Helper()
	var messages bytes.Buffer
	wasm, err := scaffold.Build(t.Context(), dir, nil, &messages)
	if errors.Is(err, scaffold.ErrToolchain) {
		testenv.Missing(t, "a toolchain: "+err.Error())
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, &messages)
	}
	return wasm
}

// firstGuard returns a policy that runs a new guard, and its file.
func firstGuard(t testing.TB, language string) (string, hosttest.Files) {
	if language == "assemblyscript" {
		// Without this the build would download it.
		testenv.Need(t, "asc")
	}
	l, err := scaffold.Find(language)
	must(t, err)
	return "[[input]]\nguard = '" + l.File() + "'\n", hosttest.Files{l.File(): built(t, written(t, language))}
}

func TestAFirstGuardNeedsNoGrantAndReadsToTheEndOf10MiB(t *testing.T) {
	padding := strings.Repeat("some 文字 ", 10<<20/12+1)
	for _, language := range scaffold.Names() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			policy, files := firstGuard(t, language)
			h := hosttest.Load(t, policy, files)
			for end, want := range map[string]host.Verdict{"CONFIDENTIAL": host.Block, "CONFIDENTIA": host.Pass} {
				if d := h.Check(t.Context(), hosttest.Input(padding+end)); d.Verdict != want {
					t.Errorf("a text that ends in %s gave %s %s", end, d.Verdict, d.Reason)
				}
			}
		})
	}
}

func TestAGoGuardBuildsWithNoDownload(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	dir := written(t, "go")
	must(t, os.WriteFile(filepath.Join(dir, "..", "go.work"), []byte("go 1.26.0\n"), 0o600))
	built(t, dir)
}

func TestAGoGuardCarriesNothingOfTheHost(t *testing.T) {
	dir := written(t, "go")
	must(t, fs.WalkDir(os.DirFS(dir), "sdk", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasPrefix(name, "sdk/internal") {
			t.Errorf("it has %s", name)
		}
		return err
	}))
	cmd := exec.Command("go", "vet", ".")
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
}

// onlyOnPath leaves the named programs on PATH, and shell scripts that stand in for others.
func onlyOnPath(t *testing.T, scripts map[string]string, programs ...string) {
	bin, shell := t.TempDir(), testenv.Need(t, "sh")
	for _, program := range programs {
		must(t, os.Symlink(testenv.Need(t, program), filepath.Join(bin, program)))
	}
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!"+shell+"\n"+script+"\n"), 0o700))
	}
	t.Setenv("PATH", bin)
}

func TestAMissingToolchainSaysWhatToInstall(t *testing.T) {
	for _, tc := range []struct {
		language string
		present  map[string]string
		want     string
	}{
		{"go", nil, "install Go"},
		{"rust", nil, "rustup.rs"},
		{"rust", map[string]string{"cargo": "", "rustc": "echo /no/such/folder"}, "run: rustup target add wasm32-unknown-unknown"},
		{"assemblyscript", nil, "node is not installed"},
		{"assemblyscript", map[string]string{"node": ""}, "npm is not installed"},
		{"zig", nil, "install Zig"},
		{"c", nil, "install LLVM's clang and lld"},
		{"c", map[string]string{"clang": "echo x86-64"}, "the WebAssembly target of"},
		{"c", map[string]string{"clang": `[ "$1" = -print-targets ] && echo wasm32 || echo wasm-ld`}, "wasm-ld is not installed"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			onlyOnPath(t, tc.present)
			_, err := scaffold.Build(t.Context(), written(t, tc.language), nil, io.Discard)
			if !errors.Is(err, scaffold.ErrToolchain) || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAssemblyScriptsCompilerIsFetchedIntoTheGuardsFolder(t *testing.T) {
	// Where asc was installed, npm can reach its package.
	testenv.Need(t, "asc")
	onlyOnPath(t, nil, "node", "npm")
	dir := written(t, "assemblyscript")
	built(t, dir)
	_, err := os.Stat(filepath.Join(dir, "node_modules", "assemblyscript"))
	must(t, err)
}

func TestAFailedBuildShowsTheCompilersMessageAndChangesNothing(t *testing.T) {
	t.Parallel()
	dir := written(t, "go")
	module := filepath.Join(dir, scaffold.Module)
	must(t, os.WriteFile(module, []byte("earlier"), 0o600), os.WriteFile(filepath.Join(dir, "typo.go"), []byte("package main\nvar _ = nothing\n"), 0o600))
	before, _ := os.ReadDir(dir)
	var messages strings.Builder
	if _, err := scaffold.Build(t.Context(), dir, nil, &messages); err == nil || !strings.Contains(messages.String(), "typo.go:2") {
		t.Errorf("got %v and %q", err, &messages)
	}
	after, _ := os.ReadDir(dir)
	if kept, _ := os.ReadFile(module); string(kept) != "earlier" || len(after) != len(before) {
		t.Errorf("the module is %.20q, and the folder went from %v to %v", kept, before, after)
	}
}

func TestEverySourceFileOfAnSDKIsCarried(t *testing.T) {
	for _, language := range scaffold.Names() {
		must(t, fs.WalkDir(os.DirFS("../../../.."), "sdk/"+language, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "guardtest" || entry.Name() == "target" || entry.Name() == "node_modules" || entry.Name() == ".zig-cache":
				return fs.SkipDir
			case entry.IsDir() || entry.Name()[0] == '.' || entry.Name() == "Cargo.lock" || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			_, err = fs.Stat(guardrail.SDKs, name)
			return err
		}))
	}
}
