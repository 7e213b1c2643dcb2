package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// subjects returns the fields that can hold what a row checks.
func (o Options) subjects() []string {
	if o.TextField != "" {
		return []string{o.TextField}
	}
	return []string{"text", "request", "output", "tool", "messages"}
}

func (o Options) uses(field string) bool {
	return field != "" && slices.Contains(append(o.subjects(), "id", "stage", "context", o.LabelField, o.GroupField), field)
}

// structured returns an object or an array, which a cell or an exported log holds as a string.
func (f fields) structured(name string) (json.RawMessage, error) {
	v := f[name]
	if v.Type != gjson.String {
		return json.RawMessage(v.Raw), nil
	}
	if _, err := document.ParseValue([]byte(v.Str)); err != nil {
		return nil, fmt.Errorf("%q must hold JSON", name)
	}
	return json.RawMessage(v.Str), nil
}

func (o Options) requests(f fields, place Place) (iter.Seq[[]byte], error) {
	given := slices.DeleteFunc(o.subjects(), func(name string) bool { return !f[name].Exists() })
	if len(given) == 0 {
		return nil, fmt.Errorf("the row has no %q and no request; add it, or use --text-field", o.subjects()[0])
	}
	subject := given[0]
	if len(given) > 1 && (subject == "text" || subject == "request") {
		return nil, fmt.Errorf("the row has both %q and %q; remove one, or choose with --text-field", subject, given[1])
	}
	stage, request := cmp.Or(abi.Stage(fold(f["stage"].String())), o.Stage), map[string]any{}
	switch subject {
	case cmp.Or(o.TextField, "text"):
		if f[subject].IsObject() || f[subject].IsArray() {
			return nil, fmt.Errorf("%q must be a string", subject)
		}
		if stage == abi.ToolCall && o.Tool == "" {
			return nil, errors.New("a text at the tool_call stage needs --tool NAME")
		}
		request, _ = document.Plain(cmp.Or(stage, abi.Input), o.Tool, f[subject].String())
		given = nil
	case "request":
		return o.nestedRequests(f, place)
	}
	for _, name := range append(given, "context") {
		var err error
		if name == "output" {
			request[name] = json.RawMessage(f[name].Raw)
		} else if f[name].Exists() {
			request[name], err = f.structured(name)
		}
		if err != nil {
			return nil, err
		}
	}

	natural := naturalStage(request)
	stage = cmp.Or(stage, natural)
	switch {
	case f["stage"].Exists(), stage == natural:
	case subject == "messages" && stage != abi.Trajectory:
		return replay(request, stage, place)
	case subject != "messages":
		return nil, fmt.Errorf(`--stage %s would not check this row's %q; give the row its own "stage"`, stage, subject)
	}
	request["stage"] = stage
	return slices.Values([][]byte{document.Encode(request)}), nil
}

// nestedRequests reads "request". One that names no stage, such as a logged chat request, is read like a row.
func (o Options) nestedRequests(f fields, place Place) (iter.Seq[[]byte], error) {
	whole, err := f.structured("request")
	if err != nil || gjson.GetBytes(whole, "stage").Exists() {
		return slices.Values([][]byte{whole}), err
	}
	inner := fields{"stage": f["stage"], "context": f["context"]}
	for _, name := range []string{"output", "tool", "messages", "context"} {
		if v := gjson.GetBytes(whole, name); v.Type != gjson.Null {
			inner[name] = v
		}
	}
	return o.requests(inner, place)
}

func naturalStage(request map[string]any) abi.Stage {
	tool, _ := request["tool"].(json.RawMessage)
	switch stage, _ := request["stage"].(abi.Stage); {
	case stage != "":
		return stage
	case request["output"] != nil:
		return abi.Output
	case gjson.GetBytes(tool, "result").Exists():
		return abi.ToolResult
	case tool != nil:
		return abi.ToolCall
	}
	return abi.Input
}
