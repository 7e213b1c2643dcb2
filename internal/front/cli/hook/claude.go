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
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// ClaudeCode answers one event of Claude Code's hooks.
type ClaudeCode struct {
	Load       func(...host.Option) (*host.Host, error)
	Tenant     string
	ProjectDir string
	Home       string

	event event
	// masked is the last check that passed, as the guards left it.
	masked *view.Request
	// asked is the approval that the user's own permission prompt is to settle.
	asked *host.Approval
}

type event struct {
	name, sessionID, transcriptPath, cwd, permissionMode string
	prompt                                               jsondoc.Value
	tool                                                 view.Tool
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
	switch c.event.name {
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
	case c.event.name == postToolUse:
		return c.afterTool(d, err), err
	case err != nil:
		return nil, err
	case c.event.name == preToolUse:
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
	v, err := jsondoc.Parse(data)
	c.event = event{
		name: v.Member("hook_event_name").Str(), sessionID: v.Member("session_id").Str(), transcriptPath: v.Member("transcript_path").Str(),
		cwd: v.Member("cwd").Str(), permissionMode: v.Member("permission_mode").Str(), prompt: v.Member("prompt"),
		tool: view.Tool{
			ID: v.Member("tool_use_id").Str(), Name: v.Member("tool_name").Str(),
			Arguments: v.Member("tool_input"), Result: v.Member("tool_response"),
		},
	}
	return err
}

func (c *ClaudeCode) decide(ctx context.Context) (host.Decision, error) {
	h, err := c.Load(host.WithApprover(func(_ context.Context, a host.Approval) (bool, error) {
		// Only a call that is about to run can be put to the user.
		if c.event.name == preToolUse {
			c.asked = &a
		}
		return c.asked != nil, nil
	}))
	if err != nil {
		return host.Decision{}, err
	}
	defer h.Close()
	v, err := (*chain.Policies)(h).Pin()
	if err != nil {
		return host.Decision{}, err
	}
	defer v.Release()
	if err := checkState(v.Settings()); err != nil {
		return host.Decision{}, err
	}
	requests, err := c.requests(v.Settings())
	if err != nil {
		return host.Decision{}, err
	}
	x := v.Begin(requests[0].Context)
	var d host.Decision
	for _, r := range requests {
		if c.masked, d = x.Check(ctx, r); d.Verdict != host.Pass {
			break
		}
	}
	x.End(ctx, d.Verdict == host.Pass)
	return d, nil
}

// checkState refuses guards that would start from zero in each of these short processes.
func checkState(p *policy.Policy) error {
	for _, g := range p.Guards {
		config, _ := jsondoc.Parse(g.Config)
		switch {
		case slices.Contains(g.Grant, policy.GrantCounter) && p.Store.URL == policy.InMemory:
			return fmt.Errorf(`%s: %s counts calls, but each hook call is a new process; remove url = "memory" from [store]`, g.File, g.Name)
		case g.Guard == "budget" && config.At("/max_cost").Kind() != abi.Absent:
			return fmt.Errorf("%s: %s sets max_cost, but a hook is told no costs; limit tokens instead", g.File, g.Name)
		}
	}
	return nil
}

func (c *ClaudeCode) stages() ([]abi.Stage, error) {
	switch e := c.event; {
	case e.name == userPromptSubmit && e.prompt.Kind() == abi.String:
		return []abi.Stage{abi.Input}, nil
	case e.name == preToolUse && e.tool.Arguments.Kind() != abi.Absent:
		return []abi.Stage{abi.Trajectory, abi.ToolCall}, nil
	case e.name == postToolUse && e.tool.Result.Kind() != abi.Absent:
		return []abi.Stage{abi.ToolResult}, nil
	}
	return nil, errors.New(`the hook's input lacks its "prompt", "tool_input" or "tool_response"`)
}

func (c *ClaudeCode) requests(p *policy.Policy) ([]*view.Request, error) {
	e := c.event
	stages, err := c.stages()
	if err != nil {
		return nil, err
	}
	deps := jsondoc.Object{}.Text("cwd", e.cwd).Text("home", c.Home).Text("permission_mode", e.permissionMode).Text("project_dir", c.ProjectDir)
	run := &view.Context{RunID: e.sessionID, SessionID: e.sessionID, Tenant: c.Tenant, Deps: jsondoc.Assembled(deps.JSON())}
	past, err := history(run, p, stages, e)
	if err != nil {
		return nil, err
	}
	var requests []*view.Request
	for _, stage := range stages {
		r := &view.Request{Stage: stage, Context: run, History: past, Tool: &e.tool}
		if stage == abi.Input {
			r.History, r.Tool = format.UserText(e.prompt), nil
		}
		if stage == abi.Trajectory && past == nil {
			continue
		}
		if err := r.Validate(); err != nil {
			return nil, chain.Failed(stage, "", err).Err()
		}
		requests = append(requests, r)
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
		out.UpdatedInput = c.masked.Tool.Arguments.JSON()
	}
	return &Reply{Specific: out}
}

// afterTool replaces the result, because the tool has run and a block alone would still let the model read it.
func (c *ClaudeCode) afterTool(d host.Decision, err error) *Reply {
	out := &specific{Event: postToolUse}
	switch {
	case err == nil && d.Redacted:
		out.UpdatedOutput = json.RawMessage(c.masked.Tool.Result.JSON())
		return &Reply{Specific: out}
	case err == nil && d.Verdict == host.Pass:
		return nil
	}
	var result any
	if json.Unmarshal(c.event.tool.Result.JSON(), &result) == nil {
		out.UpdatedOutput = withheld(result)
	}
	if err != nil {
		return &Reply{Decision: "block", Reason: err.Error(), Specific: out}
	}
	return &Reply{Decision: "block", Reason: explain(d), Specific: out}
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
