package paths_test

import (
	"fmt"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/guards/paths"
	"github.com/guardrail/guardrail/sdk/go/guard"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestWherePathsMayLead(t *testing.T) {
	for _, c := range []struct {
		config, deps string
		pass, block  []string
	}{
		{`{"roots":["/srv/data/"]}`, `{}`,
			[]string{"/srv/data", "/srv/data/a/../b", "//srv//data/./a", "/srv/data/..a", "/srv/data/100%", "file:///srv/data/a%20b", "/srv/data/文件"},
			[]string{"/srv/data2", "/srv", "/srv/data/../x", "/SRV/data/a", "a.txt", "../../srv/data/a", "~/a", `/srv/data/..\x`, `/srv/data/a\b/../../x`,
				"/srv/data/%2e%2e/x", "/srv/data/a\x00", "file:///srv/data/%2E%2E/x", "file://box/srv/data/a", "file:///srv/data/.\t./x", `C:\srv\data`, ""}},
		{`{"roots":["."]}`, `{"cwd":"/home/kim/app"}`,
			[]string{".", "", "a/b.go", "../app/a", "/home/kim/app/a", `a\b`, "./...", "~$draft.docx", "routes/$id.tsx"},
			[]string{"..", "../app2", "/etc/hosts", " /etc/hosts", "~", "~/app/a", "~kim/a", "$HOME/a", "$X/a", `%APPDATA%\a`, "C:a", `C:\a`, `\\box\a`,
				"FILE:/etc/hosts", "https://example.org/a", ".. /a"}},
		{`{"roots":[".","../shared"]}`, `{}`, []string{"a", "a/../b", "../shared/a"}, []string{"../a", "a/../../b", "/a", "../../shared/a"}},
		{`{"roots":["~/app"],"cwd":"/home/kim"}`, `{"home":"/home/kim"}`, []string{"~/app/a", "app/a", "/home/kim/app"}, []string{"~/a", "~/app/../a"}},
		{`{"roots":["."]}`, `{"cwd":"C:\\Work\\App"}`,
			[]string{`a\b`, `c:/work/app/a`, `\\?\C:\Work\App\a`, "file:///C:/Work/App/a", `\Work\App\a`},
			[]string{`..\a`, `D:\Work\App\a`, `\\box\Work\App`, "//Work/App/a", `C:\Work\App2`}},
		{`{"roots":["."],"deny":["./build"]}`, `{"cwd":"/app/sub","project_dir":"/app"}`, []string{"/app/a", "../a", "build"}, []string{"../..", "../build"}},
		{`{"roots":["."]}`, `{"cwd":"/etc","project_dir":"/app"}`, []string{"/app/a"}, []string{"passwd", "/etc/passwd"}},
		{`{"roots":[]}`, `{"cwd":"/a"}`, nil, []string{"a", "/"}},
		{`{"deny":[".env","*.pem",".git/**","/etc","~/.ssh","./build"]}`, `{"cwd":"/app"}`,
			[]string{".env.example", "a.pem.txt", ".github/a", "etc/a", "/etcetera", "src/build/a", ".ssh-notes"},
			[]string{".env", "a/.ENV", ".env.", ".env::$DATA", ".env/", "/x/key.PEM", ".git", "a/.git/hooks/b", "../etc/hosts", "/ETC/hosts",
				"~/.ssh/id", "/home/kim/.ssh/id", "/root/.ssh", `C:\Users\kim\.ssh\id`, "~kim/.ssh/id", "~/../kim/.ssh/id", "build/a", "/app/build", "file:///app/.env?x"}},
		{`{"roots":["."],"deny":[".env*","*.pem","keys"],"except":[".env.example","./keys/public"]}`, `{"cwd":"/app"}`,
			[]string{".env.example", "web/.env.example", "keys/public", "/app/keys/public/a.txt"},
			[]string{".env", ".env.example.old", ".env.example/../.env", ".env.example/.env", ".env:.env.example", "/srv/.env.example",
				`.env.example\..\.env`, "keys/a", "web/keys/public", "keys/public/a.pem"}},
		{`{"deny":["~/.ssh","/etc"],"except":["~/.ssh/config","/etc/hosts"]}`, `{}`,
			[]string{"~/.ssh/config", "/etc/hosts"},
			[]string{"~/.ssh/id", "~kim/.ssh/config", "/home/kim/.ssh/config", "/etc/shadow", "../../etc/hosts"}},
		{`{"deny":["/etc/**","/home/*/.aws"]}`, `{}`, []string{"a", "../a"}, []string{"../../etc/hosts", "~/.aws/config", "~/../../etc/hosts"}},
	} {
		g := guardtest.Configure(t, paths.Setup, c.config)
		for want, list := range map[string][]string{"pass": c.pass, "block": c.block} {
			for _, p := range list {
				request := fmt.Sprintf(`{"stage":"tool_call","tool":{"name":"read","arguments":{"path":%s}},"context":{"deps":%s}}`, guard.Quote(p), c.deps)
				at.Want(t, want, g.Check(request), c.config+" "+p)
			}
		}
	}
}

func TestWhichArgumentsHoldPaths(t *testing.T) {
	for config, wants := range map[string]map[string]string{
		`{"roots":["/a"]}`: {
			`{"file_path":"/b"}`: "block", `{"notebook_path":"/b"}`: "block", `{"outputDir":"/b"}`: "block", `{"PATH":"/b"}`: "block",
			`{"paths":["/a/x","/b"]}`: "block", `{"edits":[{"file":"/b"}]}`: "block", `{"files":{"/b/x":"text"}}`: "block",
			`{"source":"/a/x","destination":"/b"}`: "block", `{"path":"/a","Path":"/a"}`: "block", `/b`: "block",
			`{"path":"/a/x","content":"/b","profile":"/b","xpath":"/b"}`: "pass", `{"files":[{"path":"/a/x","text":"/b"}]}`: "pass",
			`{"query":"x"}`: "pass", `{"path":null}`: "pass",
		},
		`{"roots":["/a"],"arguments":["to"]}`: {`{"to":"/a","path":"/b"}`: "pass", `{"to":"/b"}`: "block", `{"to":3}`: "block", `{"path":"/a"}`: "block"},
	} {
		g := guardtest.Configure(t, paths.Setup, config)
		for arguments, want := range wants {
			at.Want(t, want, g.ToolCall("tool", arguments), config+arguments)
		}
	}
}

func TestAConfigThatCannotMeanWhatItSaysFailsTheLoad(t *testing.T) {
	for _, config := range []string{`{}`, `{"roots":["/a/*"]}`, `{"deny":["a["]}`, `{"roots":["."],"cwd":"a"}`, `{"roots":["."],"arguments":[]}`,
		`{"roots":["."],"except":["a"]}`, `{"deny":["a"],"except":["a["]}`} {
		if _, err := guardtest.TryConfigure(t, paths.Setup, config); err == nil {
			t.Errorf("%s loaded", config)
		}
	}
}
