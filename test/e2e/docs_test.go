package e2e_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const root = "../.."

var buildProducts = []string{".git", "node_modules", "target"}

// pages returns the text of every Markdown file, by its path from the root.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && slices.Contains(buildProducts, d.Name()) {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".md") && !strings.Contains(path, "templates/") {
			var text []byte
			text, err = os.ReadFile(filepath.Join(root, path))
			all[path] = string(text)
		}
		return err
	})
	if err != nil || all["README.md"] == "" {
		t.Fatalf("found %d pages: %v", len(all), err)
	}
	return all
}

var fence = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

// eachBlock runs test on the code blocks with the given label. The tutorial has a test of its own.
func eachBlock(t *testing.T, label string, test func(t *testing.T, block string)) {
	found := false
	all := pages(t)
	delete(all, tutorial)
	for path, text := range all {
		for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
			if text[at[2]:at[3]] == label {
				found = true
				t.Run(fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) { test(t, text[at[4]:at[5]]) })
			}
		}
	}
	if !found {
		t.Errorf("no page has a %q block", label)
	}
}

var variable = regexp.MustCompile(`_env = "(\w+)"`)

// prepare gives a policy the variables that it names, and tiny models in place of downloads.
func prepare(t *testing.T, policy string) {
	localtest.StandIn(t)
	for _, m := range variable.FindAllStringSubmatch(policy, -1) {
		value := "a-value-long-enough-for-" + m[1]
		if strings.Contains(m[1], "REDIS") {
			value = "unix://" + filepath.Join(t.TempDir(), "absent")
		}
		if strings.Contains(m[1], "WEBHOOK") {
			value = "whsec_" + base64.StdEncoding.EncodeToString([]byte(value))
		}
		t.Setenv(m[1], value)
	}
}

func TestEveryPolicyInTheDocsLoads(t *testing.T) {
	eachBlock(t, "toml", func(t *testing.T, policy string) {
		prepare(t, policy)
		hosttest.Load(t, policy, nil)
	})
}

func TestEveryFragmentInTheDocsLacksOnlyItsFiles(t *testing.T) {
	eachBlock(t, "toml fragment", func(t *testing.T, fragment string) {
		prepare(t, fragment)
		values, err := textfile.TOML([]byte(fragment))
		if err == nil && values["case"] == nil {
			_, err = hosttest.TryLoad(t, fragment+"[[output]]\nguard = 'pii'\n", nil)
		}
		if err != nil && !strings.Contains(err.Error(), "file does not exist") {
			t.Error(err)
		}
	})
}

func TestEveryExamplePolicyLoads(t *testing.T) {
	policies, _ := filepath.Glob(root + "/examples/*/guardrail.toml")
	for _, path := range append(policies, root+"/guardrail.toml") {
		text, _ := os.ReadFile(path)
		prepare(t, string(text))
		h, err := host.Load(t.Context(), path, host.WithCacheDir(testenv.CacheDir()))
		if err != nil {
			t.Fatal(err)
		}
		h.Close()
	}
}

func TestEveryCommandInTheDocsPrintsWhatTheySay(t *testing.T) {
	bash := testenv.Need(t, "bash")
	// Commands may write files, so they run in a copy.
	clone := filepath.Join(t.TempDir(), "guardrail")
	copyTree(t, clone)
	eachBlock(t, "console", func(t *testing.T, block string) {
		if strings.Contains(block, "--lang rust") {
			testenv.NeedRust(t)
		}
		for _, step := range stepsOf(block) {
			cmd := exec.Command(bash, "-c", step.command)
			var stderr strings.Builder
			cmd.Dir, cmd.Stderr = clone, &stderr
			out, err := cmd.Output()
			if !step.isMetBy(string(out), err == nil) {
				t.Fatalf("$ %s\n%s%s(%v)\nwant:\n%s", step.command, out, &stderr, err, step.want)
			}
		}
	})
}

// A step is a command of a console block, where it follows "$ ", and what it prints. There "..." stands for anything.
type step struct{ command, want string }

func stepsOf(block string) []step {
	var steps []step
	for _, text := range strings.Split("\n"+strings.ReplaceAll(block, "\\\n", ""), "\n$ ")[1:] {
		command, want, _ := strings.Cut(text, "\n")
		steps = append(steps, step{command, strings.TrimSpace(want)})
	}
	return steps
}

// isMetBy judges a command that shows its output by that alone, since a block exits with 1.
func (s step) isMetBy(out string, succeeded bool) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(s.want), `\.\.\.`, ".*")
	printed := regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(strings.TrimSpace(out))
	return printed && (succeeded || s.want != "")
}

func copyTree(t *testing.T, to string) {
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains(buildProducts, d.Name()):
			return fs.SkipDir
		case d.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, path), data, 0o700)
	})
	if err != nil {
		t.Fatal(err)
	}
}

var (
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notSlug = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fence.ReplaceAllString(text, ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := path
			if m[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), m[1]))
			}
			_, err := os.Stat(filepath.Join(root, target))
			if err != nil || m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(h []string) bool {
				return strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: %s leads nowhere", path, m[0])
			}
		}
	}
}

func TestEveryBuiltinAndItsKeysHaveAReference(t *testing.T) {
	var reference string
	for path, text := range pages(t) {
		if strings.HasPrefix(path, "docs/guards/") || path == "docs/models.md" {
			reference += text
		}
	}
	for _, name := range guards.Names() {
		if !strings.Contains(reference, "`"+name+"`") {
			t.Errorf("docs/guards does not mention %s", name)
		}
		for _, key := range guards.Find(name).Keys {
			if !strings.Contains(reference, "`"+key.Name+"`") {
				t.Errorf("docs/guards does not mention %s of %s", key.Name, name)
			}
		}
	}
}
