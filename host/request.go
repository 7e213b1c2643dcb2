package host

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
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

// RunContext describes the run that a request belongs to.
type RunContext struct {
	RunID     string `json:"run_id,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Tenant    string `json:"tenant,omitempty"`
	Turn      int    `json:"turn,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	// Deps is the caller's own data. It is encoded only if a Wasm guard or a when key reads it.
	Deps any `json:"deps,omitempty"`
	// Messages is the transcript so far, for guards that look back from an output or a tool call.
	// A request's own Messages take its place.
	Messages any `json:"-"`
}

// Usage is what a run has spent so far.
type Usage struct {
	InputTokens      int64   `json:"input_tokens,omitempty"`
	OutputTokens     int64   `json:"output_tokens,omitempty"`
	CacheReadTokens  int64   `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int64   `json:"cache_write_tokens,omitempty"`
	Cost             float64 `json:"cost,omitempty"`
}

// An encoder writes JSON and keeps the first fault.
type encoder struct {
	document.Draft
	err error
}

func (e *encoder) member(name string, v any) {
	if last := e.JSON[len(e.JSON)-1]; last != '{' {
		e.JSON = append(e.JSON, ',')
	}
	e.JSON = append(document.AppendQuote(e.JSON, name), ':')
	if err := e.value(v); err != nil && e.err == nil {
		e.err = fmt.Errorf("%q cannot be written as JSON: %w", name, err)
	}
}

// value has short cuts for the common types, since encoding/json would cost more than most guards.
func (e *encoder) value(v any) error {
	switch v := v.(type) {
	case string:
		e.Quote(v)
	case []byte:
		return e.value(string(v))
	case json.RawMessage:
		if _, err := document.ParseValue(v); err != nil {
			return err
		}
		e.JSON = append(e.JSON, v...)
	case []Message:
		e.messages(v)
	default:
		out := bytes.NewBuffer(e.JSON)
		enc := json.NewEncoder(out)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(v); err != nil {
			return err
		}
		e.JSON = bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	}
	return nil
}

func encode(v any) ([]byte, error) {
	var e encoder
	if err := e.value(v); err != nil {
		return nil, err
	}
	return e.JSON, e.err
}

func (r *Request) parse() (*document.Request, error) {
	var e encoder
	e.JSON = append(make([]byte, 0, 64), '{')
	e.member("stage", string(r.Stage))
	if r.Messages != nil {
		e.member("messages", r.Messages)
	} else if r.Context.Messages != nil && r.Stage != StageInput && r.Stage != StageTrajectory {
		e.member("messages", r.Context.Messages)
	}
	if r.Output != nil {
		e.member("output", r.Output)
	}
	if r.Tool != nil {
		e.tool(r.Tool, r.Stage)
	}
	run := r.Context
	if run.Deps, run.Messages = nil, nil; run != (RunContext{}) {
		e.member("context", run)
	}
	if e.err != nil {
		return nil, e.err
	}
	e.JSON = append(e.JSON, '}')
	doc, err := e.Parse()
	if deps := r.Context.Deps; err == nil && deps != nil {
		doc.EncodeDeps = func() ([]byte, error) { return encode(deps) }
	}
	return doc, err
}

func (e *encoder) tool(t *Tool, stage Stage) {
	e.JSON = append(e.JSON, `,"tool":{`...)
	if t.ID != "" {
		e.member("id", t.ID)
	}
	e.member("name", t.Name)
	if t.Arguments != nil {
		e.member("arguments", t.Arguments)
	}
	if stage == StageToolResult {
		e.member("result", t.Result)
	}
	e.JSON = append(e.JSON, '}')
}
