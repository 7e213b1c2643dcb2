package loop

import (
	"github.com/guardrail/guardrail/guards/internal/calls"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// mayCycle spares most turns the reading of the whole run. A cycle needs a call of the latest finished turn to have been
// made in an earlier one, and recently enough for all the rounds to fit.
func (l limits) mayCycle(req guard.Request) bool {
	outline, entries := calls.OutlineOf(req), req.At("/context/entries")
	position, made := outline.Count()
	latest := sought{names: map[string]bool{}, turns: map[uint64]int{}}
	answered := map[int]bool{}
	// back counts the turns with calls from the end. One that is not finished makes the one before it the latest too.
	back, latestTurns, turn := 0, 1, -1
	for outline != "" && back <= latestTurns+made/l.repeats {
		var line calls.Line
		line, outline = outline.CutLast()
		position--
		if line.Type == guard.EntryToolResult && back <= 1 {
			answered[line.Call] = true
		}
		if line.Type != guard.EntryToolCall {
			continue
		}
		if line.Turn != turn {
			back, turn = back+1, line.Turn
		}
		if back == 1 && !answered[position] {
			latestTurns = 2
		}
		call := calls.Call{Entry: guard.Entry{Value: entries.Index(position)}, Turn: turn}
		if latest.meets(call, back <= latestTurns) {
			return true
		}
	}
	return false
}

// sought holds the names of the latest calls, and the turn of each by its fingerprint.
type sought struct {
	names map[string]bool
	turns map[uint64]int
}

// meets reports whether a later turn has the same call.
func (s sought) meets(c calls.Call, isLatest bool) bool {
	name := c.Name()
	if !isLatest && !s.names[name] {
		return false
	}
	fingerprint := calls.Fingerprint(name, c.Arguments())
	turn, seen := s.turns[fingerprint]
	if isLatest && !seen {
		s.names[name], s.turns[fingerprint] = true, c.Turn
	}
	return seen && turn != c.Turn
}
