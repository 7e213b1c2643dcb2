package hook

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A moment is what an event is about, whatever the agent calls it.
type moment int

const (
	unknown moment = iota
	prompting
	beforeTool
	afterTool
	// afterFailure has the output of a tool that failed, which cannot be replaced.
	afterFailure
	// beforeModel has the results of a turn as the model is about to read them.
	beforeModel
	// compacting sends the conversation to the model without a prompt.
	compacting
	// ending is never blocked, as that would keep the agent working for ever.
	ending
)

// maxInputBytes is above a request's limit, since a result that is too large to check must still be withheld.
const maxInputBytes = 256 << 20

type event struct {
	// These are known even of input that cannot be checked.
	raw                         []byte
	moment                      moment
	name                        string
	sessionID, toolID, toolName string

	body                jsondoc.Value
	transcriptPath, cwd string
	// tools holds the call or the results that the event is about.
	tools []view.Tool
}

func (a *Agent) read(r io.Reader) (event, error) {
	raw, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxInputBytes))
	// gjson finds members in input that is malformed or cut short.
	loosely := func(key string) string { return gjson.GetBytes(raw, key).Str }
	e := event{raw: raw, name: loosely("hook_event_name"), sessionID: loosely("session_id")}
	e.moment = a.events[e.name]
	e.toolID, e.toolName = loosely("tool_use_id"), loosely("tool_name")
	if err == nil {
		err = a.parse(&e)
	}
	if err != nil {
		return e, fmt.Errorf("the hook's input: %w", err)
	}
	return e, nil
}

func (a *Agent) parse(e *event) (err error) {
	if len(e.raw) > abi.MaxRequestBytes {
		return fmt.Errorf("larger than %d MiB", abi.MaxRequestBytes>>20)
	}
	e.body, err = jsondoc.Parse(e.raw)
	if err != nil {
		return err
	}
	e.transcriptPath, e.cwd = e.body.Member("transcript_path").Str(), e.body.Member("cwd").Str()
	if err := a.readSubject(e); err != nil {
		return err
	}
	if a.adapt != nil {
		a.adapt(e)
	}
	return nil
}

func (a *Agent) readSubject(e *event) error {
	switch e.moment {
	case unknown:
		return fmt.Errorf("%s's event must be %s", a.Name, suggest.List(slices.Sorted(maps.Keys(a.events))))
	case prompting:
		if e.body.Member("prompt").Kind() != abi.String {
			return errors.New(`it lacks its "prompt"`)
		}
	case beforeTool:
		return e.addTool("tool_input", "")
	case afterTool:
		return e.addTool("tool_response", "tool_response")
	case afterFailure:
		return e.addTool("error", "error")
	case beforeModel:
		calls := e.body.Member("tool_calls")
		if calls.Kind() != abi.Array {
			return errors.New(`it lacks its "tool_calls"`)
		}
		for call := range calls.Items() {
			if call.Member("tool_response").IsSet() {
				e.tools = append(e.tools, toolOf(call, "tool_response"))
			}
		}
	default:
	}
	return nil
}

func (e *event) addTool(needed, result string) error {
	if e.body.Member(needed).Kind() == abi.Absent {
		return fmt.Errorf("it lacks its %q", needed)
	}
	e.tools = append(e.tools, toolOf(e.body, result))
	return nil
}

func toolOf(v jsondoc.Value, result string) view.Tool {
	tool := view.Tool{ID: v.Member("tool_use_id").Str(), Name: v.Member("tool_name").Str(), Arguments: v.Member("tool_input")}
	if result != "" {
		tool.Result = v.Member(result)
	}
	return tool
}
