package host

import (
	"encoding/json"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Stage is the point in a run at which guards are asked.
type Stage = abi.Stage

// The stages.
const (
	StageInput      = abi.Input
	StageOutput     = abi.Output
	StageToolCall   = abi.ToolCall
	StageToolResult = abi.ToolResult
	StageTrajectory = abi.Trajectory
)

// Request is one thing to check. Its values are read as encoding/json would write them,
// so they can be a client library's own types, or json.RawMessage. A []byte is text.
type Request struct {
	Stage Stage
	// Messages is a list in OpenAI's or Anthropic's format: the subject at the input and trajectory stages.
	Messages any
	// Output is the subject at the output stage.
	Output any
	// Tool is the subject at the tool_call and tool_result stages.
	Tool    *Tool
	Context RunContext
}

// Tool is a tool call, with its result at the tool_result stage.
type Tool struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Arguments is an object, or a string that holds one.
	Arguments any `json:"arguments,omitempty"`
	Result    any `json:"result,omitempty"`
}

func (r *Request) view() (*view.Request, error) {
	run, err := contextView(&r.Context)
	if err != nil {
		return nil, err
	}
	out := &view.Request{Stage: r.Stage, Context: run}
	messages := r.Messages
	if messages == nil && r.Stage != StageInput && r.Stage != StageTrajectory {
		messages = r.Context.Messages
	}
	if out.History, err = history(messages); err != nil {
		return nil, err
	}
	if r.Output != nil {
		output, err := indexed("output", r.Output)
		if err != nil {
			return nil, err
		}
		out.Output = []jsondoc.Value{output}
	}
	if r.Tool != nil {
		if out.Tool, err = r.Tool.view(r.Stage); err != nil {
			return nil, err
		}
	}
	return out, out.Validate()
}

func history(messages any) (*transcript.Transcript, error) {
	list, err := indexed("messages", messages)
	if err != nil || !list.IsSet() {
		return nil, err
	}
	return format.Messages(list)
}

func (t *Tool) view(stage Stage) (*view.Tool, error) {
	arguments, err := indexed("arguments", t.Arguments)
	out := &view.Tool{ID: t.ID, Name: t.Name, Arguments: arguments}
	if err != nil || stage != StageToolResult {
		return out, err
	}
	result := t.Result
	if result == nil {
		result = json.RawMessage(jsondoc.Null)
	}
	out.Result, err = indexed("result", result)
	return out, err
}

func contextView(run *RunContext) (*view.Context, error) {
	u := run.Usage
	out := &view.Context{
		RunID: run.RunID, SessionID: run.SessionID, Tenant: run.Tenant, Turn: run.Turn, Live: run,
		StatesUsage: u != Usage{},
		Usage: view.Usage{
			InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, TotalTokens: u.InputTokens + u.OutputTokens,
			CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens, Cost: u.Cost,
		},
	}
	if originals := chain.Originals(run); originals != nil {
		out.Originals = func() (*transcript.Transcript, error) { return history(originals) }
	}
	if run.Deps != nil {
		out.EncodeDeps = func() (jsondoc.Value, error) { return indexed("deps", run.Deps) }
	}
	return out, out.Validate()
}
