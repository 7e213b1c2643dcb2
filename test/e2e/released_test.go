package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// released is the commit of the last release.
const released = "078b435"

func run(t testing.TB, dir string, env []string, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, said)
	}
}

// releasedSource returns a folder with the release's files.
func releasedSource(t testing.TB) string {
	old := t.TempDir()
	archive := exec.Command(testenv.Need(t, "git"), "archive", "-o", filepath.Join(old, "all.tar"), released)
	archive.Dir = testenv.Root(t)
	if archive.Run() != nil {
		testenv.Missing(t, "the git history")
	}
	run(t, old, nil, testenv.Need(t, "tar"), "xf", "all.tar")
	return old
}

func TestWhatUsersBuiltOnTheLastReleaseStillWorks(t *testing.T) {
	t.Parallel()
	here, old := testenv.Root(t), releasedSource(t)

	// Its guards, compiled with its SDK, in its policies.
	for _, name := range []string{"no-email", "must-cite", "max-length", "tenant-budget"} {
		run(t, filepath.Join(old, "examples", name), []string{"GOOS=wasip1", "GOARCH=wasm"},
			"go", "build", "-trimpath", "-buildmode=c-shared", "-o", name+".wasm")
	}
	for _, dir := range []string{".", "examples/pack", "examples/evaluation"} {
		run(t, filepath.Join(old, dir), nil, "guardrail", "test")
	}
	for _, dir := range []string{"examples/agent", "examples/claude-code"} {
		run(t, filepath.Join(old, dir), nil, "guardrail", "validate")
	}
	status, said := command("", "check", "-c", filepath.Join(old, "examples", "guardrail.toml"), "Mail kim@example.org")
	if status != 1 || !strings.Contains(said, "no-email") {
		t.Errorf("its no-email guard gave %d: %s", status, said)
	}

	// Its programs, on today's packages.
	overlay := `{"Replace":{`
	for i, file := range []string{"embed/main.go", "agent/main.go", "agent/agent.go", "agent/shop.go", "no-email/main.go", "no-email/main_test.go"} {
		if i > 0 {
			overlay += ","
		}
		overlay += strconv.Quote(filepath.Join(here, "examples", file)) + ":" + strconv.Quote(filepath.Join(old, "examples", file))
	}
	run(t, here, nil, "go", "vet", "-overlay", written(t, "overlay.json", overlay+"}}"), "./examples/embed", "./examples/agent", "./examples/no-email")
}
