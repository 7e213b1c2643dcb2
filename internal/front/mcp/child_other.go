//go:build !unix

package mcp

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func terminate(p *os.Process) { kill(p) }

func kill(p *os.Process) { _ = p.Kill() }
