package pack_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestThePacksGuardsRunAfterThePolicysOwn(t *testing.T) {
	h := hosttest.Load(t, `include = ["packs/money/pack.toml"]
		[[output]]
		guard = "length"
		config = { max_chars = 20 }`,
		hosttest.Files{"packs/money/pack.toml": read(t, "pack.toml"), "packs/money/guard.wasm": read(t, "guard.wasm")})
	for output, want := range map[string]string{"a guaranteed return": "no-promised-returns", "a guaranteed return, every year": "length"} {
		if d := h.CheckJSON(t.Context(), []byte(`{"stage": "output", "output": "`+output+`"}`)); d.Guard != want {
			t.Errorf("%q: got %+v, want a block by %s", output, d, want)
		}
	}
}

func TestAChangedModuleOrACycleFailsTheLoadByName(t *testing.T) {
	pack, wasm := read(t, "pack.toml"), read(t, "guard.wasm")
	// An empty custom section leaves the module valid.
	changed := append(bytes.Clone(wasm), 0, 1, 0)
	for want, files := range map[string]hosttest.Files{
		"pack.toml: tool_call[1] (./guard.wasm): guard.wasm has the sha256 digest": {"pack.toml": pack, "guard.wasm": changed},
		"include cycle: guardrail.toml -> pack.toml -> guardrail.toml": {
			"pack.toml": append([]byte("include = [\"guardrail.toml\"]\n"), pack...), "guard.wasm": wasm,
		},
	} {
		if _, err := hosttest.TryLoad(t, `include = ["pack.toml"]`, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheModuleWasBuiltFromTodaysSource(t *testing.T) {
	const version = "0.28.20"
	if said, err := exec.Command(testenv.Need(t, "asc"), "--version").Output(); err != nil || !bytes.Contains(said, []byte(version)) {
		testenv.Missing(t, "asc "+version)
	}
	root := t.TempDir()
	dir := filepath.Join(root, "examples", "pack")
	if err := errors.Join(os.CopyFS(dir, os.DirFS(".")), os.CopyFS(filepath.Join(root, "sdk", "assemblyscript"), os.DirFS("../../sdk/assemblyscript"))); err != nil {
		t.Fatal(err)
	}
	wasm, err := scaffold.Build(t.Context(), dir, nil, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(wasm, read(t, "guard.wasm")) {
		t.Error("guard.wasm is stale; run guardrail build examples/pack, and put the digest that it prints in pack.toml")
	}
}
