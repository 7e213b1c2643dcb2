package cases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/table"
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
		c.request = []byte(table.Get[string](t, "request", "a string of JSON"))
		return nil
	}
	stage := abi.Stage(strings.ToLower(t.String("stage")))
	if t.Has("stage") && !slices.Contains(abi.Stages(), stage) {
		return suggest.Unknown("stage", stage, abi.Stages())
	}

	request, stages := map[string]any{}, []abi.Stage{abi.Input, abi.Trajectory}
	switch subject {
	case "text":
		stages = append(stages, abi.Output, abi.ToolResult)
		request, c.subject = document.Plain(stage, "", t.String("text"))
	case "output":
		request["output"], stages = t.Values["output"], []abi.Stage{abi.Output}
	case "tool":
		tool := map[string]any{"name": t.String("tool")}
		copyKeys(tool, t, "arguments", "result")
		request["tool"], c.subject, stages = tool, "/tool/arguments", []abi.Stage{abi.ToolCall}
		if t.Has("result") {
			c.subject, stages = "/tool/result", []abi.Stage{abi.ToolResult}
		}
	}
	if stage = cmp.Or(stage, stages[0]); !slices.Contains(stages, stage) {
		return fmt.Errorf("the %s stage would not check this case's %q; its stage can be %s", stage, subject, suggest.List(stages))
	}
	request["stage"] = stage
	copyKeys(request, t, "messages", "context")
	if c.request, err = json.Marshal(request); err != nil {
		return fmt.Errorf("the request cannot be written as JSON: %w", err)
	}
	return nil
}

func copyKeys(to map[string]any, from *table.Table, keys ...string) {
	for _, key := range keys {
		if from.Has(key) {
			to[key] = from.Values[key]
		}
	}
}
