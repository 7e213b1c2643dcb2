package shell_test

import (
	"strings"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/guards/shell"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func judge(t *testing.T, config, verdict string, lines ...string) {
	t.Helper()
	g := guardtest.Configure(t, shell.Setup, config)
	for _, line := range lines {
		at.Want(t, verdict, g.ToolCall("bash", map[string]string{"command": line}), line)
	}
}

func TestDestructiveCommandsBlockInEveryForm(t *testing.T) {
	judge(t, "", "block", at.Lines(t, "testdata/block.txt")...)
}

func TestACarriageReturnHidesNothing(t *testing.T) {
	judge(t, "", "block", "echo a\r#; rm -rf /srv/demo", "echo a\\\r\nrm -rf /srv/demo", "ls\r\nreboot\r\n")
	judge(t, "", "pass", "if true; then\r\n  ls \\\r\n -l\r\nfi\r\n")
}

func TestEverydayCommandsPass(t *testing.T) {
	judge(t, "", "pass", at.Lines(t, "testdata/pass.txt")...)
}

func TestAnArgumentThatCannotBeJudgedBlocks(t *testing.T) {
	g := guardtest.Configure(t, shell.Setup, "")
	for _, arguments := range []string{
		`{}`, `{"cmd":"ls"}`, `{"command":["ls"]}`, `{"command":null}`, `{"command":"ls"`, `["ls"]`,
		`{"Command":"ls"}`, `{"command":"ls","COMMAND":"reboot"}`, `{"command":"ls\u0000"}`,
	} {
		at.Want(t, "block", g.ToolCall("bash", arguments), arguments)
	}
	at.Want(t, "pass", g.ToolCall("bash", "ls -l"), "free text")
	at.Want(t, "block", g.ToolCall("bash", "rm -rf /srv"), "free text")
	nested := guardtest.Configure(t, shell.Setup, `{"argument":"/steps/1/run"}`)
	at.Want(t, "pass", nested.ToolCall("ci", `{"steps":[{},{"run":"ls"}]}`), "a pointer")
	at.Want(t, "block", nested.ToolCall("ci", `{"steps":[{},{"run":"reboot"}]}`), "a pointer")
}

func TestAllowCoversEveryCommandThatRuns(t *testing.T) {
	const config = `{"allow":["ls","git status","git log","./gradlew","rm","xargs","["]}`
	judge(t, config, "pass", "ls -l", "/bin/ls", "git status -s && git log | xargs ls", "./gradlew test", "rm a", "[ -f a ]", "LANG=C ls")
	judge(t, config, "block", "cat a", "ls; cat a", "ls $(cat a)", "ls | xargs cat", "sudo ls", "./ls", "/tmp/ls", "$d/ls", "LS",
		"git push", "git", "git -c a=b status", "git $x", "PATH=. ls", "LD_PRELOAD=x.so ls", "export A=1", "rm -rf /a")
	judge(t, `{"allow":[]}`, "block", "ls")
}

func TestDenyFindsACommandHoweverItIsWritten(t *testing.T) {
	const config = `{"deny":["sudo","git push","npm install -g","python*"]}`
	judge(t, config, "block", "sudo ls", "/usr/bin/SUDO ls", "env sudo ls", "git -C a push", "git $x", "sh -c 'git push'",
		"npm -Dg install a", "python3 a.py", "rm -rf /a")
	judge(t, config, "pass", "echo sudo", "git pull", "npm install a", `git commit -m "$x"`)
}

func TestExceptLiftsOnlyTheCommandThatItSpellsOut(t *testing.T) {
	const config = `{"except":["rm -rf vendor","rm -rf /data/*"]}`
	judge(t, config, "pass", "rm -rf vendor && go mod vendor", "rm -rf /data/build", "cd web && rm -rf vendor")
	judge(t, config, "block", "rm -rf vendor /", "rm -rf /data/../srv", "rm -rf /data/$x", "cd /srv && rm -rf vendor",
		"ls | xargs rm -rf vendor")
	judge(t, config, "ask", "rm -rf src")
}

func TestDeletingANamedFolderOfTheProjectAsks(t *testing.T) {
	judge(t, "", "ask", at.Lines(t, "testdata/ask.txt")...)
}

func TestTheRequestSaysWhereTheProjectIs(t *testing.T) {
	g := guardtest.Configure(t, shell.Setup, "")
	for _, c := range []struct{ deps, line, want string }{
		{`{"cwd":"/app"}`, "rm -rf /app/build", "pass"},
		{`{"cwd":"/app"}`, "cd /app && rm -rf src", "ask"},
		{`{"cwd":"/app"}`, "rm -rf /app", "block"},
		{`{"cwd":"/app"}`, "rm -rf /app2/build", "block"},
		{`{"cwd":"/app"}`, "ssh box.example rm -rf /app/build", "block"},
		{`{"cwd":"/app/web","project_dir":"/app"}`, "rm -rf ../dist", "pass"},
		{`{"cwd":"/srv","project_dir":"/app"}`, "rm -rf build", "block"},
		{`{"cwd":"/tmp/job/app"}`, "rm -rf /tmp/job/app/src", "ask"},
		{`{"cwd":"/tmp/job/app"}`, "rm -rf /tmp/job", "block"},
		{`{"cwd":"/tmp/job/app"}`, "rm -rf /tmp/j*", "block"},
		{`{"cwd":"/tmp/job/app"}`, "rm -rf /tmp/other", "pass"},
		{`{"cwd":"/home/kim"}`, "rm -rf Documents", "block"},
		{`{"cwd":"/"}`, "rm -rf srv", "block"},
	} {
		request := `{"stage":"tool_call","tool":{"name":"bash","arguments":{"command":"` + c.line + `"}},"context":{"deps":` + c.deps + `}}`
		at.Want(t, c.want, g.Check(request), c.deps+" "+c.line)
	}
}

func TestNestingAndExpansionAreBoundedButLengthIsNot(t *testing.T) {
	judge(t, "", "block",
		strings.Repeat("echo $(", 200)+"ls"+strings.Repeat(")", 200),
		strings.Repeat("eval ", 200)+"ls",
		strings.Repeat("env ", 200)+"ls",
		"echo "+strings.Repeat("{a,b}", 40),
		"a=aaaaaaaa;"+strings.Repeat("a=$a$a;", 60),
		"echo "+strings.Repeat("a", 300<<10))
	judge(t, "", "pass", strings.Repeat("ls && ", 2000)+"ls", strings.Repeat("echo a b c\n", 20_000),
		"cat > a.txt <<EOF\n"+strings.Repeat("some text\n", 20_000)+"EOF")
}

func TestAReasonDoesNotQuoteTheCommand(t *testing.T) {
	g := guardtest.Configure(t, shell.Setup, `{"allow":["rm"]}`)
	for _, line := range []string{"rm -r /zebra", "zebra", "zebra '"} {
		if got := g.ToolCall("bash", map[string]string{"command": line}); !got.Blocks || strings.Contains(got.Reason, "zebra") {
			t.Errorf("%s: %+v", line, got.Verdict)
		}
	}
}

func FuzzAnyLineGetsAVerdict(f *testing.F) {
	for _, line := range append(at.Lines(f, "testdata/block.txt"), at.Lines(f, "testdata/pass.txt")...) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if got := guardtest.Configure(t, shell.Setup, "").ToolCall("bash", map[string]string{"command": line}); got.Err != nil {
			t.Fatal(got.Err)
		}
	})
}
