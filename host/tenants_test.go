package host_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/javascript"
	_ "github.com/guardrail/guardrail/host/starlark"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// A tenancy is a host whose policy and tenants are files on disk.
type tenancy struct {
	*host.Host
	t   *testing.T
	dir string
}

func newTenancy(t *testing.T, baseline string, files map[string]string) tenancy {
	t.Helper()
	c := tenancy{t: t, dir: t.TempDir()}
	c.write("../guardrail.toml", "tenants = 'tenants'\n"+baseline)
	c.write("notes.txt", "shared")
	for name, text := range files {
		c.write(name, text)
	}
	var err error
	c.Host, err = host.Load(t.Context(), c.path("../guardrail.toml"), host.WithCacheDir(testenv.CacheDir()), host.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (c tenancy) path(name string) string { return filepath.Join(c.dir, "tenants", name) }

func (c tenancy) write(name, text string) {
	c.t.Helper()
	_ = os.MkdirAll(filepath.Dir(c.path(name)), 0o700)
	if err := os.WriteFile(c.path(name), []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

func (c tenancy) link(name, target string) {
	c.t.Helper()
	if err := os.Symlink(target, c.path(name)); err != nil {
		c.t.Skip("no symbolic links:", err)
	}
}

func (c tenancy) say(tenant, text string) host.Decision {
	req := hosttest.Input(text)
	req.Context.Tenant = tenant
	return c.Check(c.t.Context(), req)
}

func (c tenancy) want(tenant, text string, verdict host.Verdict, parts ...string) host.Decision {
	c.t.Helper()
	d := c.say(tenant, text)
	if d.Verdict != verdict {
		c.t.Errorf("%s says %.40q: got %s (%v), want %s", tenant, text, d.Verdict, d.Err(), verdict)
	}
	for _, part := range parts {
		if said := fmt.Sprintf("%v %s", d.Err(), d.Messages); !strings.Contains(said, part) {
			c.t.Errorf("%s: %s lacks %q", tenant, said, part)
		}
	}
	return d
}

func (c tenancy) soon(tenant, text string, verdict host.Verdict) {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); c.say(tenant, text).Verdict != verdict; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("%s says %q: never got %s", tenant, text, verdict)
		}
	}
}

func banning(word string, more ...string) string {
	return fmt.Sprintf("[[input]]\nguard = 'keywords'\nconfig.words = [%q]\n%s\n", word, strings.Join(more, "\n"))
}

func TestATenantFollowsItsFileAndKeepsItsLastGoodVersion(t *testing.T) {
	c := newTenancy(t, banning("moon"), map[string]string{"globex.toml": banning("elm")})
	c.want("acme", "oak", host.Pass)
	c.write("acme.toml", "[[input")
	c.want("acme", "hello", host.Error, "acme.toml")
	c.write("acme/words.txt", "oak")
	c.write("acme.toml", "[[input]]\nguard = 'keywords'\nconfig.words = 'acme/words.txt'")
	c.soon("acme", "oak", host.Block)
	c.write("acme/words.txt", "birch")
	c.soon("acme", "birch", host.Block)

	c.write("acme.toml", "[[input]]\nguard = 'nonesuch'")
	if err := c.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.want("acme", "birch", host.Block)
	c.want("acme", "oak elm", host.Pass)
	c.want("globex", "elm", host.Block)

	_ = os.Remove(c.path("acme.toml"))
	c.soon("acme", "birch", host.Pass)
	c.want("acme", "moon", host.Block)
	_ = os.RemoveAll(c.path("."))
	c.want("initech", "hello", host.Error, "folder")
}

func TestAnExchangeKeepsItsTenantsGuardsThroughAnEdit(t *testing.T) {
	c := newTenancy(t, "", map[string]string{"acme.toml": banning("oak")})
	x, err := c.Begin(host.RunContext{Tenant: "acme"})
	if err != nil {
		t.Fatal(err)
	}
	defer x.End(false)
	c.write("acme.toml", banning("birch"))
	c.soon("acme", "birch", host.Block)
	if d := x.Check(t.Context(), hosttest.Input("oak")); d.Verdict != host.Block {
		t.Errorf("got %s (%v)", d.Verdict, d.Err())
	}
}

func TestAnUnloadedTenantStartsAgain(t *testing.T) {
	files := map[string]string{"acme.toml": banning("oak")}
	for n := range 300 {
		files[fmt.Sprint(n, ".toml")] = "broken"
	}
	c := newTenancy(t, "", files)
	c.want("acme", "oak", host.Block)
	for n := range 300 {
		c.want(fmt.Sprint(n), "hello", host.Error)
	}
	c.want("acme", "oak", host.Block)
	// Only a tenant that was unloaded has no last good version to fall back on.
	for n := range 300 {
		c.say(fmt.Sprint(n), "hello")
	}
	c.write("acme.toml", "broken")
	c.want("acme", "hello", host.Error)
}

func TestTenantsShareInstancesButNoState(t *testing.T) {
	const limited = "[[input]]\nguard = 'rate_limit'\nconfig = { limit = 2, window = '1h', per = [] }\n[[input]]\nguard = './mark.js'\n"
	c := newTenancy(t, "", map[string]string{
		"acme.toml": banning("oak") + limited, "globex.toml": banning("elm") + limited,
		"mark.js": "export function check() { if (globalThis.ranBefore) throw new Error('marked'); globalThis.ranBefore = 1 }",
	})
	for _, verdict := range []host.Verdict{host.Pass, host.Pass, host.Block} {
		c.want("acme", "elm", verdict)
		c.want("globex", "oak", verdict)
	}
}

func TestATenantsGuardsApplyToAPolicyInAnFS(t *testing.T) {
	h := hosttest.Load(t, "tenants = 't'", hosttest.Files{"t/acme.toml": []byte(banning("oak"))})
	c := tenancy{Host: h, t: t}
	c.want("acme", "oak", host.Block)
	c.want("globex", "oak", host.Pass)
}

func TestAPolicyRefusesATenantsFolderThatIsMissingOrHoldsIt(t *testing.T) {
	for folder, want := range map[string]string{"nowhere": "not a folder", ".": "this policy included"} {
		if _, err := hosttest.TryLoad(t, "tenants = '"+folder+"'", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", folder, err)
		}
	}
}
