package e2e_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// The tutorial's blocks build on each other, so they run in order in one shell.
const tutorial = "docs/getting-started.md"

var (
	loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	listenFlag      = regexp.MustCompile(`--listen (\S+)`)
)

func TestTheTutorialInTheDocsWorksFromStartToEnd(t *testing.T) {
	reader := openTerminal(t)
	for _, block := range fence.FindAllStringSubmatch(withFreePorts(t, pages(t)[tutorial]), -1) {
		label, text := block[1], block[2]
		if file, ok := strings.CutPrefix(label, "toml "); ok {
			reader.addTo(file, text)
			continue
		}
		for _, step := range stepsOf(text) {
			reader.follow(step)
		}
	}
}

// withFreePorts keeps the test away from whatever listens on the page's own ports.
func withFreePorts(t *testing.T, page string) string {
	for _, address := range loopbackAddress.FindAllString(page, -1) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		page = strings.ReplaceAll(page, address, listener.Addr().String())
	}
	return page
}

// A terminal is one shell in a copy of the clone.
type terminal struct {
	t      *testing.T
	keys   io.Writer
	screen *bufio.Reader
	// stderr is the file that the shell and its jobs complain to.
	stderr string
}

func openTerminal(t *testing.T) terminal {
	home := t.TempDir()
	clone, bin := filepath.Join(home, "guardrail"), filepath.Join(home, "bin")
	copyTree(t, clone)
	t.Setenv("GOBIN", bin)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	shell := exec.Command(testenv.Need(t, "bash"))
	shell.Dir = clone
	keys, _ := shell.StdinPipe()
	screen, _ := shell.StdoutPipe()
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = keys.Close()
		_ = shell.Wait()
	})
	term := terminal{t: t, keys: keys, screen: bufio.NewReader(screen), stderr: filepath.Join(home, "stderr")}
	term.run(fmt.Sprintf("exec 2>%q; trap 'kill $(jobs -p); wait' EXIT", term.stderr))
	return term
}

// run returns what a command prints, and whether it succeeded.
func (term terminal) run(command string) (out string, ok bool) {
	fmt.Fprintf(term.keys, "%s\nprintf '\\0%%s\\n' $?\n", command)
	out, _ = term.screen.ReadString(0)
	status, _ := term.screen.ReadString('\n')
	return strings.TrimSuffix(out, "\x00"), status == "0\n"
}

func (term terminal) follow(s step) {
	out, ok := term.run(s.command)
	if !s.isMetBy(out, ok) {
		term.t.Fatalf("$ %s\n%s%s\nwant:\n%s", s.command, out, term.complaints(), s.want)
	}
	if server := listenFlag.FindStringSubmatch(s.command); server != nil {
		term.await("a server at "+server[1], func() bool { return isListening(server[1]) })
	}
}

// addTo appends to a file, and gives the server time to reload if that is its policy.
func (term terminal) addTo(file, text string) {
	reloads := func() int { return strings.Count(term.complaints(), "reloaded") }
	before := reloads()
	term.follow(step{command: fmt.Sprintf("cat >> %s <<'END'\n\n%sEND", file, text)})
	if file == "guardrail.toml" {
		term.await("a reload", func() bool { return reloads() > before })
	}
}

func (term terminal) await(what string, happened func() bool) {
	deadline := time.Now().Add(2 * time.Minute)
	for !happened() {
		if time.Now().After(deadline) {
			term.t.Fatalf("waited in vain for %s:\n%s", what, term.complaints())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (term terminal) complaints() string {
	text, _ := os.ReadFile(term.stderr)
	return string(text)
}

func isListening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	return conn.Close() == nil
}
