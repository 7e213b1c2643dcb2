package calls

import (
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Outline is the transcript with a line for each entry, and none of its text.
type Outline string

// OutlineOf returns the request's.
func OutlineOf(req guard.Request) Outline { return Outline(req.At("/context/outline").String()) }

// Line is what an Outline says of an entry.
type Line struct {
	Type, Author  string
	Message, Turn int
	// Call is the position of the entry that a result answers, or -1.
	Call int
}

// Count returns the number of entries, and of calls among them.
func (o Outline) Count() (entries, calls int) {
	for rest := string(o); rest != ""; entries++ {
		if strings.HasPrefix(rest, guard.EntryToolCall) {
			calls++
		}
		rest = rest[strings.IndexByte(rest, '\n')+1:]
	}
	return entries, calls
}

// CutFirst returns the first line and the others.
func (o Outline) CutFirst() (Line, Outline) {
	end := strings.IndexByte(string(o), '\n')
	return readLine(string(o[:end])), o[end+1:]
}

// CutLast returns the last line and the others.
func (o Outline) CutLast() (Line, Outline) {
	start := strings.LastIndexByte(string(o[:len(o)-1]), '\n') + 1
	return readLine(string(o[start : len(o)-1])), o[:start]
}

func readLine(rest string) (l Line) {
	field := func() string {
		end := strings.IndexByte(rest, ' ')
		if end < 0 {
			return rest
		}
		first := rest[:end]
		rest = rest[end+1:]
		return first
	}
	l.Type, l.Author = field(), field()
	l.Message, _ = strconv.Atoi(field())
	l.Turn, _ = strconv.Atoi(field())
	l.Call, _ = strconv.Atoi(field())
	return l
}
