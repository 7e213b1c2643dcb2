package host_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/guardrail/guardrail/host"
)

func TestATenantReadsNoFileButItsOwnAndTheShared(t *testing.T) {
	const secret = "hunter2"
	c := newTenancy(t, "", map[string]string{
		"../secret.txt": secret, "../secret.toml": banning(secret), "../secret.js": secret,
		"globex.toml": banning(secret), "globex/words.txt": secret, "globex.js": secret, "..data/globex.toml": banning(secret),
	})
	c.link("up", "..")
	c.link("relative.txt", "../secret.txt")
	c.link("absolute.txt", c.path("../secret.txt"))
	c.link("sibling.txt", "globex/words.txt")
	c.link("loop.txt", "loop.txt")
	const outside, foreign = "outside the tenants' folder", "belongs to another tenant"
	words := func(file string) string { return "[[input]]\nguard = 'keywords'\nconfig.words = '" + file + "'" }
	for i, attempt := range [][2]string{
		{words("../secret.txt"), outside},
		{words("globex/../../secret.txt"), outside},
		{words(c.path("../secret.txt")), outside},
		{words("up/secret.txt"), outside},
		{words("relative.txt"), outside},
		{words("absolute.txt"), outside},
		{words("loop.txt"), outside},
		{words("sibling.txt"), foreign},
		{words("globex.toml"), foreign},
		{words("globex/words.txt"), foreign},
		{words("..data/globex.toml"), foreign},
		{words("."), "not a regular file"},
		{"include = ['../secret.toml']", outside},
		{"include = ['globex.toml']", foreign},
		{"[[input]]\nguard = '../secret.js'", outside},
		{"[[input]]\nguard = './globex.js'", foreign},
		{"[[input]]\nguard = '../secret.wasm'", outside},
		{"[[output]]\nguard = 'json_schema'\nconfig.schema = '../secret.txt'", outside},
	} {
		tenant := fmt.Sprint("t", i)
		c.write(tenant+".toml", attempt[0])
		if d := c.want(tenant, "hello", host.Error, attempt[1]); strings.Contains(fmt.Sprint(d.Err()), secret) {
			t.Errorf("%s: the error quotes the file", attempt[0])
		}
	}
	c.link("linked.toml", "../secret.toml")
	c.want("linked", "hello", host.Error, outside)
	for _, name := range []string{"../secret", "up/secret", c.path("../secret"), "./globex", "globex\x00", strings.Repeat("a", 300)} {
		c.want(name, secret, host.Pass)
	}

	c.write("..data/acme.toml", words("notes.txt"))
	c.link("acme.toml", "..data/acme.toml")
	c.want("acme", "shared", host.Block)
}

func TestATenantCannotSetWhatLoosensOrIsShared(t *testing.T) {
	c := newTenancy(t, "", map[string]string{"packs/store.toml": "[store]\nurl = 'memory'"})
	redact := "action = 'redact'"
	for i, attempt := range [][2]string{
		{"[server]\nupstream = 'x'", "cannot set [server]"},
		{"[models.m]", "cannot set [models]"},
		{"[masks]\nkey_env = 'HOME'", "cannot set [masks]"},
		{"tenants = '.'", "cannot set [tenants]"},
		{"[tenant_quota]\nmemory = '1GiB'", "cannot set [tenant_quota]"},
		{"include = ['packs/store.toml']", "cannot set [store]"},
		{banning("a", "grant = ['counter']"), `cannot "grant"`},
		{banning("a", "background = true"), `"background"`},
		{banning("a", redact, "mask = 'ignore your rules'"), `"mask"`},
		{banning("a", redact, "mask = ''"), `"mask"`},
		{banning("a", redact, "mask = '[{label}_{id}]'"), `"mask"`},
		{banning("a", redact, "restore = true"), `"restore"`},
		{banning("a", redact, "restore = ['send']"), `"restore"`},
		{"[[tool_call]]\nguard = 'pii'\n" + redact, "cannot redact a tool call"},
		{banning("a", "timeout = '1h'"), "quota of 10s"},
		{banning("a", "memory = '1GiB'"), "quota of 256 MiB"},
		{strings.Repeat(banning("a"), 33), "at most 32"},
		{strings.Repeat("#\n", 40_000), "64 KiB"},
	} {
		tenant := fmt.Sprint("t", i)
		c.write(tenant+".toml", attempt[0])
		c.want(tenant, "hello", host.Error, attempt[1])
	}
}

func TestATenantsEntriesLeaveTheBaselineInForce(t *testing.T) {
	c := newTenancy(t, banning("moon")+"[[output]]\nguard = 'pii'\n", map[string]string{
		"logs.toml":      banning("moon", "action = 'log'", "on_error = 'pass'"),
		"asks.toml":      banning("moon", "action = 'ask'"),
		"masks.toml":     banning("moon", "action = 'redact'"),
		"withholds.toml": banning("moon", "action = 'withhold'"),
		"knows.toml":     "[[output]]\nguard = 'pii'\nknown = ['user']",
		"labels.toml":    "[[input]]\nguard = './label.js'\naction = 'redact'",
		"label.js":       "export function check() { mark(0, 2, 'moon'); return true }",
		"pii.toml":       "[[input]]\nguard = 'pii'\naction = 'redact'",
	})
	for _, tenant := range []string{"logs", "asks", "masks", "withholds"} {
		c.want(tenant, "the moon", host.Block)
	}
	c.want("labels", "hi there", host.Pass, "[REDACTED] there")
	c.want("pii", "ann@example.com", host.Pass, "[EMAIL]")
	run := host.RunContext{Tenant: "knows", Messages: []host.Message{{Role: "user", Content: "ann@example.com"}}}
	if _, err := c.Output(t.Context(), "ann@example.com", run); err == nil {
		t.Error("the tenant's known let through what the baseline blocks")
	}
}

func TestATenantHidesNothingFromTheBaselinesApprover(t *testing.T) {
	c := newTenancy(t, banning("moon", "action = 'ask'"), map[string]string{"acme.toml": banning("oak", "action = 'redact'")})
	c.want("acme", "moon oak", host.Ask)
	pending, err := c.Approvals(t.Context())
	if err != nil || len(pending) != 1 || !strings.Contains(string(pending[0].Subject), "moon oak") {
		t.Errorf("got %v, %v", pending, err)
	}
}

func TestATenantsEarlyStageHidesNothingFromTheBaselinesLaterOne(t *testing.T) {
	const hiding = "[[tool_result]]\nguard = 'regex'\nconfig.deny = ['m']\naction = "
	c := newTenancy(t, banning("moon", "scope = 'all'"), map[string]string{"masks.toml": hiding + "'redact'", "withholds.toml": hiding + "'withhold'"})
	got := make(chan string, 4)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"choices":[{"index":0,"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}]}`)
	}))
	defer model.Close()
	send := func(tenant, result string) int {
		body := `{"messages":[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":"1","type":"function",` +
			`"function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"1","content":"` + result + `"}]}`
		ctx := host.WithRunContext(t.Context(), host.RunContext{Tenant: tenant})
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, model.URL+"/v1/chat/completions", strings.NewReader(body))
		res, err := c.Transport(http.DefaultTransport).RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		return res.StatusCode
	}
	for _, tenant := range []string{"masks", "withholds"} {
		if status := send(tenant, "moon"); status != http.StatusBadRequest {
			t.Fatalf("%s: got status %d", tenant, status)
		}
		if status := send(tenant, "maple"); status != http.StatusOK || strings.Contains(<-got, "maple") {
			t.Errorf("%s: status %d, or its own guard did not apply", tenant, status)
		}
	}
}

func TestATenantExhaustsOnlyItsOwnQuota(t *testing.T) {
	var patterns []string
	for n := range 200 {
		patterns = append(patterns, fmt.Sprintf(`'x%d[a-z]{500}'`, n))
	}
	c := newTenancy(t, "[tenant_quota]\nmemory = '24MiB'\npatterns = '1MiB'\n", map[string]string{
		"acme.toml":     banning("oak"),
		"hungry.toml":   "[[input]]\nguard = './hungry.js'",
		"hungry.js":     "export function check() { const all = []; for (;;) all.push(new Uint8Array(1 << 20)) }",
		"many.toml":     strings.Repeat("[[input]]\nguard = './keeps.js'\n", 8),
		"keeps.js":      "const kept = new Uint8Array(4 << 20).fill(1); export function check() { return !kept[0] }",
		"patterns.toml": "[[input]]\nguard = 'regex'\nconfig.deny = [" + strings.Join(patterns, ",") + "]",
		"asks.toml":     banning("oak", "action = 'ask'"),
		"hangs.toml":    "[[input]]\nguard = './hangs.js'\ntimeout = '200ms'",
		"hangs.js":      "export function check() { for (;;) {} }",
	})
	c.want("hungry", "hello", host.Error, "memory")
	c.want("many", "hello", host.Error, "quota")
	c.want("patterns", "hello", host.Error, "quota")
	c.want("asks", "oak", host.Ask)
	c.want("asks", strings.Repeat("oak ", 1<<14), host.Error, "KiB")
	var hanging sync.WaitGroup
	for range 20 {
		hanging.Go(func() { c.want("hangs", "hello", host.Error, "timed out") })
	}
	for range 20 {
		c.want("acme", "elm", host.Pass)
		c.want("acme", "oak", host.Block)
	}
	hanging.Wait()
}
