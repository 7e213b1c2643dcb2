package view

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// ErrTooLarge refuses a request past abi.MaxRequestBytes.
var ErrTooLarge = fmt.Errorf("the request is larger than %d MiB", abi.MaxRequestBytes>>20)

// Parse reads a request in the JSON form that the CLI and the server take. The result refers to raw.
func Parse(raw []byte) (*Request, error) {
	if len(raw) > abi.MaxRequestBytes {
		return nil, ErrTooLarge
	}
	root, err := jsondoc.Parse(bytes.TrimPrefix(raw, []byte("\uFEFF")))
	if err != nil {
		return nil, err
	}
	return Read(root)
}

// Read is Parse for JSON that has been indexed.
func Read(root jsondoc.Value) (*Request, error) {
	if root.Kind() != abi.Object {
		return nil, errors.New("a request must be a JSON object")
	}
	if err := root.CheckCase("", "stage", "messages", "output", "tool", "context"); err != nil {
		return nil, err
	}
	r, err := Parts{
		Stage:    abi.Stage(root.Member("stage").Str()),
		Messages: root.Member("messages"),
		Output:   root.Member("output"),
		Tool:     root.Member("tool"),
		Context:  root.Member("context"),
	}.Request()
	if err == nil {
		r.sent = root
	}
	return r, err
}

// Parts are the members of a request's JSON form. Any may be absent.
type Parts struct {
	Stage                           abi.Stage
	Messages, Output, Tool, Context jsondoc.Value
	// History stands for Messages that have been read.
	History *transcript.Transcript
}

// Request reads and validates the parts.
func (p Parts) Request() (*Request, error) {
	r := &Request{Stage: p.Stage, History: p.History}
	var err error
	if r.Context, err = ReadContext(p.Context); err != nil {
		return nil, err
	}
	if p.Messages.IsSet() {
		if r.History, err = format.Messages(p.Messages); err != nil {
			return nil, err
		}
	}
	if p.Output.Kind() != abi.Absent {
		r.Output = []jsondoc.Value{p.Output}
	}
	if p.Tool.Kind() == abi.Object {
		r.Tool = readTool(p.Tool)
	}
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return r, nil
}

func readTool(v jsondoc.Value) *Tool {
	return &Tool{ID: v.Member("id").Str(), Name: v.Member("name").Str(), Arguments: v.Member("arguments"), Result: v.Member("result"), sent: v}
}

// Plain returns the request that puts one text to a stage. At the tool_call stage the text is the arguments.
func Plain(stage abi.Stage, tool, text string, run *Context) (*Request, error) {
	r := &Request{Stage: stage, Context: run}
	switch value := jsondoc.String(text); stage {
	case abi.Output:
		r.Output = []jsondoc.Value{value}
	case abi.ToolCall:
		r.Tool = &Tool{Name: tool, Arguments: value}
	case abi.ToolResult:
		r.Tool = &Tool{Name: tool, Result: value}
	default:
		r.History = format.UserText(value)
	}
	return r, r.Validate()
}

// PlainValue returns the value that Plain puts a text in.
func (r *Request) PlainValue() jsondoc.Value {
	switch r.Stage {
	case abi.Output:
		return r.output()
	case abi.ToolCall:
		return r.Tool.Arguments
	case abi.ToolResult:
		return r.Tool.Result
	default:
		return r.History.Body
	}
}

// Validate refuses a request that lacks its stage's subject, or is too large.
func (r *Request) Validate() error {
	if r.Size() > abi.MaxRequestBytes {
		return ErrTooLarge
	}
	switch r.Stage {
	case abi.Input, abi.Trajectory:
		if r.History == nil {
			return fmt.Errorf(`the %s stage needs "messages"`, r.Stage)
		}
	case abi.Output:
		if len(r.Output) == 0 {
			return errors.New(`the output stage needs "output"`)
		}
	case abi.ToolCall, abi.ToolResult:
		if r.Tool == nil {
			return fmt.Errorf(`the %s stage needs "tool", an object`, r.Stage)
		}
		return r.Tool.validate(r.Stage)
	case "":
		return fmt.Errorf(`the request needs "stage", one of %s`, suggest.List(abi.Stages()))
	default:
		return suggest.Unknown("stage", r.Stage, abi.Stages())
	}
	return nil
}

func (t *Tool) validate(stage abi.Stage) error {
	if err := t.sent.CheckCase("tool.", "name", "arguments", "result"); err != nil {
		return err
	}
	if stage == abi.ToolResult {
		if t.Result.Kind() == abi.Absent {
			return errors.New(`the tool_result stage needs "tool.result"`)
		}
		return nil
	}
	if t.Name == "" {
		return errors.New(`the tool_call stage needs "tool.name", a string`)
	}
	for key := range t.sent.Members() {
		// A call may take no arguments, but ones under another key would go unchecked.
		if t.Arguments.Kind() == abi.Absent && !slices.Contains([]string{"id", "name", "type"}, key.Str()) {
			return errors.New(`the tool_call stage needs "tool.arguments"`)
		}
	}
	var err error
	if t.decoded, err = t.Arguments.UnwrapStrictly(); err != nil {
		return fmt.Errorf("tool.arguments: %w", err)
	}
	return nil
}
