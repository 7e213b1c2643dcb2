package examples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/javascript"
	_ "github.com/guardrail/guardrail/host/starlark"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestGoGuardsInTheSandbox(t *testing.T) {
	files := hosttest.Files{}
	for _, name := range []string{"no-email", "tenant-budget", "max-length", "must-cite"} {
		files[name+"/"+name+".wasm"] = testenv.GoGuard(t, "./"+name)
	}
	h := hosttest.Load(t, read(t, "guardrail.toml"), files)

	spent := func(tenant string) host.Request {
		req := hosttest.Input("hi")
		req.Context = host.RunContext{Tenant: tenant, Usage: host.Usage{InputTokens: 9000, OutputTokens: 1001}}
		return req
	}
	expectTheThreeGuards(t, h, example{spent("acme"), ""}, example{spent("other"), "the tenant's tokens are used up"})
}

func TestScriptsAnswerAsTheGoGuardsDo(t *testing.T) {
	const policy = "input = [{guard = 'no_emailEXT'}]\noutput = [{guard = 'max_lengthEXT'}, {guard = 'must_citeEXT'}]"
	for _, extension := range []string{".star", ".js"} {
		files := hosttest.Files{}
		for _, name := range []string{"no-email", "max-length", "must-cite"} {
			file := strings.ReplaceAll(name, "-", "_") + extension
			files[file] = []byte(read(t, name+"/"+file))
		}
		expectTheThreeGuards(t, hosttest.Load(t, strings.ReplaceAll(policy, "EXT", extension), files))
	}
}

type example struct {
	request host.Request
	reason  string
}

func expectTheThreeGuards(t *testing.T, h *host.Host, more ...example) {
	t.Helper()
	answer := func(text string) host.Request { return host.Request{Stage: host.StageOutput, Output: text} }
	for i, tc := range append([]example{
		{hosttest.Input("hello"), ""},
		{hosttest.Input("mail kim@example.org"), "email address in message 1"},
		{answer("Source: " + strings.Repeat("字", 1992)), ""},
		{answer("Source: " + strings.Repeat("字", 1993)), "longer than 2,000 characters"},
		{answer("42"), "missing source citation"},
	}, more...) {
		if d := h.Check(t.Context(), tc.request); d.Reason != tc.reason || (d.Verdict == host.Pass) != (tc.reason == "") {
			t.Errorf("case %d: %s %q, want %q", i+1, d.Verdict, d.Reason, tc.reason)
		}
	}
}

func TestWatGuard(t *testing.T) {
	h := hosttest.Load(t, "[[output]]\nguard = 'g.wasm'", hosttest.Files{"g.wasm": testenv.Wat(t, read(t, "wat/signed-in.wat"))})
	if _, err := h.Output(t.Context(), "x", host.RunContext{}); err == nil || err.Error() != "output guardrail: no tenant" {
		t.Errorf("without a tenant: %v", err)
	}
	if _, err := h.Output(t.Context(), "x", host.RunContext{Tenant: "acme"}); err != nil {
		t.Errorf("with one: %v", err)
	}
}

// maxProgramBytes is for a plain go build of a program that imports only package host.
// Each new type that slices.SortFunc is used on adds about 25 kB, so the engine has sort.Slice off its hot paths.
const maxProgramBytes = 25_000_000

func TestEmbeddingProgramRunsAndStaysSmall(t *testing.T) {
	program := filepath.Join(t.TempDir(), "embed.exe")
	binary := testenv.Built(t, exec.Command("go", "build", "-o", program, "./embed"), program)
	run := func(dir string) string {
		cmd := exec.Command(program)
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	if out := run(".."); !strings.HasPrefix(out, "refused: input guardrail: ") {
		t.Error(out)
	}
	if bytes.Contains(binary, guards.Starlark) || bytes.Contains(binary, guards.JavaScript) {
		t.Error("it carries an interpreter that it did not import")
	}
	if len(binary) > maxProgramBytes {
		t.Errorf("it has %d bytes, and may have %d; see what grew with go tool nm -size", len(binary), maxProgramBytes)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "guardrail.toml"), []byte("[[input]]\nguard = 'rule'\nconfig.ask = 'True'"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out := run(dir); !strings.Contains(out, `import _ "github.com/guardrail/guardrail/host/starlark"`) {
		t.Error(out)
	}
}
