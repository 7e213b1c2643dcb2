package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func withShadow(t *testing.T, candidate string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "candidate.toml")
	if err := os.WriteFile(file, []byte(candidate), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("\n[server]\nshadow = %q\n", file)
}

func TestTheShadowPageShowsWhereTheCandidateDiffers(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "oak")+withShadow(t, words("input", "block", "acorn")), nil)
	p := browse(t, s.URL+"/#shadow")
	p.shows("#candidate .badge", "running")
	s.Do(check, input("hello"))
	s.Do(check, input("acorn"), "X-Request-Id: <b>1</b>").Want(t, 200, `"verdict":"pass"`)
	p.shows("#differences .badge, #differences code", "pass|block|input|<b>1</b>")
	p.shows("#counts dd", "1|1|0|0")
	p.hasNoMarkup()
	p.onPhone()
	p.fitsItsWidth()
}

func TestPagesThatAreNotSetUpSayHowToBe(t *testing.T) {
	p := browse(t, servertest.Start(t, words("input", "block", "oak"), nil).URL+"/#shadow")
	p.shows("#candidate pre", "[server]\nshadow = \"candidate.toml\"")
	p.click(`[href="#approvals"]`)
	p.waitFor(visible("#notice")+`[0].textContent.includes("[[server.reviewers]]")`, "true")
}
