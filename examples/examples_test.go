package examples_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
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
	answer := func(text string) host.Request { return host.Request{Stage: host.StageOutput, Output: text} }
	for i, tc := range []struct {
		request host.Request
		reason  string
	}{
		{hosttest.Input("hello"), ""},
		{hosttest.Input("mail kim@example.org"), "email address in message 1"},
		{spent("acme"), ""},
		{spent("other"), "the tenant's tokens are used up"},
		{answer("Source: " + strings.Repeat("字", 1992)), ""},
		{answer("Source: " + strings.Repeat("字", 1993)), "longer than 2,000 characters"},
		{answer("42"), "missing source citation"},
	} {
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
