package host_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestGuardsRefuseTheirConfigAtLoad(t *testing.T) {
	for policy, want := range map[string]string{
		chain(host.StageInput, "pass", "regex;config={deny=['(abc']}"):             "input[2] (regex): ",
		chain(host.StageInput, "regex;config={require=['(abc']}"):                  "(abc",
		chain(host.StageInput, "regex"):                                            `needs "deny" or "require"`,
		chain(host.StageInput, "keywords;config={words=['a',' ']}"):                "word 2",
		chain(host.StageInput, "length;memory='64KiB';config={max_chars=1}"):       "memory to start",
		chain(host.StageInput, "p.wasm;engine='extism'"):                           `import _ "github.com/guardrail/guardrail/host/extism"`,
		"models.m={kind='embedding',hub='b'}\n" + chain(host.StageInput, "pass"):   `import _ "github.com/guardrail/guardrail/host/models"`,
		"[store]\nurl = 'redis://localhost'\n" + chain(host.StageInput, "pass"):    `import _ "github.com/guardrail/guardrail/host/redis"`,
		"[store]\nurl = 'postgres://localhost'\n" + chain(host.StageInput, "pass"): `must be "memory", or begin with sqlite:, redis://`,
		"[store]\nurl = 'sqlite:state.db'\n" + chain(host.StageInput, "pass"):      `import _ "github.com/guardrail/guardrail/host/sqlite"`,
	} {
		if _, err := hosttest.TryLoad(t, policy, hosttest.Files{"p.wasm": nil}, stock...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", policy, err, want)
		}
	}
}

func TestReloadIsAtomicAndKeepsCounters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "guardrail.toml")
	write := func(policy string) {
		if err := os.WriteFile(path, []byte(policy), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	blocking := func(word string) string {
		return chain(host.StageInput, "keywords;config={words=['both','"+word+"']}") + chain(host.StageToolCall, oneAnHour)
	}
	write(blocking("old"))
	h, err := host.Load(t.Context(), path, host.WithCacheDir(testenv.CacheDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	want(t, "the first call", refund(t, h, "a", "", "{}"), host.Pass)
	digest := h.Policy().Digest

	write("[[input]]\nguard = 'nothing'")
	if err := h.Reload(t.Context()); err == nil || h.Policy().Digest != digest {
		t.Fatalf("a broken edit: %v", err)
	}
	want(t, "the old policy serves on", h.Check(t.Context(), hosttest.Input("old")), host.Block)

	write(chain(host.StageToolCall, "length;config={max_chars=99}") + blocking("new"))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if d := h.Check(t.Context(), hosttest.Input("both")); d.Verdict != host.Block {
					t.Errorf("during a reload: %+v", d)
				}
			}
		})
	}
	for range 3 {
		if err := h.Reload(t.Context()); err != nil {
			t.Error(err)
		}
	}
	wg.Wait()
	want(t, "the new policy", h.Check(t.Context(), hosttest.Input("new")), host.Block)
	want(t, "the counter", refund(t, h, "a", "", "{}"), host.Block)
}

func TestLightPackagesStayLight(t *testing.T) {
	const module = "github.com/guardrail/guardrail"
	outside := func(pkg string) []string {
		out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", module+pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(string(out))
	}
	for _, dep := range outside("/host") {
		for _, heavy := range []string{"extism", "redis", "sqlite", "modernc", "opentelemetry", "prometheus", "cobra", "/internal/front"} {
			if strings.Contains(dep, heavy) {
				t.Errorf("host links %s", dep)
			}
		}
	}
	for _, dep := range outside("/sdk/go/guard") {
		if dep != module+"/abi" && !strings.HasPrefix(dep, module+"/sdk/go/") {
			t.Errorf("the SDK links %s", dep)
		}
	}
}

func TestOnlyATrialRunLoadsWithoutTheStoresAddress(t *testing.T) {
	policy := "[store]\nurl_env = 'GUARDRAIL_TEST_UNSET'\n" + chain(host.StageInput, "pass")
	if _, err := hosttest.TryLoad(t, policy, nil, stock...); err == nil || !strings.Contains(err.Error(), "GUARDRAIL_TEST_UNSET, which is not set") {
		t.Errorf("got %v", err)
	}
	hosttest.Load(t, policy, nil, append(stock, host.WithMemoryStore())...)
}
