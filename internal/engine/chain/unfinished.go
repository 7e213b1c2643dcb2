package chain

import (
	"context"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

const (
	writerPatience = 2 * time.Second
	writerPoll     = 50 * time.Millisecond
)

// readFinished is readPolicy, but refuses files that are still being saved: half a policy can be a valid one with
// fewer guards. A program's first load is exempt, as the program may itself hold open a file that it has just written.
func (h *Policies) readFinished(ctx context.Context) (*policy.Policy, error) {
	exempt := h.current == nil && !h.options.Durable
	deadline := time.Now().Add(writerPatience)
	for {
		p, err := h.readPolicy()
		if err != nil || p.Unfinished == "" || exempt {
			return p, err
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("%s: a program has it open for writing, so it may be half saved; try again when that is done", p.Unfinished)
		}
		time.Sleep(writerPoll)
	}
}
