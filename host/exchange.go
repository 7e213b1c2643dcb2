package host

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Checker is a Host or an Exchange.
type Checker interface {
	Check(ctx context.Context, req Request) Decision
}

// Exchange spans the checks of one turn of a conversation, under one version of the policy. What its Input masks,
// its ToolCall, Output and Stream restore. It is safe for concurrent use, and makes one check at a time.
type Exchange struct {
	run RunContext

	mu sync.Mutex
	// engine is nil after End.
	engine *chain.Exchange
}

// ErrEnded is the cause of every error from an Exchange after its End.
var ErrEnded = errors.New("the exchange has ended")

// Begin starts an exchange. Call its End, since Close waits for that.
func (h *Host) Begin(run RunContext) (*Exchange, error) {
	x := &Exchange{run: run}
	viewed, err := contextView(&x.run)
	if err != nil {
		return nil, chain.Refuse(err).Err()
	}
	version, err := h.engine().Pin()
	if err != nil {
		return nil, chain.Refuse(err).Err()
	}
	x.engine = version.Begin(viewed)
	return x, nil
}

// End finishes the exchange. Unless the reply was delivered, it gives back the counts and approvals that the checks
// since the last Input have spent. Only the first call counts, so End(false) can be deferred.
func (x *Exchange) End(delivered bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.engine != nil {
		x.engine.End(context.Background(), delivered)
		x.engine.Release()
		x.engine = nil
	}
}

// Check is Host.Check with the exchange's RunContext in place of the request's. Only a Usage there counts, and
// Messages. Without those, guards look back on the messages that last passed.
func (x *Exchange) Check(ctx context.Context, req Request) Decision {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.engine == nil {
		return chain.Failed(req.Stage, "", ErrEnded)
	}
	given := req.Context
	req.Context = x.run
	req.Context.Usage = cmp.Or(given.Usage, x.run.Usage)
	if given.Messages != nil || x.engine.History != nil {
		req.Context.Messages = given.Messages
	}
	r, err := req.view()
	if err != nil {
		return chain.Failed(req.Stage, "", err)
	}
	return x.engine.Step(ctx, r)
}

// Input checks the messages that are about to go to a model. InputAs takes an Exchange too.
func (x *Exchange) Input(ctx context.Context, messages []Message) ([]Message, error) {
	return InputAs(ctx, x, messages, RunContext{})
}

// Trajectory checks the run so far.
func (x *Exchange) Trajectory(ctx context.Context, messages []Message) ([]Message, error) {
	return TrajectoryAs(ctx, x, messages, RunContext{})
}

// ToolCall restores a call's arguments and checks it, before the tool runs.
func (x *Exchange) ToolCall(ctx context.Context, tool Tool) (Tool, error) {
	return checkTool(ctx, x, StageToolCall, tool, RunContext{})
}

// ToolResult checks what a tool returned, before a model reads it.
func (x *Exchange) ToolResult(ctx context.Context, tool Tool) (Tool, error) {
	return checkTool(ctx, x, StageToolResult, tool, RunContext{})
}

// Output restores a model's answer and checks it.
func (x *Exchange) Output(ctx context.Context, output string) (string, error) {
	return OutputAs(ctx, x, output, RunContext{})
}
