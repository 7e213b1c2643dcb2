package e2e_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/hubtest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// An sh block holds commands that need something set up first. Each kind has a test here.
var shellTests = map[string]func(t *testing.T, block string){
	"guardrail serve":     serving,
	"curl":                checking,
	"guardrail approvals": approving,
	"guardrail eval":      comparing,
	"go mod edit":         depending,
	"GOOS=wasip1":         building,
	"go test ./... ":      installing,
	"guardrail train":     training,
	// These take minutes, or download models and peers, so only what they name is checked.
	"go test -":    naming,
	"go run":       naming,
	"cd examples/": naming,
}

func TestEveryShellBlockInTheDocsWorks(t *testing.T) {
	eachBlock(t, "sh", func(t *testing.T, block string) {
		for start, test := range shellTests {
			if strings.HasPrefix(block, start) {
				test(t, block)
				return
			}
		}
		t.Error("no test runs this block; make it a console block, or add one to shellTests")
	})
}

func shell(t *testing.T, dir, script string) (string, error) {
	cmd := exec.Command(testenv.Need(t, "bash"), "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustPrint(t *testing.T, dir, script, want string) string {
	t.Helper()
	out, err := shell(t, dir, script)
	if err != nil || !strings.Contains(out, want) {
		t.Fatalf("$ %s\n%s(%v)\nwant %q", script, out, err, want)
	}
	return out
}

func write(t *testing.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// serve runs a serve command on a free port, before a mock in place of OpenAI, and returns its address.
func serve(t *testing.T, command string) string {
	model := httptest.NewServer(http.HandlerFunc(servertest.Parrot))
	t.Cleanup(model.Close)
	args := strings.Fields(regexp.MustCompile(`https://[^/]*`).ReplaceAllString(command, model.URL))
	cmd := exec.CommandContext(t.Context(), args[0], append(args[1:], "--listen", "127.0.0.1:0")...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); t.Log(lines.Text()) {
		if _, url, ok := strings.Cut(lines.Text(), "listening on "); ok {
			return url
		}
	}
	t.Fatal("the server did not start")
	return ""
}

// serving starts a server in the background, and then calls it at the base URL that the block exports.
func serving(t *testing.T, block string) {
	testenv.Need(t, "curl")
	command, exports, _ := strings.Cut(block, " &\n")
	exports = strings.ReplaceAll(exports, "http://127.0.0.1:8787", serve(t, command))
	const call = `curl "$OPENAI_BASE_URL/chat/completions" -d '{"messages":[{"role":"user","content":"reverse moc.elpmaxe@nna"}]}'`
	mustPrint(t, "", "unset OPENAI_BASE_URL\n"+exports+call, "[EMAIL]")
}

func checking(t *testing.T, block string) {
	testenv.Need(t, "curl")
	mustPrint(t, "", strings.ReplaceAll(block, "http://127.0.0.1:8787", serve(t, "guardrail serve")), "Write to [EMAIL]")
}

func approving(t *testing.T, block string) {
	testenv.Need(t, "curl")
	dir := t.TempDir()
	policy := filepath.Join(dir, "guardrail.toml")
	write(t, policy, `input = [{ guard = "pii", action = "ask" }]`)
	check := "curl -s " + serve(t, "guardrail serve -c "+policy) + "/v1/check -d '" + inputRequest(`"ann@example.com"`) + "'"
	id := gjson.Get(mustPrint(t, "", check, `"verdict":"ask"`), "approval_id").String()
	mustPrint(t, dir, strings.ReplaceAll(block, " ID", " "+id), "approved")
	mustPrint(t, "", check, `"verdict":"pass"`)
}

func comparing(t *testing.T, block string) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "guardrail.toml"), `input = [{ guard = "pii" }]`)
	write(t, filepath.Join(dir, "new.toml"), `input = [{ guard = "pii" }, { guard = "secrets" }]`)
	write(t, filepath.Join(dir, "capture.jsonl"), inputRequest(`"hello"`))
	mustPrint(t, dir, block, "0 changed")
}

func depending(t *testing.T, block string) {
	dir, clone := t.TempDir(), testenv.Root(t)
	mustPrint(t, dir, fmt.Sprintf("go mod init app; cp %[1]q/examples/embed/main.go %[1]q/guardrail.toml .", clone), "app")
	if out, err := shell(t, dir, strings.ReplaceAll(block, "/path/to/guardrail", fmt.Sprintf("%q", clone))); err != nil {
		testenv.Missing(t, "a module proxy: "+out)
	}
	mustPrint(t, dir, "go run .", "refused: input guardrail: prompt injection")
}

func building(t *testing.T, block string) {
	dir := filepath.Join(t.TempDir(), "guard")
	mustPrint(t, "", fmt.Sprintf("guardrail new %q", dir), "")
	write(t, filepath.Join(dir, "guard.go"), guardInTheDocs(t, "go"))
	mustPrint(t, dir, block, "")
	wasm, err := os.ReadFile(filepath.Join(dir, "guard.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	h := hosttest.Load(t, "[[input]]\nguard = './guard.wasm'", hosttest.Files{"guard.wasm": wasm})
	if d := h.Check(t.Context(), hosttest.Input("see T-7")); d.Reason != "internal ticket number in message 1" {
		t.Errorf("got %+v", d)
	}
}

// installing skips the block's first line, which is what runs this test.
func installing(t *testing.T, block string) {
	_, install, _ := strings.Cut(block, "\n")
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	mustPrint(t, root, install, "")
	mustPrint(t, bin, "./guardrail check 'Mail ann@example.com'", "Mail [EMAIL_")
}

// training runs the command on a tiny model, from a hub that the test serves.
func training(t *testing.T, block string) {
	hubtest.New(t).Publish(localtest.Tagger(t))
	dir, rows := t.TempDir(), "text,violation\n"
	for i := range 10 {
		rows += fmt.Sprintf("Paris %d,true\nAcme %[1]d,false\n", i)
	}
	write(t, filepath.Join(dir, "labelled.csv"), rows)
	mustPrint(t, dir, regexp.MustCompile(`--hub \S+`).ReplaceAllString(block, "--hub "+hubtest.Name), `label = "violation"`)
}

var (
	namedPath  = regexp.MustCompile(`\b(?:examples|internal|guards|test/\w+)\b[\w/.-]*`)
	namedBench = regexp.MustCompile(`-bench (\w+) (\S+)`)
)

func naming(t *testing.T, block string) {
	paths := namedPath.FindAllString(block, -1)
	if len(paths) == 0 {
		t.Error("the block names nothing in the repository")
	}
	for _, path := range paths {
		if _, err := os.Stat(filepath.Join(root, path)); err != nil {
			t.Error(err)
		}
	}
	for _, m := range namedBench.FindAllStringSubmatch(block, -1) {
		mustPrint(t, root, fmt.Sprintf("grep -h 'func Benchmark%s' %s/*_test.go", m[1], m[2]), m[1])
	}
}
