package chain

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

const (
	writerPoll = 50 * time.Millisecond
	// A reload can refuse soon, since the old policy serves on.
	reloadPatience = 2 * time.Second
	// A command that starts has no other policy. So it takes a file that has lain still for idleWriter as finished:
	// scripts often keep open the temporary file that they wrote.
	idleWriter    = 10 * time.Second
	startPatience = 15 * time.Second
)

// readFinished is readPolicy, but waits for files that are still being saved: half a policy can be a valid one with
// fewer guards. A Go program's first load does not, as the writer may be that program.
func (h *Policies) readFinished(ctx context.Context) (*policy.Policy, error) {
	starting := h.current == nil
	if starting && !h.options.Durable {
		return h.readPolicy()
	}
	deadline := time.Now().Add(reloadPatience)
	if starting {
		deadline = time.Now().Add(startPatience)
	}
	for {
		p, err := h.readPolicy()
		if err != nil || p.Unfinished == "" {
			return p, err
		}
		if starting && isIdle(p.Unfinished) {
			return p, nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("%s: a program has it open for writing, so it may be half saved; try again when that is done", p.Unfinished)
		}
		time.Sleep(writerPoll)
	}
}

func isIdle(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) > idleWriter
}
