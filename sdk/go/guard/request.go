package guard

import (
	"iter"
	"strconv"

	"github.com/guardrail/guardrail/abi"
)

// Request is the request being checked. It is valid until the guard returns.
type Request struct{}

// At returns the value at a JSON Pointer, such as "/context/deps/plan" or "/messages/-1/content".
func (Request) At(pointer string) Value { return Value{pointer} }

// Stage returns the stage at which the guard was asked.
func (Request) Stage() abi.Stage { return abi.Stage(hostRead("/stage")) }

// Text returns the stage's subject as plain text. Each call copies it from the host.
func (Request) Text() string { return hostRead("/text") }

// Chars counts the characters of the subject, without the separators that Text puts between its pieces.
func (Request) Chars() int { return Value{"/chars"}.Int() }

// Place says where a match lies, such as "message 2", for use in a reason.
func (Request) Place(m Match) string { return hostRead("/place/" + strconv.Itoa(m.Start)) }

// The authors of an entry, or of a part of the text.
const (
	BySystem    = "system"
	ByUser      = "user"
	ByAssistant = "assistant"
	ByTool      = "tool"
)

// Origin says where a part of the text came from.
type Origin struct {
	// Author is one of the authors, whatever the format of the messages.
	Author string
	// Range is the message, or the tool's result, that it lies in. At other stages that is the whole text.
	Range Match
	// First is true for a message that follows only the system's, and Last for one that nothing follows.
	First, Last bool
}

// Origin returns the origin of a byte of Text.
func (Request) Origin(offset int) Origin {
	v := Value{"/origin/" + strconv.Itoa(offset)}
	return Origin{
		Author: v.At("/author").String(),
		Range:  Match{Start: v.At("/start").Int(), End: v.At("/end").Int()},
		First:  v.At("/first").Bool(),
		Last:   v.At("/last").Bool(),
	}
}

// Aside reports whether the output is something other than the model's answer, such as its reasoning or its words
// beside a tool call. A guard that requires something of the answer should pass it.
func (Request) Aside() bool { return Value{"/aside"}.Bool() }

// Masked ranges over the places in Text, with their labels, where a value stands that was masked on its way to the model.
// The cue that gave it away then may be missing now.
func (Request) Masked() iter.Seq2[Match, string] {
	return func(yield func(Match, string) bool) {
		for v := range (Value{"/masked"}).Items() {
			if !yield(Match{Start: v.At("/start").Int(), End: v.At("/end").Int()}, v.At("/label").String()) {
				return
			}
		}
	}
}

// Mark reports a range of Text. With action = "redact" the host replaces it with [label].
func (Request) Mark(m Match, label string) { hostSpan(m.Start, m.End, label) }

// Output returns the output stage's subject: a string, or any JSON value.
func (Request) Output() Value { return Value{"/output"} }

// Tool is a tool call, with its result at the tool_result stage.
type Tool struct {
	ID, Name string
	// Arguments is an object, even if it was sent as a string that holds one.
	Arguments, Result Value
}

// Tool returns the tool stages' subject.
func (Request) Tool() Tool {
	return Tool{hostRead("/tool/id"), hostRead("/tool/name"), Value{"/tool/arguments"}, Value{"/tool/result"}}
}

// RunContext describes the run that the request belongs to.
type RunContext struct {
	RunID, SessionID, Tenant string
	Turn                     int
	Usage                    Usage
	// Deps is the caller's own data.
	Deps Value
}

// Usage is what a run has spent so far. TotalTokens is input plus output.
type Usage struct {
	InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens, TotalTokens int
	Cost                                                                      float64
}

// Context returns the RunContext.
func (Request) Context() RunContext {
	usage := Value{"/context/usage"}
	return RunContext{
		RunID:     hostRead("/context/run_id"),
		SessionID: hostRead("/context/session_id"),
		Tenant:    hostRead("/context/tenant"),
		Turn:      Value{"/context/turn"}.Int(),
		Deps:      Value{"/context/deps"},
		Usage: Usage{
			InputTokens:      usage.Get("input_tokens").Int(),
			OutputTokens:     usage.Get("output_tokens").Int(),
			CacheReadTokens:  usage.Get("cache_read_tokens").Int(),
			CacheWriteTokens: usage.Get("cache_write_tokens").Int(),
			TotalTokens:      usage.Get("total_tokens").Int(),
			Cost:             usage.Get("cost").Float(),
		},
	}
}

// Message is one message of the transcript. Its text parts are joined by line feeds.
type Message struct{ Role, Text string }

// Messages returns the whole transcript, whatever the guard's scope. Entries has the tool calls and reasoning.
func (r Request) Messages() []Message {
	list := Value{"/messages"}
	messages := make([]Message, list.Len())
	for i := range messages {
		messages[i].Role = list.Index(i).Get("role").String()
	}
	texts := make([][]byte, len(messages))
	for e := range r.Entries() {
		if t := e.Type(); t != EntryToolCall && t != EntryReasoning {
			i := e.Message()
			texts[i] = append(append(texts[i], e.Text()...), '\n')
		}
	}
	for i, text := range texts {
		messages[i].Text, texts[i] = string(text[:max(0, len(text)-1)]), nil
	}
	return messages
}

// The types of entry.
const (
	EntryInput         = "input"
	EntryAssistantText = "assistant_text"
	EntryReasoning     = "reasoning"
	EntryToolCall      = "tool_call"
	EntryToolResult    = "tool_result"
)

// Entry is one thing said or done in the transcript, in the same shape for every format.
type Entry struct{ Value }

// Entries ranges over the transcript as a flat list.
func (Request) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for v := range (Value{"/context/entries"}).Items() {
			if !yield(Entry{v}) {
				return
			}
		}
	}
}

// Type returns one of the Entry constants.
func (e Entry) Type() string { return e.At("/type").String() }

// Role returns the role of the entry's message, in lower case.
func (e Entry) Role() string { return e.At("/role").String() }

// Author returns who wrote the entry.
func (e Entry) Author() string { return e.At("/author").String() }

// Turn counts the model's turns, up to and including the entry's.
func (e Entry) Turn() int { return e.At("/turn").Int() }

// Message returns the index of the entry's message.
func (e Entry) Message() int { return e.At("/message").Int() }

// Text returns the entry as plain text. A tool call has none.
func (e Entry) Text() string { return e.At("/text").String() }

// Tool returns a tool call's name and arguments, or a tool result's name and result.
func (e Entry) Tool() Tool {
	return Tool{e.At("/id").String(), e.At("/name").String(), e.At("/arguments"), e.At("/result")}
}

// Call returns the position among the entries of the call that a tool result answers.
func (e Entry) Call() (index int, ok bool) {
	index, err := strconv.Atoi(e.At("/call").String())
	return index, err == nil
}
