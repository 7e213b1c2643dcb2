package e2e_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const (
	approver    = "server.approver_key = 'the-approver'\n"
	askRefunds  = "[[tool_call]]\nguard = 'tools'\nconfig.ask = ['refund*']\n"
	stateless   = "[[tool_call]]\nguard = 'tools'\nconfig.deny = ['delete']\n"
	hookedCall  = `{"hook_event_name":"PreToolUse","tool_name":"search","tool_input":{}}`
	stateRemedy = "set GUARDRAIL_STATE"
)

func daily(n int) string {
	return fmt.Sprintf("[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = %d, window = '24h' }\n", n)
}

// failingStores are rows for the table of failures: each gives the URL of a store that cannot be trusted.
var failingStores = map[string]func(t *testing.T) string{
	"an unwritable store":     func(t *testing.T) string { return "sqlite:" + filepath.Join(written(t, "a-file", ""), "state.db") },
	"a damaged store":         func(t *testing.T) string { return "sqlite:" + written(t, "state.db", strings.Repeat("text", 999)) },
	"a Redis that loses keys": func(t *testing.T) string { return testenv.StartRedis(t, "--appendonly", "no").URL },
	"a Redis that evicts": func(t *testing.T) string {
		return testenv.StartRedis(t, "--maxmemory", "99mb", "--maxmemory-policy", "allkeys-lru").URL
	},
}

func TestNoFailureOfTheStoreLetsARequestThroughAnyEntryPoint(t *testing.T) {
	for kind, url := range failingStores {
		t.Run(kind, func(t *testing.T) {
			f := failure{entry: "guard = 'rate_limit'\nconfig = { limit = 9, window = '1h' }", settings: fmt.Sprintf("store.url = %q", url(t))}
			for way, e := range entries {
				if through, said := f.through(t, e); through || !strings.Contains(said, "[store]") {
					t.Errorf("%s: through: %v; it said: %.300s", way, through, said)
				}
			}
		})
	}
}

// A process is a running guardrail serve.
type process struct {
	*testing.T
	cmd *exec.Cmd
	url string
}

func startProcess(t *testing.T, program, policy string) process {
	p := process{T: t, cmd: exec.Command(program, "serve", "-c", policy, "--listen", "127.0.0.1:0")}
	stderr, err := p.cmd.StderrPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	for lines := bufio.NewScanner(stderr); lines.Scan(); t.Log(lines.Text()) {
		if _, url, ok := strings.Cut(lines.Text(), "listening on "); ok {
			p.url = url
			return p
		}
	}
	t.Fatal("the server did not start")
	return p
}

func (p process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// post gives nothing once the server is dead.
func (p process) post(path, body string) gjson.Result {
	req, _ := http.NewRequest(http.MethodPost, p.url+path, strings.NewReader(body))
	if body == "" {
		req.Header.Set("Authorization", "Bearer the-approver")
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return gjson.Result{}
	}
	defer res.Body.Close()
	answer, _ := io.ReadAll(res.Body)
	return gjson.ParseBytes(answer)
}

func (p process) call(tool string) gjson.Result {
	return p.post("/v1/check", fmt.Sprintf(`{"stage":"tool_call","tool":{"name":%q,"arguments":{}}}`, tool))
}

// want returns the id of the approval, if any.
func (p process) want(tool, verdict string) string {
	p.Helper()
	d := p.call(tool)
	if d.Get("verdict").Str != verdict {
		p.Fatalf("%s: got %s, want %s", tool, d, verdict)
	}
	return d.Get("approval_id").Str
}

func (p process) settle(id, how string) {
	p.Helper()
	if answer := p.post("/v1/approvals/"+id+"/"+how, ""); answer.Get("id").Str != id {
		p.Fatalf("%s: %s", how, answer)
	}
}

// handOver has one program leave state of every kind and be killed, and today's program find it.
func handOver(t *testing.T, program, store string) {
	hourly := strings.Replace(daily(9), "24h", "1h", 1)
	policy := written(t, "guardrail.toml", approver+store+stateless+askRefunds+hourly+daily(2))
	first := startProcess(t, program, policy)
	first.want("search", "pass")
	first.settle(first.want("refund-used", "ask"), "approve")
	first.want("refund-used", "pass")
	first.settle(first.want("refund-approved", "ask"), "approve")
	first.settle(first.want("refund-rejected", "ask"), "reject")
	pending := first.want("refund-pending", "ask")
	first.kill()

	second := startProcess(t, "guardrail", policy)
	second.want("search", "pass")
	second.want("search", "block")
	second.want("refund-used", "ask")
	second.want("refund-approved", "pass")
	second.want("refund-approved", "ask")
	second.want("refund-rejected", "block")
	second.settle(pending, "approve")
	second.want("refund-pending", "pass")
}

func TestAKilledServerForgetsNothing(t *testing.T) {
	t.Parallel()
	handOver(t, "guardrail", "")
}

func TestAKilledServerForgetsNothingThatIsInRedis(t *testing.T) {
	t.Parallel()
	// Set GUARDRAIL_RELEASED to an earlier release's command to have that one store the state.
	program := cmp.Or(os.Getenv("GUARDRAIL_RELEASED"), "guardrail")
	handOver(t, program, fmt.Sprintf("store.url = %q\n", testenv.StartRedis(t).URL))
}

func TestKillsInTheMidstOfCallsNeverLiftALimit(t *testing.T) {
	t.Parallel()
	const limit, callers, kills = 200, 8, 3
	policy := written(t, "guardrail.toml", daily(limit))
	var passed atomic.Int32
	for round := 1; round <= kills+1; round++ {
		p := startProcess(t, "guardrail", policy)
		var calling sync.WaitGroup
		for range callers {
			calling.Go(func() {
				for p.call("search").Get("verdict").Str == "pass" {
					if int(passed.Add(1)) == round*60 {
						_ = p.cmd.Process.Kill()
					}
				}
			})
		}
		calling.Wait()
	}
	// A call that was under way may have been counted without being answered.
	if n := passed.Load(); n > limit || n < limit-callers*kills {
		t.Errorf("%d calls passed a limit of %d", n, limit)
	}
}

func hookPasses(t *testing.T, policy string) bool {
	status, said := command(hookedCall, "hook", "claude-code", "-c", policy)
	if status != 0 {
		t.Errorf("status %d: %s", status, said)
	}
	return said == ""
}

func TestHooksThatStartTogetherAdmitExactlyTheLimit(t *testing.T) {
	t.Parallel()
	policy := written(t, "guardrail.toml", daily(5))
	// This compiles the guard, and leaves the store to be made by the racers.
	run(t, "", nil, "guardrail", "validate", "-c", policy)
	var passed atomic.Int32
	var hooks sync.WaitGroup
	for range 12 {
		hooks.Go(func() {
			if hookPasses(t, policy) {
				passed.Add(1)
			}
		})
	}
	hooks.Wait()
	if passed.Load() != 5 {
		t.Errorf("%d of 12 passed", passed.Load())
	}
}

func TestAPolicyHasOneStoreOfItsOwnHoweverItsPathIsSpelt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links")
	}
	one, other, release := written(t, "guardrail.toml", daily(1)), written(t, "guardrail.toml", daily(1)), written(t, "guardrail.toml", daily(1))
	if !hookPasses(t, one) || !hookPasses(t, other) {
		t.Fatal("two policies share a count")
	}
	t.Chdir(filepath.Dir(one))
	if hookPasses(t, "guardrail.toml") {
		t.Error("a relative path has a count of its own")
	}
	current := filepath.Join(t.TempDir(), "current")
	for _, target := range []string{one, release} {
		if err := cmp.Or(os.RemoveAll(current), os.Symlink(filepath.Dir(target), current)); err != nil {
			t.Fatal(err)
		}
		if hookPasses(t, filepath.Join(current, "guardrail.toml")) {
			t.Errorf("a link to %s has a count of its own", target)
		}
	}
}

func TestOnlyWhatNeedsTheStoreOpensIt(t *testing.T) {
	t.Setenv("GUARDRAIL_STATE", filepath.Join(written(t, "a-file", ""), "state"))
	for _, guards := range []string{
		daily(1), askRefunds, stateless + "action = 'ask'", "[[tool_call]]\nguard = 'shell'",
		"[[output]]\nguard = 'budget'\nconfig.max_total_tokens = 9",
	} {
		policy := written(t, "guardrail.toml", guards)
		for _, args := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"hook", "claude-code"}} {
			if status, said := command(hookedCall, append(args, "-c", policy)...); status != 2 || !strings.Contains(said, stateRemedy) {
				t.Errorf("%s on %s: status %d: %s", args[0], guards, status, said)
			}
		}
		if status, said := command("", "validate", "-c", policy); status != 0 {
			t.Errorf("validate on %s: %s", guards, said)
		}
	}
	if !hookPasses(t, written(t, "guardrail.toml", stateless)) {
		t.Error("a policy with no state was refused")
	}
	startProcess(t, "guardrail", written(t, "guardrail.toml", "store.url = 'memory'\n"+daily(1))).want("search", "pass")
}

func TestAGuardThatWasNotKnownToAskGetsTheDurableStore(t *testing.T) {
	t.Parallel()
	module := written(t, "g.wasm", string(testenv.Wat(t, `(module
		(import "guardrail_v1" "ask" (func $ask (param i32 i32))) (memory (export "memory") 1)
		(func (export "check") (result i32) (call $ask (i32.const 0) (i32.const 0)) (i32.const 0)))`)))
	policy := written(t, "guardrail.toml", fmt.Sprintf("%s[[tool_call]]\nguard = %q", approver, module))
	first := startProcess(t, "guardrail", policy)
	id := first.want("refund", "ask")
	first.kill()
	second := startProcess(t, "guardrail", policy)
	second.settle(id, "approve")
	second.want("refund", "pass")
}

func TestAHookWaitsForAPolicyThatIsBeingSaved(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file has a writer")
	}
	t.Parallel()
	policy := written(t, "guardrail.toml", stateless)
	f, err := os.OpenFile(policy, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer io.Closer(f).Close()
	long := time.Now().Add(-time.Minute)
	if err := os.Chtimes(policy, long, long); err != nil || !hookPasses(t, policy) {
		t.Fatalf("a file that is merely left open was refused: %v", err)
	}

	_, _ = f.WriteString("\n")
	time.AfterFunc(time.Second, func() {
		_, _ = f.WriteString(daily(0))
		_ = f.Close()
	})
	if hookPasses(t, policy) {
		t.Error("half a policy judged the call")
	}
}
