package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Checks yields a row's checks: one, or each step of a replayed transcript. A step that is faulty is an error.
type Checks = iter.Seq2[*view.Request, error]

func single(r *view.Request, err error) (Checks, error) {
	return func(yield func(*view.Request, error) bool) { yield(r, nil) }, err
}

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
func (f fields) structured(name string) (jsondoc.Value, error) {
	v := f[name]
	if v.Kind() != abi.String {
		return v, nil
	}
	inner, err := jsondoc.Parse(v.Bytes())
	if err != nil {
		return inner, fmt.Errorf("%q must hold JSON", name)
	}
	return inner, nil
}

func (o Options) requests(f fields, place Place) (Checks, error) {
	given := slices.DeleteFunc(o.subjects(), func(name string) bool { return !f[name].IsSet() })
	if len(given) == 0 {
		return nil, fmt.Errorf("the row has no %q and no request; add it, or use --text-field", o.subjects()[0])
	}
	subject := given[0]
	if len(given) > 1 && (subject == "text" || subject == "request") {
		return nil, fmt.Errorf("the row has both %q and %q; remove one, or choose with --text-field", subject, given[1])
	}
	switch subject {
	case cmp.Or(o.TextField, "text"):
		return single(o.text(f, subject))
	case "request":
		return o.nestedRequests(f, place)
	}
	return o.structuredRequests(f, subject, place, jsondoc.Value{})
}

func (o Options) stage(f fields) abi.Stage { return cmp.Or(abi.Stage(fold(f["stage"].Str())), o.Stage) }

func (o Options) text(f fields, name string) (*view.Request, error) {
	if f[name].Kind() >= abi.Array {
		return nil, fmt.Errorf("%q must be a string", name)
	}
	if o.stage(f) == abi.ToolCall && o.Tool == "" {
		return nil, errors.New("a text at the tool_call stage needs --tool NAME")
	}
	context, err := f.structured("context")
	if err != nil {
		return nil, err
	}
	run, err := view.ReadContext(context)
	if err != nil {
		return nil, err
	}
	return view.Plain(cmp.Or(o.stage(f), abi.Input), o.Tool, string(f[name].Bytes()), run)
}

// structuredRequests reads a row that has the members of a request. logged is the call to a model that they came from, if any.
func (o Options) structuredRequests(f fields, subject string, place Place, logged jsondoc.Value) (Checks, error) {
	messages, messagesErr := f.structured("messages")
	tool, toolErr := f.structured("tool")
	context, contextErr := f.structured("context")
	if err := cmp.Or(toolErr, messagesErr, contextErr); err != nil {
		return nil, err
	}
	parts := view.Parts{Messages: messages, Output: f["output"], Tool: tool, Context: context}
	natural := naturalStage(parts)
	stage := cmp.Or(o.stage(f), natural)
	parts.Stage = stage
	isReplay := false
	switch {
	case f["stage"].IsSet(), stage == natural:
	case subject != "messages":
		return nil, fmt.Errorf(`--stage %s would not check this row's %q; give the row its own "stage"`, stage, subject)
	case stage != abi.Trajectory:
		parts.Stage, isReplay = abi.Trajectory, true
	}
	r, err := parts.Request()
	if err == nil && logged.Member("messages").Kind() == abi.Array {
		r.History, err = format.Chat.Request(logged)
	}
	if err != nil || !isReplay {
		return single(r, err)
	}
	return replay(r, stage, place), nil
}

// nestedRequests reads "request". One that names no stage, such as a logged chat request, is read like a row.
func (o Options) nestedRequests(f fields, place Place) (Checks, error) {
	whole, err := f.structured("request")
	if err != nil {
		return nil, err
	}
	if whole.Member("stage").IsSet() {
		return single(view.Read(whole))
	}
	inner := fields{"stage": f["stage"], "context": f["context"]}
	subject := ""
	for _, name := range []string{"context", "messages", "tool", "output"} {
		if v := whole.Member(name); v.IsSet() {
			inner[name], subject = v, name
		}
	}
	if subject == "" || subject == "context" {
		return o.requests(inner, place)
	}
	if subject != "messages" {
		whole = jsondoc.Value{}
	}
	return o.structuredRequests(inner, subject, place, whole)
}

func naturalStage(p view.Parts) abi.Stage {
	switch {
	case p.Output.IsSet():
		return abi.Output
	case p.Tool.Member("result").Kind() != abi.Absent:
		return abi.ToolResult
	case p.Tool.IsSet():
		return abi.ToolCall
	}
	return abi.Input
}
