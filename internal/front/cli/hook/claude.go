// Package hook answers the hooks of coding agents.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// ClaudeCode answers one event of Claude Code's hooks.
type ClaudeCode struct {
	Load       func(...host.Option) (*host.Host, error)
	Tenant     string
	ProjectDir string
	Home       string

	event event
	// asked is the approval that the user's own permission prompt is to settle.
	asked *host.Approval
}

type event struct {
	Name           string          `json:"hook_event_name"`
	SessionID      string          `json:"session_id"`
	TranscriptPath string          `json:"transcript_path"`
	Cwd            string          `json:"cwd"`
	PermissionMode string          `json:"permission_mode"`
	Prompt         *string         `json:"prompt"`
	ToolName       string          `json:"tool_name"`
	ToolUseID      string          `json:"tool_use_id"`
	ToolInput      json.RawMessage `json:"tool_input"`
	ToolResponse   json.RawMessage `json:"tool_response"`
}

// The events that can be guarded.
const (
	preToolUse       = "PreToolUse"
	postToolUse      = "PostToolUse"
	userPromptSubmit = "UserPromptSubmit"
)

// Reply is what to print for Claude Code.
type Reply struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Specific *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event         string          `json:"hookEventName"`
	Permission    string          `json:"permissionDecision,omitempty"`
	Reason        string          `json:"permissionDecisionReason,omitempty"`
	UpdatedInput  json.RawMessage `json:"updatedInput,omitempty"`
	UpdatedOutput any             `json:"updatedToolOutput,omitempty"`
}

// Answer judges the event in r. A pass has no reply, since "allow" would skip the user's own permission
// prompt. After an error the process must exit with status 2, the only one that blocks.
func (c *ClaudeCode) Answer(ctx context.Context, r io.Reader) (*Reply, error) {
	if err := c.read(r); err != nil {
		return nil, fmt.Errorf("the hook's input: %w", err)
	}
	switch c.event.Name {
	case "Stop", "SubagentStop":
		// Blocking these would keep the agent working for ever.
		return nil, nil
	case preToolUse, postToolUse, userPromptSubmit:
	default:
		return nil, fmt.Errorf("the hook's input: the event must be %s, %s or %s", preToolUse, postToolUse, userPromptSubmit)
	}
	d, err := c.decide(ctx)
	if err == nil && d.Verdict == host.Error {
		err = d.Err()
	}
	switch {
	case c.event.Name == postToolUse:
		return c.afterTool(d, err), err
	case err != nil:
		return nil, err
	case c.event.Name == preToolUse:
		return c.beforeTool(d), nil
	case d.Verdict != host.Pass:
		return &Reply{Decision: "block", Reason: explain(d)}, nil
	case d.Redacted:
		return &Reply{Decision: "block", Reason: "input guardrail: the prompt holds text that the policy masks, and a hook cannot rewrite a prompt"}, nil
	}
	return nil, nil
}

func (c *ClaudeCode) read(r io.Reader) error {
	data, err := textfile.ReadAll(textfile.NewReader(r), abi.MaxRequestBytes)
	if err != nil {
		return err
	}
	if _, err := document.ParseValue(data); err != nil {
		return err
	}
	return json.Unmarshal(data, &c.event)
}

func (c *ClaudeCode) decide(ctx context.Context) (host.Decision, error) {
	h, err := c.Load(host.WithApprover(func(_ context.Context, a host.Approval) (bool, error) {
		// Only a call that is about to run can be put to the user.
		if c.event.Name == preToolUse {
			c.asked = &a
		}
		return c.asked != nil, nil
	}))
	if err != nil {
		return host.Decision{}, err
	}
	defer h.Close()
	p := h.Policy()
	if err := checkState(p); err != nil {
		return host.Decision{}, err
	}
	requests, err := c.requests(p)
	if err != nil {
		return host.Decision{}, err
	}
	var d host.Decision
	for _, req := range requests {
		if d = h.Check(ctx, req); d.Verdict != host.Pass {
			break
		}
	}
	return d, nil
}

// checkState refuses guards that would start from zero in each of these short processes.
func checkState(p host.Policy) error {
	for _, g := range p.Guards {
		config, _ := document.ParseValue(g.Config)
		switch {
		case slices.Contains(g.Grant, policy.GrantCounter) && !p.SharedStore:
			return fmt.Errorf("%s: %s counts calls, but each hook call is a new process; add a [store] with a Redis url", g.File, g.Name)
		case g.Guard == "budget" && config.At("/max_cost").Kind() != abi.Absent:
			return fmt.Errorf("%s: %s sets max_cost, but a hook is told no costs; limit tokens instead", g.File, g.Name)
		}
	}
	return nil
}

func (c *ClaudeCode) requests(p host.Policy) ([]host.Request, error) {
	e := c.event
	req := host.Request{Context: host.RunContext{
		RunID: e.SessionID, SessionID: e.SessionID, Tenant: c.Tenant,
		Deps: map[string]string{"cwd": e.Cwd, "project_dir": c.ProjectDir, "home": c.Home, "permission_mode": e.PermissionMode},
	}}
	stages := []host.Stage{host.StageInput}
	switch {
	case e.Name == userPromptSubmit && e.Prompt != nil:
		req.Messages = []host.Message{{Role: "user", Content: *e.Prompt}}
	case e.Name == preToolUse && e.ToolInput != nil:
		stages = []host.Stage{host.StageTrajectory, host.StageToolCall}
		req.Tool = &host.Tool{ID: e.ToolUseID, Name: e.ToolName, Arguments: e.ToolInput}
	case e.Name == postToolUse && e.ToolResponse != nil:
		stages = []host.Stage{host.StageToolResult}
		req.Tool = &host.Tool{ID: e.ToolUseID, Name: e.ToolName, Result: e.ToolResponse}
		if e.ToolInput != nil {
			req.Tool.Arguments = e.ToolInput
		}
	default:
		return nil, errors.New(`the hook's input lacks its "prompt", "tool_input" or "tool_response"`)
	}
	if err := addHistory(&req, p, stages, e); err != nil {
		return nil, err
	}
	var requests []host.Request
	for _, req.Stage = range stages {
		if req.Stage != host.StageTrajectory || req.Messages != nil {
			requests = append(requests, req)
		}
	}
	return requests, nil
}

func explain(d host.Decision) string {
	if d.Reply != "" {
		return d.Message + ". " + d.Reply
	}
	return d.Message
}

func (c *ClaudeCode) beforeTool(d host.Decision) *Reply {
	out := &specific{Event: preToolUse, Permission: "ask"}
	switch {
	case d.Verdict != host.Pass:
		out.Permission, out.Reason = "deny", explain(d)
	case c.asked != nil:
		out.Reason = (&host.NeedsApproval{Stage: c.asked.Stage, Reason: c.asked.Reason}).Error()
	case d.Redacted:
		// Masks would end up in a file or a command, so the user must see them first.
		out.Reason = "tool_call guardrail: parts of the input were masked"
	default:
		return nil
	}
	if d.Redacted {
		out.UpdatedInput = member(d.Tool, "/arguments")
	}
	return &Reply{Specific: out}
}

// afterTool replaces the result, because the tool has run and a block alone would still let the model read it.
func (c *ClaudeCode) afterTool(d host.Decision, err error) *Reply {
	out := &specific{Event: postToolUse}
	switch {
	case err == nil && d.Redacted:
		out.UpdatedOutput = member(d.Tool, "/result")
		return &Reply{Specific: out}
	case err == nil && d.Verdict == host.Pass:
		return nil
	}
	var result any
	if json.Unmarshal(c.event.ToolResponse, &result) == nil {
		out.UpdatedOutput = withheld(result)
	}
	if err != nil {
		return &Reply{Decision: "block", Reason: err.Error(), Specific: out}
	}
	return &Reply{Decision: "block", Reason: explain(d), Specific: out}
}

func member(raw []byte, pointer string) json.RawMessage {
	v, _ := document.ParseValue(raw)
	return v.At(pointer).JSON()
}

// withheld empties a result but keeps its shape and its tags, or Claude Code would discard the replacement.
func withheld(v any) any {
	switch v := v.(type) {
	case string:
		if v != "" {
			return "[withheld by guardrail]"
		}
	case []any:
		for i := range v {
			v[i] = withheld(v[i])
		}
	case map[string]any:
		for key, value := range v {
			if tag, _ := value.(string); len(tag) > 20 || tag == "" || key != "type" && key != "mode" && key != "status" {
				v[key] = withheld(value)
			}
		}
	}
	return v
}
