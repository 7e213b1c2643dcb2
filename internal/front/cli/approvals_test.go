package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const reviewedPolicy = `
	[[server.reviewers]]
	name = "ada"
	key = "ada-key"
	[[tool_call]]
	guard = "tools"
	config.ask = ["refund"]
`

// tricks would clear the screen, turn the text round, hide some, and begin a line of their own.
const tricks = `退款\u001b[2J\u009b\u202e\u200b\udb40\udc41\r\nFORGED`

// approvals runs the command, and gives its exit status as a response's.
func approvals(t *testing.T, key string, args ...string) servertest.Response {
	cmd := exec.CommandContext(t.Context(), "guardrail", append([]string{"approvals"}, args...)...)
	cmd.Env = append(os.Environ(), "GUARDRAIL_REVIEWER_KEY="+key, "GORACE=atexit_sleep_ms=0")
	out, _ := cmd.CombinedOutput()
	return servertest.Response{Status: cmd.ProcessState.ExitCode(), Body: string(out)}
}

func TestApprovalsAreReviewedThroughTheServerOrItsStore(t *testing.T) {
	s := servertest.Start(t, fmt.Sprintf("store.url = 'sqlite:%s'", filepath.Join(t.TempDir(), "state.db"))+reviewedPolicy, nil)
	for reviewer, where := range map[string]string{"ada": "--server=" + s.URL, "local:": "--config=" + s.PolicyFile} {
		run := func(args ...string) servertest.Response { return approvals(t, "ada-key", append(args, where)...) }
		call := fmt.Sprintf(`{"stage":"tool_call","context":{"tenant":"%[1]s","run_id":"%[1]s"},"messages":[{"role":"user","content":"%[1]s"}],
			"tool":{"name":"refund","arguments":{"by":%[2]q,"why":"%[1]s"}}}`, tricks, reviewer)
		ask := func() string { return gjson.Get(s.Do("POST /v1/check", call).Body, "approval_id").Str }
		run("list").Want(t, 0, "Nothing waits")
		id := ask()

		for _, out := range []servertest.Response{run("list"), run("show", id), run("list", "--json"), run("show", id, "--json")} {
			out.Want(t, 0, id, "need approval", `退款\u001b[2J\u009b\u202e\u200b\udb40\udc41`).
				Lacks(t, "\x1b", "\u009b", "\u202e", "\u200b", "\U000e0041", "\r", "\nFORGED")
		}
		shown := gjson.Get(run("show", id, "--json").Body, "turns.0.text").Str
		if want := gjson.Parse(`"` + tricks + `"`).Str; shown != want {
			t.Errorf("the JSON has %q, want %q", shown, want)
		}

		run("approve", id, "--note", strings.Repeat("a", 1001)).Want(t, 2, "at most 1000 bytes")
		run("approve", id, "--note", "checked").Want(t, 0, "approved", "reviewer  "+reviewer, "checked")
		run("reject", id).Want(t, 2, "it is approved already")
		s.Do("POST /v1/check", call).Want(t, 200, `"pass"`)
		run("show", id).Want(t, 0, "used", "checked")
		run("reject", ask(), "--json").Want(t, 0, `"status":"rejected"`)
		s.Do("POST /v1/check", call).Want(t, 200, "approval was refused")
		run("show", "../x").Want(t, 2, `"../x"`)
	}
}

func TestTheTurnsBeforeAnApprovalShowTabsAndLineEndsAsSpace(t *testing.T) {
	s := servertest.Start(t, reviewedPolicy, nil)
	asked := s.Do("POST /v1/check", `{"stage":"tool_call","tool":{"name":"refund","arguments":{}},"messages":[
		{"role":"user","content":"你好\r\n退款"},
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"find","arguments":"{\"order\":1182}"}}]},
		{"role":"tool","tool_call_id":"a","content":"sent"}]}`)
	approvals(t, "ada-key", "show", gjson.Get(asked.Body, "approval_id").Str, "--server", s.URL).
		Want(t, 0, "| 你好\n    | 退款\n", "| order  1182\n")
}

func TestApprovalsCommandsSayWhatIsMissing(t *testing.T) {
	s := servertest.Start(t, "store.url = 'memory'"+reviewedPolicy, nil)
	approvals(t, "", "list", "-c", s.PolicyFile).Want(t, 2, "--server URL")
	approvals(t, "", "list", "--server", s.URL).Want(t, 2, "needs a reviewer's key in GUARDRAIL_REVIEWER_KEY")
	approvals(t, "wrong", "list", "--server", s.URL).Want(t, 2, "does not know the key")
	approvals(t, "ada-key", "list", "--server", "").Want(t, 2, "must be a URL")
	approvals(t, "ada-key", "aprove", "ID").Want(t, 2, "unknown command")
}
