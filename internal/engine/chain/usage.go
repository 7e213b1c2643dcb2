package chain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

const (
	// runLifetime is how long a run's count of tokens outlives its last reply.
	runLifetime = 24 * time.Hour
	// bytesPerToken turns text into tokens where the upstream gives no count. It is about right for English and Chinese.
	bytesPerToken = 4
)

// CountsTokens reports whether the policy judges a run by its tokens, and the caller leaves the counting to us.
func (x *Exchange) CountsTokens() bool { return x.loaded.readsUsage && !x.Run.StatesUsage }

// recallUsage shows the guards of a request what the earlier turns of its run have spent.
func (x *Exchange) recallUsage(ctx context.Context) *Stop {
	if !x.CountsTokens() || x.keeper.resumes() {
		return nil
	}
	return x.count(ctx, abi.Input, state.Totals{})
}

// addUsage counts a reply whether or not it will pass, since its tokens are spent.
func (x *Exchange) addUsage(ctx context.Context, reply *transcript.Reply) *Stop {
	usage := reply.Usage
	if usage == nil && x.CountsTokens() {
		usage = &transcript.Usage{InputTokens: estimate(x.History)}
		for _, choice := range reply.Choices {
			usage.OutputTokens += estimate(choice.Transcript)
		}
	}
	if usage == nil || x.Run.StatesUsage {
		return nil
	}
	spent := state.Totals{usage.InputTokens, usage.OutputTokens, usage.CacheReadTokens, usage.CacheWriteTokens}
	for i, n := range spent {
		spent[i] = min(max(n, 0), 1<<40)
	}
	if x.keeper.resumes() && x.CountsTokens() && x.Run.RunID != "" {
		// The run was charged when the model wrote the reply.
		spent = state.Totals{}
	}
	return x.count(ctx, abi.Output, spent)
}

func (x *Exchange) count(ctx context.Context, stage abi.Stage, totals state.Totals) *Stop {
	if x.CountsTokens() && x.Run.RunID != "" {
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", x.Run.Tenant, x.Run.RunID))
		var err error
		totals, err = x.host.store.Add(ctx, fmt.Sprintf("%x", digest[:16]), totals, runLifetime)
		if err != nil {
			return storeFailed(stage, err)
		}
	}
	x.Run.Usage = view.Usage{
		InputTokens: totals[0], OutputTokens: totals[1], CacheReadTokens: totals[2], CacheWriteTokens: totals[3],
		TotalTokens: totals[0] + totals[1],
	}
	return nil
}

// storeFailed names the store where a guard's name would stand.
func storeFailed(stage abi.Stage, err error) *Stop {
	return &Stop{Decision: Failed(stage, "store", err), Unchecked: true}
}

func estimate(t *transcript.Transcript) int64 {
	if t == nil {
		return 0
	}
	size := 0
	for _, e := range t.Entries {
		for _, v := range e.Text {
			size += len(v.JSON())
		}
	}
	return int64(size+bytesPerToken-1) / bytesPerToken
}
