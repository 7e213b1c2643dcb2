// Package calls reads the tool calls of a transcript, each with its turn and its result.
package calls

import (
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Call is a tool call in the transcript.
type Call struct {
	guard.Entry
	// Turn counts the model's messages from 1. Calls of one turn are parallel.
	Turn int
	// Result is nil for a call without an answer.
	Result *guard.Entry
}

// Name returns the tool's name.
func (c Call) Name() string { return c.At("/name").String() }

// Arguments returns the call's arguments.
func (c Call) Arguments() guard.Value { return c.At("/arguments") }

// Fingerprint is equal for calls of the same tool with the same arguments.
func (c Call) Fingerprint() uint64 { return Fingerprint(c.Name(), c.Arguments()) }

// Aside is an entry that is neither the model's nor the answer to a call.
type Aside struct {
	guard.Entry
	// After is the number of calls before it.
	After int
}

// History is what a transcript says of a run.
type History struct {
	Calls []Call
	Turns int
	// Inputs are the user's words, except those that share a message with a tool result.
	// Strays are results that answer no call.
	Inputs, Strays []Aside
	// Open is the index of the first call of the latest turn, or len(Calls) if the run has gone on since.
	Open int
}

// Known reports whether the request has a transcript. An empty one counts: it says that nothing has happened yet.
func Known(req guard.Request) bool { return req.At("/context/outline").Exists() }

// Unknown ends the check with an error, since a guard that looks back must not take silence for an empty past.
func Unknown(needer string) guard.Verdict {
	return guard.Fail(needer + ` needs the transcript; send "messages" with the request`)
}

// Read takes time in proportion to the number of entries, and none for their text.
func Read(req guard.Request) History {
	var h History
	outline, entries := OutlineOf(req), req.At("/context/entries")
	// callAt holds, by position, the index that a call there has.
	var callAt []int
	resultMessage := -1
	for outline != "" {
		var l Line
		l, outline = outline.CutFirst()
		position := len(callAt)
		callAt = append(callAt, len(h.Calls))
		entry := func() guard.Entry { return guard.Entry{Value: entries.Index(position)} }
		switch l.Type {
		case guard.EntryToolResult:
			resultMessage = l.Message
			if l.Call >= 0 {
				h.Calls[callAt[l.Call]].Result = new(entry())
			} else {
				h.Strays = append(h.Strays, Aside{entry(), len(h.Calls)})
			}
		case guard.EntryInput:
			if l.Message != resultMessage && l.Author == guard.ByUser {
				h.Inputs = append(h.Inputs, Aside{entry(), len(h.Calls)})
				h.Open = len(h.Calls)
			}
		default:
			if l.Turn != h.Turns {
				h.Turns, h.Open = l.Turn, len(h.Calls)
			}
			if l.Type == guard.EntryToolCall {
				h.Calls = append(h.Calls, Call{Entry: entry(), Turn: h.Turns})
			}
		}
	}
	return h
}

// Pending returns the index of the call being checked, or -1 if it is not in the transcript yet. Ids repeat, so
// only an unanswered call of the latest turn can be it. Of several that are alike it is taken for the last.
func (h History) Pending(tool guard.Tool) int {
	fingerprint, sameID := Fingerprint(tool.Name, tool.Arguments), -1
	for i := len(h.Calls) - 1; i >= h.Open; i-- {
		c := h.Calls[i]
		if c.Result != nil || c.Name() != tool.Name {
			continue
		}
		id := c.At("/id").String()
		if (id == tool.ID || id == "" || tool.ID == "") && c.Fingerprint() == fingerprint {
			return i
		}
		// An earlier guard may have masked the arguments.
		if id == tool.ID && id != "" {
			sameID = max(sameID, i)
		}
	}
	return sameID
}

// EndOfTurn returns the index after the last call that is parallel to call i.
func (h History) EndOfTurn(i int) int {
	end := i
	for end < len(h.Calls) && h.Calls[end].Turn == h.Calls[i].Turn {
		end++
	}
	return end
}
