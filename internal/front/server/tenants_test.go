package server_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestAKeysDepsCannotBeOverriddenOrLeftOut(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn", `when = { "/context/deps/plan" = "free" }`)+
		words("input", "block", "birch", `when = { "/context/deps/own" = 1 }`)+
		words("input", "block", "cedar", `when = { "/context/deps/PLAN" = "paid" }`)+
		"[[server.keys]]\ntenant = 'acme'\nkey = 'acme-key'\ndeps = { plan = 'free' }", servertest.Parrot)
	body := func(text, deps string) string { return `{"context":{"deps":` + deps + `},` + input(text)[1:] }
	for _, deps := range []string{`null`, `"text"`, `{}`, `{"plan":"paid"}`, `{"pl\u0061n":null}`} {
		s.Do(check, body("acorn", deps), acme).Want(t, 200, `"verdict":"block"`)
	}
	s.Do(check, body("birch", `{"own":1}`), acme).Want(t, 200, `"verdict":"block"`)
	s.Do(check, body("cedar", `{"PLAN":"paid"}`), acme).Want(t, 200, `"verdict":"pass"`)
	s.Do(chat, input("acorn"), acme).Want(t, 400)
	s.Do(chat, input("acorn"), acme, `Guardrail-Context: {"deps":{"plan":"paid"}}`).Want(t, 400, "guardrail_blocked")
}

func TestAKeyGetsItsTenantsGuardsAndMetrics(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"acme.toml":   words("output", "redact", "acorn", "name = 'ours'"),
		"globex.toml": words("input", "block", "birch", "name = 'theirs'"),
		"broken.toml": "[[",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := servertest.Start(t, "tenants = "+strconv.Quote(folder)+keys, servertest.Parrot)
	s.Do(chat, `{"stream":true,`+input("an acorn fell")[1:], acme, `Guardrail-Context: {"tenant":"globex"}`).Want(t, 200, "[").Lacks(t, "acorn")
	s.Do(chat, input("birch"), gateway, `Guardrail-Context: {"tenant":"globex"}`).Want(t, 400)
	s.Do(chat, input("hello"), gateway, `Guardrail-Context: {"tenant":"broken"}`).Want(t, 503, "broken.toml").Lacks(t, folder)

	s.Do("GET /metrics", "", acme).Want(t, 200, `guard="ours"`, `status="200"`).Lacks(t, "theirs", `status="400"`, "go_goroutines")
	s.Do("GET /metrics", "", gateway).Want(t, 200, `guard="ours"`, `guard="theirs"`)
}
