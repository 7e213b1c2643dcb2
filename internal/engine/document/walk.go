package document

import (
	"cmp"
	"iter"
	"slices"
)

// Items yields an array's items, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] { return v.items() }

// Members yields an object's keys and values, and nothing for any other value.
func (v Value) Members() iter.Seq2[Value, Value] { return v.members() }

// Member returns the value under a key.
func (v Value) Member(name string) Value { return v.member(name) }

// IsSet reports whether the value is neither absent nor null.
func (v Value) IsSet() bool { return v.isSet() }

// CheckCase refuses a key that would be a known one but for its letter case.
func (v Value) CheckCase(known ...string) error { return checkCase(v, "", known...) }

// With returns the JSON of an object, or of an empty one, with a member set.
func (v Value) With(name string, value []byte) []byte { return v.with(name, value) }

// Replacement puts other JSON in the place of a value.
type Replacement struct {
	Old Value
	New []byte
}

// Replace returns the value's JSON with some of the values inside it replaced. None of those may hold another.
func (v Value) Replace(all []Replacement) []byte {
	if len(all) == 0 {
		return v.JSON()
	}
	slices.SortFunc(all, func(a, b Replacement) int { return cmp.Compare(a.Old.index, b.Old.index) })
	t := v.tree
	out, copied := make([]byte, 0, len(v.JSON())), t.nodes[v.index].start
	for _, r := range all {
		n := t.nodes[r.Old.index]
		out, copied = append(append(out, t.raw[copied:n.start]...), r.New...), n.end
	}
	return append(out, t.raw[copied:t.nodes[v.index].end]...)
}

// ToolResult is a result in a transcript, with the name and arguments of the call that it answers.
type ToolResult struct {
	ID, Name          string
	Arguments, Result Value
	// Latest is true if no assistant message follows, so that no model has read the result yet.
	Latest bool
}

// ToolResults lists the results in a list of messages, paired with their calls as in /context/entries.
func ToolResults(messages Value) ([]ToolResult, error) {
	r := Request{messages: messages}
	if err := r.readMessages(); err != nil {
		return nil, err
	}
	lastTurn := len(r.roles)
	for lastTurn > 0 && r.roles[lastTurn-1] != "assistant" {
		lastTurn--
	}
	var results []ToolResult
	open := map[string][]part{}
	for _, p := range r.parts {
		if p.tool == nil {
			continue
		}
		waiting := open[p.tool.id]
		if p.kind == typeToolCall {
			if len(waiting) > 0 && waiting[0].message != p.message {
				waiting = nil
			}
			open[p.tool.id] = append(waiting, p)
			continue
		}
		result := ToolResult{ID: p.tool.id, Name: p.tool.name, Result: p.tool.result, Latest: p.message >= lastTurn}
		if len(waiting) > 0 {
			open[p.tool.id], result.Name = waiting[1:], waiting[0].tool.name
			if len(waiting[0].values) > 0 {
				result.Arguments = waiting[0].values[0]
			}
		}
		if result.Result.isSet() {
			results = append(results, result)
		}
	}
	return results, nil
}
