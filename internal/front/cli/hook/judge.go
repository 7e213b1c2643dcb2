package hook

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// A trial is the checks of one event.
type trial struct {
	*Hook
	event    *event
	requests []*view.Request
	// asked is the approval that the user's own permission prompt is to settle.
	asked *host.Approval
}

func (h *Hook) judge(ctx context.Context, e event) (outcome, error) {
	t := &trial{Hook: h, event: &e}
	if err := t.plan(); err != nil || len(t.requests) == 0 {
		return outcome{action: pass}, err
	}
	loaded, err := h.Load(host.WithApprover(t.approve), host.WithObserver(audit.Observe), t.narrow)
	if err != nil {
		return outcome{}, err
	}
	defer loaded.Close()
	v, err := (*chain.Policies)(loaded).Pin()
	if err != nil {
		return outcome{}, err
	}
	defer v.Release()
	x := v.Begin(t.requests[0].Context)
	if err := checkState(x.Settings()); err != nil {
		return outcome{}, err
	}
	if err := t.addHistory(ctx, x.Settings()); err != nil {
		return outcome{}, err
	}
	if h.Audit != nil {
		ctx, _ = h.Audit.Follow(audit.WithRequest(ctx, e.toolID), x)
	}
	o, err := t.check(ctx, x)
	x.End(ctx, o.action != refuse)
	return o, err
}

// narrow has a load do only what the event's checks need.
func (t *trial) narrow(o *chain.Options) { o.Only, o.Brief = t.meets, true }

// plan lists the event's checks.
func (t *trial) plan() (err error) {
	e := t.event
	switch e.moment {
	case beforeTool:
		t.add(abi.Trajectory, &e.tools[0])
		t.add(abi.ToolCall, &e.tools[0])
		return nil
	case beforeModel:
		e.tools = slices.DeleteFunc(e.tools, func(tool view.Tool) bool { return t.takeReceipt(e, tool.ID) })
	case prompting, compacting:
		if t.Agent == ClaudeCode {
			e.tools, err = stoppedResults(e.transcriptPath)
		}
	default:
	}
	for i := range e.tools {
		t.add(abi.ToolResult, &e.tools[i])
	}
	if e.moment == prompting {
		t.add(abi.Input, nil).History = format.UserText(e.body.Member("prompt"))
	}
	return err
}

func (t *trial) add(stage abi.Stage, tool *view.Tool) *view.Request {
	e := t.event
	deps := jsondoc.Object{}.
		Text("agent", t.Agent.Name).
		Text("cwd", e.cwd).
		Text("home", t.Home).
		Add("instructions", strconv.AppendBool(nil, t.readsInstructions(tool))).
		Text("permission_mode", e.body.Member("permission_mode").Str()).
		Text("project_dir", t.ProjectDir)
	run := &view.Context{RunID: e.sessionID, SessionID: e.sessionID, Tenant: t.Tenant, Deps: jsondoc.Assembled(deps.JSON())}
	run.Model = e.body.Member("model")
	r := &view.Request{Stage: stage, Context: run, Tool: tool}
	t.requests = append(t.requests, r)
	return r
}

// approve lets the chain go on, so that a later guard can still block. What comes of the question is settled afterwards.
func (t *trial) approve(_ context.Context, a host.Approval) (bool, error) {
	t.asked = &a
	return true, nil
}

func (t *trial) check(ctx context.Context, x *chain.Exchange) (outcome, error) {
	var o outcome
	for _, r := range t.requests {
		if r.Stage == abi.Trajectory && r.History == nil {
			continue
		}
		if err := r.Validate(); err != nil {
			return outcome{}, fmt.Errorf("the hook's input: %w", err)
		}
		_, d := x.Check(ctx, r)
		if d.Verdict == host.Error {
			return outcome{}, d.Err()
		}
		o = t.outcomeOf(d)
		if o.action != refuse {
			continue
		}
		if r.Stage == abi.ToolResult && t.event.moment != afterTool {
			o.reason += ". " + stillInSession
		}
		break
	}
	return o, nil
}

const stillInSession = "A tool's output that the policy refuses is in this conversation, and no hook can take it out. " +
	"Start a new one with /clear, or change the policy"

func (t *trial) outcomeOf(d host.Decision) outcome {
	o := outcome{action: refuse}
	if d.Stage == abi.ToolResult && chain.Withheld(d) {
		// A bare notice would not fit the tool's schema, and the agent would show the result as it was.
		o.reason = transcript.Notice
		return o
	}
	if d.Redacted {
		o.masked = chain.Masked(d).Tool
	}
	mayAsk := t.event.moment == beforeTool && t.Agent.canAsk
	switch {
	case d.Verdict != host.Pass && d.Reply != "":
		o.reason = d.Message + ". " + d.Reply
	case d.Verdict != host.Pass:
		o.reason = d.Message
	case t.asked != nil:
		o.reason = (&host.NeedsApproval{Stage: t.asked.Stage, Reason: t.asked.Reason}).Error()
		if mayAsk {
			o.action = ask
		} else {
			o.reason += ". This needs a person's approval, which the hook cannot ask for here"
		}
	case !d.Redacted:
		o.action = pass
	case t.event.moment == afterTool:
		o.action = replace
	case mayAsk:
		// Masks would end up in a file or a command, so the user must see them first.
		o.action, o.reason = ask, "tool_call guardrail: parts of the input were masked"
	default:
		o.reason = fmt.Sprintf("%s guardrail: it holds text that the policy masks, and the hook cannot rewrite it", d.Stage)
	}
	return o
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
