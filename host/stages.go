package host

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Input checks the messages that are about to go to a model.
func (h *Host) Input(ctx context.Context, messages []Message, run RunContext) ([]Message, error) {
	return InputAs(ctx, h, messages, run)
}

// InputAs is Input for messages of another type, such as a client library's.
func InputAs[M any](ctx context.Context, h Checker, messages []M, run RunContext) ([]M, error) {
	d := h.Check(ctx, Request{Stage: StageInput, Messages: messages, Context: run})
	return carried(d, d.Messages, messages)
}

// Trajectory checks a run so far, between an agent's steps.
func (h *Host) Trajectory(ctx context.Context, messages []Message, run RunContext) ([]Message, error) {
	return TrajectoryAs(ctx, h, messages, run)
}

// TrajectoryAs is Trajectory for messages of another type, such as a client library's.
func TrajectoryAs[M any](ctx context.Context, h Checker, messages []M, run RunContext) ([]M, error) {
	d := h.Check(ctx, Request{Stage: StageTrajectory, Messages: messages, Context: run})
	return carried(d, d.Messages, messages)
}

// Output checks a model's final answer.
func (h *Host) Output(ctx context.Context, output string, run RunContext) (string, error) {
	return OutputAs(ctx, h, output, run)
}

// OutputAs checks a typed answer as the JSON that encoding/json makes of it. A redacted answer is
// decoded afresh, so it lacks what JSON leaves out, and it is refused if a mask does not fit its field.
func OutputAs[T any](ctx context.Context, h Checker, output T, run RunContext) (T, error) {
	req := Request{Stage: StageOutput, Output: output, Context: run}
	if req.Output == nil {
		req.Output = json.RawMessage("null")
	}
	d := h.Check(ctx, req)
	return carried(d, d.Output, output)
}

// ToolCall checks a call before the tool runs. Redacted arguments keep their Go type.
func (h *Host) ToolCall(ctx context.Context, tool Tool, run RunContext) (Tool, error) {
	return checkTool(ctx, h, StageToolCall, tool, run)
}

// ToolResult checks what a tool returned, before a model reads it. A redacted result keeps its Go type.
// One that is withheld becomes a notice, as text.
func (h *Host) ToolResult(ctx context.Context, tool Tool, run RunContext) (Tool, error) {
	return checkTool(ctx, h, StageToolResult, tool, run)
}

func checkTool(ctx context.Context, h Checker, stage Stage, tool Tool, run RunContext) (_ Tool, err error) {
	d := h.Check(ctx, Request{Stage: stage, Tool: &tool, Context: run})
	var masked struct{ Arguments, Result json.RawMessage }
	if d.Redacted {
		if err := json.Unmarshal(d.Tool, &masked); err != nil {
			return Tool{}, &GuardError{Stage: stage, Err: err}
		}
	}
	if _, isBytes := tool.Result.([]byte); chain.Withheld(d) && !isBytes {
		// The notice fits no type but text.
		tool.Result = ""
	}
	if stage == StageToolCall {
		tool.Arguments, err = carried(d, masked.Arguments, tool.Arguments)
	} else {
		tool.Result, err = carried(d, masked.Result, tool.Result)
	}
	if err != nil {
		return Tool{}, err
	}
	return tool, nil
}

var errMaskDoesNotFit = errors.New("the redacted value does not fit its Go type; a field that can be masked must be a string")

// carried returns the value to go on with: the caller's own, or masked decoded as the same type.
func carried[T any](d Decision, masked json.RawMessage, original T) (none T, err error) {
	if err := d.Err(); err != nil {
		return none, err
	}
	if !d.Redacted {
		return original, nil
	}
	fresh := reflect.New(reflect.TypeOf(original))
	if text, ok := fresh.Interface().(*[]byte); ok {
		var s string
		err = decode(masked, &s)
		*text = []byte(s)
	} else {
		err = decode(masked, fresh.Interface())
	}
	if err != nil {
		return none, &GuardError{Stage: d.Stage, Err: errMaskDoesNotFit}
	}
	return fresh.Elem().Interface().(T), nil
}
