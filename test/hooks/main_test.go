//go:build realagents

// Package hooks_test runs the real coding agents under our hooks, against a scripted model.
//
// Everything runs in a network namespace that has only loopback, with an empty home and a made-up key.
// The script calls only file and MCP tools, so no shell command can run even if a hook fails.
package hooks_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/guardrail/guardrail/internal/front/cli"
)

const isolated = "GUARDRAIL_AGENTS_ISOLATED"

func TestMain(m *testing.M) {
	testscript.Main(isolating{m}, map[string]func(){"guardrail": func() { os.Exit(cli.Main()) }})
}

// isolating runs the tests in a process that has a network namespace of its own.
type isolating struct{ *testing.M }

func (m isolating) Run() int {
	if os.Getenv(isolated) != "" {
		return m.M.Run()
	}
	const script = `ip link set lo up && exec "$@"`
	cmd := exec.Command("unshare", append([]string{"--map-root-user", "--net", "sh", "-c", script, "sh"}, os.Args...)...)
	cmd.Env = append(os.Environ(), isolated+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "in a network namespace:", err)
		return 1
	}
	return 0
}

func mustBeIsolated(t *testing.T) {
	devices, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range devices {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network device %s is up, so no agent may run", device.Name)
		}
	}
}
