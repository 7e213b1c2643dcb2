//go:build unix

package mcp

import (
	"os"
	"syscall"
)

// The child leads a process group, so that these reach what a launcher such as npx has started too.

func terminate(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }

func kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	_ = p.Kill()
}
