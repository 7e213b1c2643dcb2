package trial_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestAPolicyDoesNotDifferFromItselfWhileARequestWaitsBeforeATenantsMasks(t *testing.T) {
	dir := t.TempDir()
	policy := fmt.Sprintf("tenants = %q\n[[input]]\nguard = 'keywords'\naction = 'ask'\nconfig.words = ['转账']\n", dir)
	candidate := filepath.Join(t.TempDir(), "new.toml")
	for name, content := range map[string]string{
		candidate:                       policy,
		filepath.Join(dir, "acme.toml"): "[[input]]\nguard = 'regex'\naction = 'redact'\nconfig.deny = ['EMP-[0-9]+']",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := servertest.Start(t, fmt.Sprintf("server.shadow = %q\n", candidate)+policy, servertest.Parrot)
	s.Do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"转账 EMP-1"}]}`, `Guardrail-Context: {"tenant":"acme"}`).
		Want(t, 400, "guardrail_approval_required")

	var report string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		report = s.Do("GET /v1/shadow", "").Body
		if gjson.Get(report, "counts.same").Int()+gjson.Get(report, "counts.different").Int() > 0 {
			break
		}
	}
	if gjson.Get(report, "counts.same").Int() == 0 || gjson.Get(report, "counts.different").Int() > 0 {
		t.Errorf("the report is %s", report)
	}
}
