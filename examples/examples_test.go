package examples_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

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

func TestEmbeddingProgram(t *testing.T) {
	cmd := exec.Command("go", "run", "./examples/embed")
	cmd.Dir = ".."
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "refused: input guardrail: ") {
		t.Errorf("%s, %v", out, err)
	}
}
