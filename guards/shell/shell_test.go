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
	judge(t, "", "block", "echo a\r#; rm -rf demo", "echo a\\\r\nrm -rf demo", "ls\r\nreboot\r\n")
	judge(t, "", "pass", "if true; then\r\n  ls \\\r\n -l\r\nfi\r\n")
}

func TestEverydayCommandsPass(t *testing.T) {
	judge(t, "", "pass", at.Lines(t, "testdata/pass.txt")...)
}

func TestAnArgumentThatCannotBeJudgedBlocks(t *testing.T) {
	g := guardtest.Configure(t, shell.Setup, "")
	for _, arguments := range []string{
		`{}`, `{"cmd":"ls"}`, `{"command":["ls"]}`, `{"command":null}`, `ls`, `["ls"]`,
		`{"Command":"ls"}`, `{"command":"ls","COMMAND":"reboot"}`, `{"command":"ls\u0000"}`,
	} {
		at.Want(t, "block", g.ToolCall("bash", arguments), arguments)
	}
	nested := guardtest.Configure(t, shell.Setup, `{"argument":"/steps/1/run"}`)
	at.Want(t, "pass", nested.ToolCall("ci", `{"steps":[{},{"run":"ls"}]}`), "a pointer")
	at.Want(t, "block", nested.ToolCall("ci", `{"steps":[{},{"run":"reboot"}]}`), "a pointer")
}

func TestAllowCoversEveryCommandThatRuns(t *testing.T) {
	const config = `{"allow":["ls","git status","git log","./gradlew","rm","xargs","["]}`
	judge(t, config, "pass", "ls -l", "/bin/ls", "git status -s && git log | xargs ls", "./gradlew test", "rm a", "[ -f a ]", "LANG=C ls")
	judge(t, config, "block", "cat a", "ls; cat a", "ls $(cat a)", "ls | xargs cat", "sudo ls", "./ls", "/tmp/ls", "$d/ls", "LS",
		"git push", "git", "git -c a=b status", "git $x", "PATH=. ls", "LD_PRELOAD=x.so ls", "export A=1", "rm -rf a")
	judge(t, `{"allow":[]}`, "block", "ls")
}

func TestDenyFindsACommandHoweverItIsWritten(t *testing.T) {
	const config = `{"deny":["sudo","git push","npm install -g","python*"]}`
	judge(t, config, "block", "sudo ls", "/usr/bin/SUDO ls", "env sudo ls", "git -C a push", "git $x", "sh -c 'git push'",
		"npm -Dg install a", "python3 a.py", "rm -rf a")
	judge(t, config, "pass", "echo sudo", "git pull", "npm install a", `git commit -m "$x"`)
}

func TestExceptLiftsOnlyTheCommandThatItSpellsOut(t *testing.T) {
	const config = `{"except":["rm -rf node_modules","rm -rf /tmp/*"]}`
	judge(t, config, "pass", "rm -rf node_modules && npm ci", "rm -rf /tmp/build", "cd web && rm -rf node_modules")
	judge(t, config, "block", "rm -rf node_modules /", "rm -rf /tmp/../srv", "rm -rf /tmp/$x", "cd /srv && rm -rf node_modules",
		"ls | xargs rm -rf node_modules", "rm -rf src")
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
	for _, line := range []string{"rm -r zebra", "zebra", "zebra '"} {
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
