// Package hook answers the hooks of coding agents.
//
// An [Agent] knows one agent's names and shapes, and nothing else. For all of them a [Hook] reads the event,
// reaches an outcome within its time, and has the agent's format word it. Whatever goes wrong is an outcome too,
// since an agent takes a hook that says nothing for a pass.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// Agent is the format of one coding agent's hooks.
type Agent struct {
	Name string
	// events has what each event that the agent may send is about.
	events map[string]moment
	// canAsk is true if the agent can put a call to its user.
	canAsk bool
	// adapt completes an event with what the agent gives in a way of its own. It may be nil.
	adapt func(*event)
	// readThreads returns the conversations of the event's session.
	readThreads func(context.Context, *event) (*session, error)
	// word returns what to print for an outcome other than a pass.
	word func(*event, outcome) *Reply

	// projectVariable holds the project's folder, if the agent sets one.
	projectVariable string
	// settingsFile is where a project lists its hooks, and command is what to list there.
	settingsFile, command string
	// Reminder is what the user must still do after an install.
	Reminder string
}

// Agents lists the formats.
var Agents = []*Agent{ClaudeCode, Codex, Gemini}

// Hook answers one event.
type Hook struct {
	Agent *Agent
	Load  func(...host.Option) (*host.Host, error)
	// Timeout covers the reading of the event too. Zero is no limit.
	Timeout time.Duration

	Tenant, ProjectDir, Home string
	// CacheDir, if set, is where calls leave notes that save later ones work.
	CacheDir string
	// Audit, if set, records what does not pass.
	Audit *audit.Log
}

// An action is what the agent is to do with the subject of an event.
type action int

const (
	refuse action = iota
	pass
	// ask puts a call to the user.
	ask
	// replace goes on with a masked result.
	replace
)

type outcome struct {
	action action
	reason string
	// masked is the tool as the guards have changed it, if they have.
	masked *view.Tool
}

// Reply is what to print for the agent.
type Reply struct {
	Continue   *bool     `json:"continue,omitempty"`
	StopReason string    `json:"stopReason,omitempty"`
	Decision   string    `json:"decision,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Specific   *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event          string `json:"hookEventName"`
	Permission     string `json:"permissionDecision,omitempty"`
	Reason         string `json:"permissionDecisionReason,omitempty"`
	UpdatedInput   any    `json:"updatedInput,omitempty"`
	UpdatedOutput  any    `json:"updatedToolOutput,omitempty"`
	SuppressPrompt bool   `json:"suppressOriginalPrompt,omitempty"`
}

// Answer judges the event in r. A pass has no reply, since "allow" would skip the user's own permission prompt.
// An error comes with a reply that refuses. The process must print it and exit with status 2, the only one that blocks.
func (h *Hook) Answer(ctx context.Context, r io.Reader) (*Reply, error) {
	if h.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, h.Timeout, fmt.Errorf("no verdict within %s", h.Timeout))
		defer cancel()
	}
	e, err := within(ctx, func() (event, error) { return h.Agent.read(r) })
	if e.moment == ending {
		return nil, nil
	}
	var o outcome
	if err == nil {
		o, err = within(ctx, func() (outcome, error) { return h.judge(ctx, e) })
	}
	if err != nil {
		o = outcome{action: refuse, reason: err.Error()}
		h.recordFailure(&e, err)
	}
	h.leaveReceipt(&e, o)
	if o.action == pass {
		return nil, nil
	}
	return h.Agent.word(&e, o), err
}

// recordFailure records a refusal that no check has made.
func (h *Hook) recordFailure(e *event, err error) {
	_, recorded := errors.AsType[*host.GuardError](err)
	if h.Audit != nil && !recorded {
		h.Audit.Event(string(host.Error), "request_id", audit.RequestID(e.toolID), "tool", audit.AsName(e.toolName),
			"stage", string(stages[e.moment]), "guard", "", "verdict", string(host.Error),
			"tenant", h.Tenant, "run_id", e.sessionID, "session_id", e.sessionID, "reason", err.Error())
	}
}

var stages = map[moment]abi.Stage{
	prompting: abi.Input, beforeTool: abi.ToolCall, afterTool: abi.ToolResult, afterFailure: abi.ToolResult, beforeModel: abi.ToolResult,
}

// within gives up on f even where a context cannot stop it, as in reading input or compiling.
func within[T any](ctx context.Context, f func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("the hook failed with a %T; please report this", cause)
			}
			done <- r
		}()
		r.value, r.err = f()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
