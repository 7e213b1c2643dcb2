package cli_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// guardrailIn runs the command in dir, and returns what it printed and its exit status.
func guardrailIn(t *testing.T, dir string, args ...string) (string, int) {
	t.Helper()
	cmd := exec.Command("guardrail", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GUARDRAIL_CACHE="+cmp.Or(testenv.CacheDir(), "off"), "GORACE=atexit_sleep_ms=0")
	said, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(said), cmd.ProcessState.ExitCode()
}

// newGuard makes and builds a guard in the folder named after its language. It blocks its language's name.
func newGuard(t *testing.T, root string, l *scaffold.Language) {
	t.Helper()
	if l.Name == "assemblyscript" {
		// Without this the build would download it.
		testenv.Need(t, "asc")
	}
	dir := filepath.Join(root, l.Name)
	step := func(dir string, want int, args ...string) {
		t.Helper()
		said, status := guardrailIn(t, dir, args...)
		if strings.Contains(said, scaffold.ErrToolchain.Error()) {
			testenv.Missing(t, "a toolchain: "+said)
		}
		if status != want {
			t.Fatalf("guardrail %v: exit status %d, want %d\n%s", args, status, want, said)
		}
	}
	step(root, 0, "new", l.Name, "--lang", l.Name)
	step(root, 0, "build", l.Name)
	step(dir, 0, "test")

	file := filepath.Join(dir, l.Source)
	source, err := os.ReadFile(file)
	edited := strings.Replace(string(source), "CONFIDENTIAL", "<"+l.Name+">", 1)
	if err := errors.Join(err, os.WriteFile(file, []byte(edited), 0o600)); err != nil {
		t.Fatal(err)
	}
	step(dir, 0, "build")
	step(dir, 1, "test")
}

func TestNewBuildAndTestWorkInEveryLanguageAndTheGuardsChain(t *testing.T) {
	t.Parallel()
	root, policy := t.TempDir(), ""
	var names []string
	for _, l := range scaffold.Languages {
		t.Run(l.Name, func(t *testing.T) {
			newGuard(t, root, l)
			names = append(names, l.Name)
			policy += fmt.Sprintf("[[input]]\nguard = '%s/%s'\nname = '%[1]s'\n", l.Name, l.File())
		})
	}
	t.Run("one policy chains them and an Extism plug-in", func(t *testing.T) {
		if len(names) < len(scaffold.Languages) {
			testenv.Missing(t, "a guard in every language")
		}
		names = append(names, "extism")
		policy += "[[input]]\nguard = 'extism.wasm'\nengine = 'extism'\nconfig = { word = '<extism>' }\n"
		cases := "[[case]]\ntext = 'hello'\nwant = 'pass'\n"
		// Each text would trip this guard and all after it.
		for i, name := range names {
			cases += fmt.Sprintf("[[case]]\ntext = '<%s>'\nwant = 'block'\nguard = '%s'\n", strings.Join(names[i:], "><"), name)
		}
		for name, content := range map[string][]byte{
			"guardrail.toml": []byte(policy), "guardrail.test.toml": []byte(cases), "extism.wasm": testenv.ExtismRustPlugin(t),
		} {
			if err := os.WriteFile(filepath.Join(root, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if said, status := guardrailIn(t, root, "test"); status != 0 || !strings.Contains(said, "9 cases") {
			t.Errorf("exit status %d\n%s", status, said)
		}
	})
}

func TestTheExamplePackPassesItsCases(t *testing.T) {
	t.Parallel()
	if said, status := guardrailIn(t, "../../../examples/pack", "test"); status != 0 {
		t.Errorf("exit status %d\n%s", status, said)
	}
}
