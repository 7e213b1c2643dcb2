package cases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/table"
	"github.com/guardrail/guardrail/internal/engine/view"
)

var subjects = []string{"text", "output", "tool", "request", "messages"}

// subjectOf returns the key that holds a case's subject. Beside an output or a tool, messages are the transcript.
func subjectOf(t *table.Table) (string, error) {
	given := slices.DeleteFunc(slices.Clone(subjects), func(key string) bool { return !t.Has(key) })
	switch {
	case !t.Has("tool") && (t.Has("arguments") || t.Has("result")):
		return "", errors.New(`"arguments" and "result" need "tool", the tool's name`)
	case len(given) == 0:
		return "", fmt.Errorf("it needs a subject: %s", suggest.List(subjects))
	case len(given) == 1, given[1] == "messages" && (given[0] == "output" || given[0] == "tool"):
		return given[0], nil
	}
	return "", fmt.Errorf("give %q or %q, not both", given[0], given[1])
}

func (c *Case) readRequest(t *table.Table) error {
	subject, err := subjectOf(t)
	if err != nil {
		return err
	}
	if subject == "request" {
		if t.Has("stage") || t.Has("context") {
			return errors.New(`"request" is the whole request; put its stage and context inside it`)
		}
		c.request, c.fault = view.Parse([]byte(table.Get[string](t, "request", "a string of JSON")))
		return nil
	}
	stage := abi.Stage(strings.ToLower(t.String("stage")))
	if t.Has("stage") && !slices.Contains(abi.Stages(), stage) {
		return suggest.Unknown("stage", stage, abi.Stages())
	}

	stages := stagesOf(subject, t)
	stage = cmp.Or(stage, stages[0])
	if !slices.Contains(stages, stage) {
		return fmt.Errorf("the %s stage would not check this case's %q; its stage can be %s", stage, subject, suggest.List(stages))
	}
	values := map[string]jsondoc.Value{}
	for _, key := range []string{"messages", "output", "arguments", "result", "context"} {
		if values[key], err = asJSON(t, key); err != nil {
			return fmt.Errorf("the request cannot be written as JSON: %w", err)
		}
	}
	c.plain = subject == "text" || subject == "tool"
	c.request, c.fault = build(t, stage, values)
	return nil
}

// stagesOf lists the stages that would check a subject. The first is the default.
func stagesOf(subject string, t *table.Table) []abi.Stage {
	switch {
	case subject == "text":
		return []abi.Stage{abi.Input, abi.Trajectory, abi.Output, abi.ToolResult}
	case subject == "output":
		return []abi.Stage{abi.Output}
	case subject == "tool" && t.Has("result"):
		return []abi.Stage{abi.ToolResult}
	case subject == "tool":
		return []abi.Stage{abi.ToolCall}
	}
	return []abi.Stage{abi.Input, abi.Trajectory}
}

func asJSON(t *table.Table, key string) (jsondoc.Value, error) {
	if !t.Has(key) {
		return jsondoc.Value{}, nil
	}
	raw, err := json.Marshal(t.Values[key])
	if err != nil {
		return jsondoc.Value{}, err
	}
	return jsondoc.Parse(raw)
}

func build(t *table.Table, stage abi.Stage, values map[string]jsondoc.Value) (*view.Request, error) {
	run, err := view.ReadContext(values["context"])
	if err != nil {
		return nil, err
	}
	if t.Has("text") {
		return view.Plain(stage, "", t.String("text"), run)
	}
	r := &view.Request{Stage: stage, Context: run}
	if t.Has("output") {
		r.Output = []jsondoc.Value{values["output"]}
	}
	if t.Has("tool") {
		r.Tool = &view.Tool{Name: t.String("tool"), Arguments: values["arguments"], Result: values["result"]}
	}
	if t.Has("messages") {
		if r.History, err = format.Messages(values["messages"]); err != nil {
			return nil, err
		}
	}
	return r, r.Validate()
}
