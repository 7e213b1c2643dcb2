package transcript

import (
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/memo"
)

// Unit returns the last of the entries that are judged with the first of a passage. An entry beside the messages stands
// alone, so that a field that changes in each request does not take the tools' definitions with it.
func (t *Transcript) Unit(first int) (last int) {
	if t.Entries[first].Message == NoMessage {
		return first
	}
	_, last = t.Passage(first)
	return last
}

// Sum is equal for units with the same text and author.
func (t *Transcript) Sum(first int) memo.Sum {
	if t.sums == nil {
		t.sums = make([]memo.Sum, len(t.Entries))
	}
	if t.sums[first] == (memo.Sum{}) {
		t.sums[first] = sumOf(t.Entries[first : t.Unit(first)+1])
	}
	return t.sums[first]
}

// SumOfResult is the Sum of a tool's result, whether it stands in a conversation or alone.
func SumOfResult(result jsondoc.Value, opaque jsondoc.Keys) memo.Sum {
	return memo.Begin("result").Int(opacity(opaque)).Bytes(result.JSON()).End()
}

func sumOf(unit []Entry) memo.Sum {
	if e := &unit[0]; e.Kind == ToolResult {
		return SumOfResult(e.Tool.Result, e.Opaque)
	}
	h := memo.Begin("passage")
	for i := range unit {
		e := &unit[i]
		h.Text(string(e.Kind)).Text(string(e.Author)).Int(opacity(e.Opaque)).Int(len(e.Text))
		for _, v := range e.Text {
			h.Bytes(v.JSON())
		}
	}
	return h.End()
}

// opacity tells apart the readings of an entry: of all its text, of its strings, or of those that the formats do not call opaque.
func opacity(keys jsondoc.Keys) int {
	if keys == nil {
		return -1
	}
	return len(keys)
}
