package transcript

import (
	"maps"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Notice stands where something was withheld. It never changes, so that a prompt cache keeps working.
const Notice = "[Withheld by guardrail: this content did not pass a safety check.]"

// Passage returns the entries that stand or fall with one: a tool's result alone, or else its neighbours in a message.
func (t *Transcript) Passage(i int) (first, last int) {
	belongs := func(other int) bool {
		a, b := &t.Entries[i], &t.Entries[other]
		return a.Message == b.Message && a.Kind != ToolResult && b.Kind != ToolResult
	}
	first, last = i, i
	for first > 0 && belongs(first-1) {
		first--
	}
	for last+1 < len(t.Entries) && belongs(last+1) {
		last++
	}
	return first, last
}

// NewestOfUser returns the last message in which the user speaks, or NoMessage.
func (t *Transcript) NewestOfUser() int {
	for _, e := range slices.Backward(t.Entries) {
		if e.Author == User && e.Kind == Input {
			return e.Message
		}
	}
	return NoMessage
}

// Withhold returns the edits that put the Notice in the place of the passages that hold these entries.
// What the provider signed stays, and so do calls and other fields that were not among the entries.
func (t *Transcript) Withhold(found map[int]bool) (edits []jsondoc.Replacement) {
	done := -1
	for _, i := range slices.Sorted(maps.Keys(found)) {
		if i <= done || t.Entries[i].Seal.IsSet() {
			continue
		}
		first, last := t.Passage(i)
		for n := first; n <= last; n++ {
			if e := t.Entries[n]; found[n] || e.Kind == Input || e.Kind == AssistantText || e.Kind == Reasoning {
				edits = append(edits, t.withholdEntry(n)...)
			}
		}
		if spoken := t.spokenBy(first, last); spoken.IsSet() {
			// That takes the pictures and files away too.
			edits = append(edits, jsondoc.Replacement{Old: spoken, New: jsondoc.Quote(Notice)})
		}
		done = last
	}
	return edits
}

// spokenBy returns the content of a user's message, if the entries are all of that message.
func (t *Transcript) spokenBy(first, last int) jsondoc.Value {
	e := t.Entries[first]
	if e.Message == NoMessage || e.Author != User || t.Start(e.Message) != first || t.Start(e.Message+1) != last+1 {
		return jsondoc.Value{}
	}
	return t.Messages[e.Message].Spoken
}

func (t *Transcript) withholdEntry(i int) []jsondoc.Replacement {
	e := t.Entries[i]
	switch {
	case e.Seal.IsSet():
		return nil
	case e.Kind == ToolResult:
		return Withheld(e.Tool.Result, e.Opaque)
	}
	var edits []jsondoc.Replacement
	for _, v := range e.Text {
		if e.Kind == ToolCall {
			v = v.Unwrap()
		}
		if v.Kind() == abi.String && e.Kind != ToolCall {
			edits = append(edits, Withheld(v, nil)...)
		} else {
			edits = append(edits, Withheld(v, t.vocabulary.Opaque)...)
		}
	}
	return edits
}

// Withheld replaces a value with the Notice. One with opaque keys has a shape to keep, so its strings are replaced instead.
func Withheld(v jsondoc.Value, opaque jsondoc.Keys) []jsondoc.Replacement {
	if opaque == nil {
		return []jsondoc.Replacement{{Old: v, New: jsondoc.Quote(Notice)}}
	}
	var b jsondoc.TextBuilder
	b.Add(v, jsondoc.Reading{Opaque: opaque})
	text := b.Text()
	return text.Rewrite(func(string) string { return Notice }, false)
}
