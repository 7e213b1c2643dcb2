package dataset

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"

	"github.com/tidwall/sjson"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// An entry is an item of /context/entries.
type entry struct {
	Type, ID, Name, Text string
	Message              int
	Call                 *int
	Arguments, Result    json.RawMessage
}

// replay yields the requests that a transcript's run would have made at a stage, each with the messages before it.
func replay(request map[string]any, stage abi.Stage, place Place) (iter.Seq[[]byte], error) {
	request["stage"] = abi.Trajectory
	doc, err := document.Parse(document.Encode(request))
	if err != nil {
		return nil, err
	}
	var (
		entries  []entry
		messages []json.RawMessage
	)
	list, err := doc.Lookup("/context/entries")
	if err = cmp.Or(err, json.Unmarshal(list.JSON(), &entries), json.Unmarshal(doc.Subject().JSON(), &messages)); err != nil {
		return nil, err
	}
	// Each transcript is a run of its own, or one would spend the limits of the next.
	if doc.Context.RunID == "" {
		context, _ := request["context"].(json.RawMessage)
		if context, err = sjson.SetBytes(context, "run_id", place.String()); err != nil {
			return nil, err
		}
		request["context"] = context
	}
	return func(yield func([]byte) bool) {
		for message, step := range steps(entries, stage) {
			next := maps.Clone(request)
			next["stage"], next["messages"] = stage, messages[:message]
			maps.Copy(next, step)
			if !yield(document.Encode(next)) {
				return
			}
		}
	}, nil
}

// steps yields the stage's subjects, with the index of the message that holds each.
func steps(entries []entry, stage abi.Stage) iter.Seq2[int, map[string]any] {
	calls := map[int]bool{}
	for _, e := range entries {
		calls[e.Message] = calls[e.Message] || e.Type == "tool_call"
	}
	return func(yield func(int, map[string]any) bool) {
		for _, e := range entries {
			tool := map[string]any{"id": e.ID, "name": e.Name}
			step := map[string]any{"tool": tool}
			switch {
			case stage == abi.Output && e.Type == "assistant_text" && !calls[e.Message]:
				step = map[string]any{"output": e.Text}
			case stage == abi.ToolCall && e.Type == "tool_call":
				tool["arguments"] = e.Arguments
			case stage == abi.ToolResult && e.Type == "tool_result":
				if tool["result"] = e.Text; e.Result != nil {
					tool["result"] = e.Result
				}
				if e.Call != nil {
					tool["arguments"] = entries[*e.Call].Arguments
				}
			default:
				continue
			}
			if !yield(e.Message, step) {
				return
			}
		}
	}
}
