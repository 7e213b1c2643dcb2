package transcript

import (
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/memo"
)

// spliced is Edited without reading again, for edits of words that no format looks at: an entry's own strings, and a
// call's arguments. It returns nil for any others.
func (t *Transcript) spliced(edits []jsondoc.Replacement) *Transcript {
	s, ok := t.Body.Splice(edits)
	if !ok {
		return nil
	}
	sums := make([]memo.Sum, len(t.Entries))
	copy(sums, t.sums)
	explained := 0
	for first := 0; first < len(t.Entries); {
		end := t.Unit(first) + 1
		if changed := changedWords(s, t.Entries[first:end]); changed > 0 {
			explained += changed
			sums[first] = memo.Sum{}
		}
		first = end
	}
	if explained != s.Len() {
		return nil
	}
	moved := *t
	moved.Body, moved.list, moved.listed, moved.sums = s.Move(t.Body), t.listAfter(s), nil, sums
	moved.Size += len(moved.Body.JSON()) - len(t.Body.JSON())
	moved.Messages, moved.Entries = moveMessages(s, t.Messages), moveEntries(s, t.Entries)
	return &moved
}

func changedWords(s *jsondoc.Splice, entries []Entry) (count int) {
	for i := range entries {
		for _, v := range entries[i].Text {
			if entries[i].Kind == ToolCall || v.Kind() == abi.String {
				count += s.Within(v)
			}
		}
	}
	return count
}

// listAfter drops a list that was put together, since it has the old words.
func (t *Transcript) listAfter(s *jsondoc.Splice) jsondoc.Value {
	if !t.Body.Holds(t.list) {
		return jsondoc.Value{}
	}
	return s.Move(t.list)
}

func moveMessages(s *jsondoc.Splice, messages []Message) []Message {
	moved := slices.Clone(messages)
	for i := range moved {
		m := &moved[i]
		m.Whole, m.Spoken, m.Content = s.Move(m.Whole), s.Move(m.Spoken), appendMoved(s, nil, m.Content)
	}
	return moved
}

func moveEntries(s *jsondoc.Splice, entries []Entry) []Entry {
	moved := slices.Clone(entries)
	texts, tools := make([]jsondoc.Value, 0, len(entries)), make([]ToolUse, 0, len(entries))
	for i := range moved {
		e, start := &moved[i], len(texts)
		texts = appendMoved(s, texts, e.Text)
		e.Text, e.Seal = slices.Clip(texts[start:]), s.Move(e.Seal)
		if e.Tool != nil {
			tools = append(tools, *e.Tool)
			e.Tool = &tools[len(tools)-1]
			e.Tool.Arguments, e.Tool.Result = s.Move(e.Tool.Arguments), s.Move(e.Tool.Result)
		}
	}
	return moved
}

func appendMoved(s *jsondoc.Splice, to, values []jsondoc.Value) []jsondoc.Value {
	for _, v := range values {
		to = append(to, s.Move(v))
	}
	return to
}
