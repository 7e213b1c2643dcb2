// Package transcript is all that the engine knows of a conversation: a flat list of entries, the same for every
// wire format. An entry holds no copy of its text, only the places in the original JSON, where masks go.
//
// The formats teach a [Reader] their shapes through a [Vocabulary]. What no format knows is read, not skipped.
package transcript

import (
	"cmp"
	"errors"
	"slices"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/memo"
)

// Kind says what an entry is.
type Kind string

// The kinds. Other is text in a field that is not speech, or that no format knows.
const (
	Input          Kind = "input"
	AssistantText  Kind = "assistant_text"
	Reasoning      Kind = "reasoning"
	ToolCall       Kind = "tool_call"
	ToolResult     Kind = "tool_result"
	ToolDefinition Kind = "tool_definition"
	Other          Kind = "other"
)

// Author says who wrote an entry.
type Author string

// The authors. System is the application, whether it speaks as system or as developer.
const (
	System    Author = "system"
	User      Author = "user"
	Assistant Author = "assistant"
	Tool      Author = "tool"
)

// Field says which of a model's texts an entry is.
type Field string

// The fields.
const (
	ContentField   Field = "content"
	ReasoningField Field = "reasoning"
	RefusalField   Field = "refusal"
	AudioField     Field = "audio"
	OtherField     Field = "other"
)

// NoMessage is the Message of an entry that stands beside the messages, such as a tool's definition.
const NoMessage = -1

// Entry is one thing said or done.
type Entry struct {
	Kind    Kind
	Author  Author
	Field   Field
	Message int
	// Text holds strings, or JSON to be read whole.
	Text []jsondoc.Value
	// Opaque, if set, confines the reading of Text to strings that are not under these keys.
	Opaque jsondoc.Keys
	// Seal is the provider's signature over the text, which must then not be edited.
	Seal jsondoc.Value
	// Tool is set for a call and for a result.
	Tool *ToolUse
}

// ToolUse describes a call or a result. A result has the name and the arguments of the call that it answers.
type ToolUse struct {
	ID, Name          string
	Arguments, Result jsondoc.Value
	IsError           bool
	// Call is the index of the entry that a result answers, or -1.
	Call int
	// Hosted is true for a tool that the provider runs itself.
	Hosted bool
	// Shaped is true for a result whose form the API fixes, so that no plain string can stand in for it.
	Shaped bool
	// Fault says why a call cannot be judged, as when clients could read it in two ways.
	Fault error
}

// ErrUnknownCall is the Fault of a kind of call that no format knows.
var ErrUnknownCall = errors.New("it calls a kind of tool that guardrail does not know, so the tool_call guards cannot judge it")

// Message is one message, or one item of a format that has no messages.
type Message struct {
	// Role is in lower case, and empty for an item.
	Role   string
	Author Author
	// Turn counts the model's turns up to and including this message.
	Turn int
	// Whole is the message as it was sent. One that was sent without an envelope, such as a system prompt, has only Content.
	Whole   jsondoc.Value
	Content []jsondoc.Value
	// Spoken is the content of a message that has an envelope.
	Spoken jsondoc.Value
}

// Gap says how much of a conversation only the provider can read.
type Gap int

// The gaps. An Abridged conversation has its latest turns, and one that is Gone has only what the request brought.
const (
	NoGap Gap = iota
	Abridged
	Gone
)

// Transcript is a conversation. It never changes, but it builds its JSON on first use, so it serves one goroutine.
type Transcript struct {
	// Entries are in the order of their messages.
	Entries  []Entry
	Messages []Message
	// Body is the JSON that was read, if that was one value.
	Body jsondoc.Value
	// Size is about the number of bytes that were read.
	Size int
	// Kept counts the first messages, which are not in the Body: the provider holds them, and they have been checked.
	Kept int
	Gap  Gap

	vocabulary *Vocabulary
	read       func(*Reader, jsondoc.Value)
	// list is the messages as one JSON list.
	list   jsondoc.Value
	listed *listing
	// sums holds each passage's under its first entry, once it has been needed.
	sums []memo.Sum
}

// Reading returns how an entry's text is to be read. Its owner is the entry's index.
func (t *Transcript) Reading(i int) jsondoc.Reading {
	e := &t.Entries[i]
	return jsondoc.Reading{Owner: i, Media: e.Kind == ToolCall, Opaque: e.Opaque, Sealed: e.Seal.IsSet()}
}

// AddText writes an entry's text.
func (t *Transcript) AddText(b *jsondoc.TextBuilder, i int) {
	for _, v := range t.Entries[i].Text {
		if t.Entries[i].Kind == ToolCall {
			v = v.Unwrap()
		}
		b.Add(v, t.Reading(i))
	}
}

// PlainText returns an entry's text.
func (t *Transcript) PlainText(i int) string {
	var b jsondoc.TextBuilder
	t.AddText(&b, i)
	return b.Text().String
}

// Newest returns the index of the first message that the model has not answered yet.
// A closing assistant message is a prefill. Stopping at it would hide the turn that it follows.
func (t *Transcript) Newest() int {
	first := len(t.Messages)
	for first > 0 && (t.Messages[first-1].Author == Assistant || t.Messages[first-1].Author == System) {
		first--
	}
	for first > 0 && t.Messages[first-1].Author != Assistant {
		first--
	}
	return first
}

// Ends reports whether only the system spoke before a message, and whether nothing follows it.
func (t *Transcript) Ends(message int) (first, last bool) {
	opening := slices.IndexFunc(t.Messages, func(m Message) bool { return m.Author != System })
	return message <= opening, message == len(t.Messages)-1
}

// Start returns the index of the first entry of a message, or of a later one if it has none.
func (t *Transcript) Start(message int) int {
	i, _ := slices.BinarySearchFunc(t.Entries, message, func(e Entry, message int) int {
		if e.Message == NoMessage {
			return 1
		}
		return e.Message - message
	})
	return i
}

// Before returns the conversation as it stood before a message. It copies nothing.
func (t *Transcript) Before(message int) *Transcript {
	return &Transcript{Entries: t.Entries[:t.Start(message)], Messages: t.Messages[:message], Size: t.Size, Gap: t.Gap, vocabulary: t.vocabulary}
}

// Excerpt returns some entries of one message as a conversation of their own. Those of no message make an empty one.
func (t *Transcript) Excerpt(first, last int) *Transcript {
	excerpt := &Transcript{vocabulary: t.vocabulary}
	message := t.Entries[first].Message
	if message == NoMessage {
		return excerpt
	}
	excerpt.Messages = t.Messages[message : message+1]
	for _, e := range t.Entries[first : last+1] {
		e.Message = 0
		if e.Tool != nil {
			alone := *e.Tool
			alone.Call = -1
			e.Tool = &alone
		}
		excerpt.Entries = append(excerpt.Entries, e)
	}
	return excerpt
}

// Then returns the conversation with a reply after it. A nil Transcript is an empty one.
func (t *Transcript) Then(reply *Transcript) *Transcript {
	if t == nil || reply == nil {
		return cmp.Or(t, reply)
	}
	joined := t.Before(len(t.Messages))
	joined.Size += reply.Size
	joined.Messages = slices.Concat(t.Messages, reply.Messages)
	earlier := len(joined.Entries)
	joined.Entries = slices.Concat(joined.Entries, reply.Entries[:reply.Start(len(reply.Messages))])
	for i := earlier; i < len(joined.Entries); i++ {
		e := &joined.Entries[i]
		e.Message += len(t.Messages)
		if e.Kind == ToolResult && e.Tool.Call >= 0 {
			moved := *e.Tool
			moved.Call += earlier
			e.Tool = &moved
		}
	}
	countTurns(joined.Messages)
	return joined
}

// Whole returns the transcript with a Body, so that it can be edited.
func (t *Transcript) Whole() (*Transcript, error) {
	if t.Body.IsSet() {
		return t, nil
	}
	return t.vocabulary.Read(t.List(), (*Reader).List)
}

// Edited returns the conversation with replacements in its Body.
func (t *Transcript) Edited(edits []jsondoc.Replacement) (*Transcript, error) {
	if len(edits) == 0 {
		return t, nil
	}
	if slices.ContainsFunc(edits, func(edit jsondoc.Replacement) bool { return !t.Body.Holds(edit.Old) }) {
		return nil, jsondoc.ErrUnmaskable
	}
	if spliced := t.spliced(edits); spliced != nil {
		return spliced, nil
	}
	return t.vocabulary.Read(t.Body.Edited(edits), t.read)
}

// Detached returns a copy of the messages that shares no bytes with t.
func (t *Transcript) Detached() (*Transcript, error) {
	body, read := t.Body, t.read
	if !body.IsSet() {
		body, read = t.List(), (*Reader).List
	}
	return t.vocabulary.Read(body.Clone(), read)
}

// countTurns takes a run of the model's items for one turn, unless two of them are whole messages.
func countTurns(messages []Message) {
	turn := 0
	var before Message
	for i, m := range messages {
		continues := before.Author == Assistant && (m.Role == "" || before.Role == "")
		if m.Author == Assistant && !continues {
			turn++
		}
		messages[i].Turn = turn
		before = m
	}
}

// pair gives each result its call. Agents reuse call ids, so a result answers the earliest open call with its id
// in the latest turn that has one.
func (t *Transcript) pair() {
	open := map[string][]int{}
	for i, e := range t.Entries {
		if e.Tool == nil {
			continue
		}
		e.Tool.Call = -1
		waiting := open[e.Tool.ID]
		if e.Kind == ToolCall {
			if len(waiting) > 0 && t.Messages[t.Entries[waiting[0]].Message].Turn != t.Messages[e.Message].Turn {
				waiting = nil
			}
			open[e.Tool.ID] = append(waiting, i)
		} else if len(waiting) > 0 {
			call := t.Entries[waiting[0]].Tool
			e.Tool.Call, e.Tool.Name, e.Tool.Arguments = waiting[0], call.Name, call.Arguments
			open[e.Tool.ID] = waiting[1:]
		}
	}
}
