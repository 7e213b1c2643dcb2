package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Reader builds a Transcript. It keeps the first fault.
type Reader struct {
	t *Transcript
	// beside holds the entries that belong to no message, which come last.
	beside []Entry
	// speech is the pattern for the text that is being read.
	speech Entry
	err    error
	// objects are used again for each message. The first open of them are in use.
	objects []*Object
	open    int
}

// NewReader returns a Reader for messages that are not in one JSON value.
func (v *Vocabulary) NewReader() *Reader {
	return &Reader{t: &Transcript{vocabulary: v}, speech: Entry{Author: System, Message: NoMessage}}
}

// Done ends the reading.
func (r *Reader) Done() (*Transcript, error) {
	if r.err != nil {
		return nil, r.err
	}
	t := r.t
	t.Entries = append(t.Entries, r.beside...)
	t.Size = max(t.Size, len(t.Body.JSON()))
	if t.list.Count() != len(t.Messages) {
		t.list = jsondoc.Value{}
	}
	countTurns(t.Messages)
	t.pair()
	return t, nil
}

// Fail records a fault. Within a message, it must read on from "message 2".
func (r *Reader) Fail(err error) {
	switch {
	case r.err != nil || err == nil:
	case r.speech.Message == NoMessage:
		r.err = err
	default:
		r.err = fmt.Errorf("message %d %w", r.speech.Message+1, err)
	}
}

// Opaque returns the names of the members whose strings are not text.
func (r *Reader) Opaque() jsondoc.Keys { return r.t.vocabulary.Opaque }

// Author returns who wrote the message that is being read.
func (r *Reader) Author() Author { return r.speech.Author }

// List reads a list of messages and items.
func (r *Reader) List(list jsondoc.Value) {
	if list.Kind() != abi.Array {
		r.Fail(errors.New(`"messages" must be a list`))
	}
	r.t.list = list
	expected := min(max(0, list.Count()), MaxEntries)
	r.t.Messages = slices.Grow(r.t.Messages, expected)
	r.t.Entries = slices.Grow(r.t.Entries, expected+expected/2)
	for message := range list.Items() {
		if r.err != nil {
			return
		}
		r.Message(message)
	}
}

// readEarlier reads the messages that were kept from earlier turns. Call it first.
func (r *Reader) readEarlier(list jsondoc.Value) {
	for message := range list.Items() {
		r.Message(message)
	}
	r.t.Kept = len(r.t.Messages)
}

// Lacks notes that only the provider can read some of the conversation.
func (r *Reader) Lacks(gap Gap) { r.t.Gap = max(r.t.Gap, gap) }

// Spoken notes the content of the message that is being read.
func (r *Reader) Spoken(content jsondoc.Value) { r.t.Messages[r.speech.Message].Spoken = content }

// Message reads a message or an item.
func (r *Reader) Message(v jsondoc.Value) { r.message(v, "") }

// Answer reads a message of a reply, which is the assistant's whatever it says.
func (r *Reader) Answer(v jsondoc.Value) { r.message(v, "assistant") }

// AnswerItem is Answer for an item, which has no role.
func (r *Reader) AnswerItem(v jsondoc.Value) {
	r.begin(Message{Author: Assistant, Whole: v})
	r.block(v)
	r.end()
}

// Knows reports whether some format knows a type of block.
func (r *Reader) Knows(blockType string) bool { return r.t.vocabulary.block(blockType).Read != nil }

func (r *Reader) message(v jsondoc.Value, role string) {
	defer r.release(r.open)
	message := r.Open(v)
	r.speech.Message = len(r.t.Messages)
	role = cmp.Or(role, strings.ToLower(message.Take("role").Str()))
	m := Message{Role: role, Author: authorOf(role), Whole: v}
	isItem := role == "" && message.Type() != "" && message.Type() != "message"
	if isItem {
		m.Author = cmp.Or(r.t.vocabulary.block(message.Type()).Author, m.Author)
	}
	r.begin(m)
	switch {
	case v.Kind() != abi.Object:
		r.Fail(errors.New("must be an object"))
	case isItem:
		r.block(v)
	default:
		r.t.vocabulary.Message(r, message)
	}
	r.end()
}

// Bare reads a message that has no envelope, such as a system prompt. Its content may come in several values.
func (r *Reader) Bare(role string, content ...jsondoc.Value) {
	if !slices.ContainsFunc(content, jsondoc.Value.IsSet) {
		return
	}
	r.begin(Message{Role: role, Author: authorOf(role), Content: content})
	for _, v := range content {
		r.t.Size += len(v.JSON())
		r.Content(v)
	}
	r.end()
}

// Within lets read add the entries of a message that a format keeps in pieces. whole is what guards see of it.
func (r *Reader) Within(role string, whole jsondoc.Value, read func()) {
	r.begin(Message{Role: role, Author: authorOf(role), Whole: whole})
	read()
	r.end()
}

func authorOf(role string) Author {
	switch role {
	case "system", "developer":
		return System
	case "assistant":
		return Assistant
	case "tool", "function":
		return Tool
	}
	return User
}

func (r *Reader) begin(m Message) {
	r.speech = Entry{Kind: Input, Author: m.Author, Field: ContentField, Message: len(r.t.Messages)}
	if m.Author == Assistant {
		r.speech.Kind = AssistantText
	}
	if !r.isFull() {
		r.t.Messages = append(r.t.Messages, m)
	}
	r.t.Size += len(m.Whole.JSON())
}

func (r *Reader) end() { r.speech = Entry{Author: System, Message: NoMessage} }

func (r *Reader) add(e Entry) {
	if r.isFull() {
		return
	}
	e.Message = r.speech.Message
	if e.Message == NoMessage {
		r.beside = append(r.beside, e)
	} else {
		r.t.Entries = append(r.t.Entries, e)
	}
}

// Text adds a value, read whole, as speech of the message's author.
func (r *Reader) Text(v jsondoc.Value) {
	if v.IsSet() {
		e := r.speech
		e.Text = []jsondoc.Value{v}
		r.add(e)
	}
}

// Content reads a string, a block or a list of those.
func (r *Reader) Content(v jsondoc.Value) {
	if v.Kind() != abi.Array || isNumbers(v) {
		r.block(v)
		return
	}
	for item := range v.Items() {
		r.block(item)
	}
}

// ContentAs is Content for another of the model's fields. A seal counts only in the assistant's own message.
func (r *Reader) ContentAs(field Field, seal, v jsondoc.Value) {
	outer := r.speech
	r.speech.Field = field
	if field == ReasoningField {
		r.speech.Kind = Reasoning
	}
	if seal.HasText() && outer.Author == Assistant {
		r.speech.Seal = seal
	}
	r.Content(v)
	r.speech = outer
}

// block reads whole what it does not recognise.
func (r *Reader) block(v jsondoc.Value) {
	if v.Kind() != abi.Object {
		r.Text(v)
		return
	}
	defer r.release(r.open)
	block := r.Open(v)
	known := r.t.vocabulary.block(block.Type())
	if known.Read != nil && known.Read(r, block) {
		block.Close()
		return
	}
	e := r.speech
	e.Text = []jsondoc.Value{v}
	if e.Author == Assistant {
		// What the provider made may hold ids and encrypted content that it wants back.
		e.Opaque = r.Opaque()
	}
	r.add(e)
}

// Other adds the strings of values that are not speech.
func (r *Reader) Other(values ...jsondoc.Value) { r.strings(Other, r.Opaque(), values) }

var noneOpaque = jsondoc.Keys{}

// Data is Other for a value whose keys the caller chose, so that none of them is opaque.
func (r *Reader) Data(v jsondoc.Value) { r.strings(Other, noneOpaque, []jsondoc.Value{v}) }

// Definitions adds the strings of a list of tools. A tool's name is what calls go by, and its headers are credentials.
func (r *Reader) Definitions(list jsondoc.Value) {
	if list.Kind() != abi.Array {
		r.strings(ToolDefinition, r.Opaque(), []jsondoc.Value{list})
	}
	for tool := range list.Items() {
		r.strings(ToolDefinition, r.Opaque(), r.definition(tool))
	}
}

func (r *Reader) definition(v jsondoc.Value) (text []jsondoc.Value) {
	if v.Kind() != abi.Object {
		return []jsondoc.Value{v}
	}
	defer r.release(r.open)
	tool := r.Open(v)
	tool.Skip("name", "headers")
	for _, wrapper := range []string{"function", "custom"} {
		if inner := tool.Take(wrapper); inner.IsSet() {
			text = append(text, r.definition(inner)...)
		}
	}
	return append(text, tool.Left()...)
}

func (r *Reader) strings(kind Kind, opaque jsondoc.Keys, values []jsondoc.Value) {
	values = slices.DeleteFunc(values, func(v jsondoc.Value) bool { return !v.HoldsText(opaque) })
	if len(values) > 0 {
		r.add(Entry{Kind: kind, Author: r.speech.Author, Field: OtherField, Text: values, Opaque: opaque})
	}
}

// Call adds a tool call. Clients could take any of the arguments, so there should be one at most.
func (r *Reader) Call(tool ToolUse, arguments ...jsondoc.Value) {
	arguments = slices.DeleteFunc(arguments, func(v jsondoc.Value) bool { return !v.HasText() })
	if len(arguments) > 0 {
		tool.Arguments = arguments[0]
	}
	if len(arguments) > 1 {
		tool.Fault = errors.New("a tool call has two sets of arguments")
	}
	r.add(Entry{Kind: ToolCall, Author: r.speech.Author, Text: arguments, Tool: &tool})
}

// Result adds a tool's result. All that lies in it is the tool's text, whatever it claims to be.
func (r *Reader) Result(tool ToolUse, result jsondoc.Value) {
	tool.Result = result
	e := Entry{Kind: ToolResult, Author: Tool, Tool: &tool}
	if tool.Hosted || tool.Shaped {
		e.Text, e.Opaque = []jsondoc.Value{result}, r.Opaque()
		r.add(e)
		return
	}
	outer, first := r.speech, len(r.t.Entries)
	r.speech.Author = Tool
	r.Content(result)
	r.speech = outer
	for _, inner := range r.t.Entries[first:] {
		e.Text = append(e.Text, inner.Text...)
	}
	r.t.Entries = r.t.Entries[:first]
	r.add(e)
}
