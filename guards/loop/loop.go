// Package loop stops an agent that goes round in circles.
package loop

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/calls"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// limits say how often a cycle may come round. One that polls may do so polls times, if that is more.
type limits struct{ repeats, polls int }

// Setup reads the keys repeats and polls.
func Setup(config guard.Value) (guard.Func, error) {
	l := limits{repeats: cmp.Or(config.Get("repeats").Int(), 3), polls: config.Get("polls").Int()}
	return func(req guard.Request) guard.Verdict {
		if !calls.Known(req) {
			return calls.Unknown("loop")
		}
		if !l.mayCycle(req) {
			return guard.Pass
		}
		h := calls.Read(req)
		end, next := upcoming(req, h)
		byCall, byTurn := steps(h, lastInstruction(h), end, next)
		// Turns match when parallel calls change places; calls match when they are grouped into turns differently.
		for _, list := range [][]step{byCall, byTurn} {
			if times := l.reached(list, len(next) > 0); times > 0 {
				return guard.Block("the same tool calls gave the same results " + strconv.Itoa(times) + " times in a row")
			}
		}
		return guard.Pass
	}, nil
}

// upcoming returns where the finished turns end, and the fingerprints of the calls that are about to run.
func upcoming(req guard.Request, h calls.History) (end int, next map[uint64]bool) {
	end, next = len(h.Calls), map[uint64]bool{}
	atCall := req.Stage() == abi.ToolCall
	for _, c := range h.Calls[h.Open:] {
		if c.Result == nil {
			if end = h.Open; !atCall {
				next[c.Fingerprint()] = true
			}
		}
	}
	if atCall {
		tool := req.Tool()
		next[calls.Fingerprint(tool.Name, tool.Arguments)] = true
	}
	return end, next
}

// lastInstruction returns the number of calls before the user last said something new. What a person asks for
// again is no loop, but a harness that keeps sending the same nudge is part of one.
func lastInstruction(h calls.History) int {
	said, times := make([]uint64, len(h.Inputs)), map[uint64]int{}
	for i, input := range h.Inputs {
		said[i] = calls.Hash(input.Text())
		times[said[i]]++
	}
	for i, input := range slices.Backward(h.Inputs) {
		if times[said[i]] == 1 {
			return input.After
		}
	}
	return 0
}

// A step is a call with its result, or all those of one turn.
type step struct {
	hash  uint64
	calls []calls.Call
	// again is set if the agent is about to make one of the step's calls once more.
	again bool
}

func steps(h calls.History, start, end int, next map[uint64]bool) (byCall, byTurn []step) {
	strays := map[int]uint64{}
	for _, stray := range h.Strays {
		strays[stray.After-1] += calls.Fingerprint("", stray.At("/result"))
	}
	turnOf := map[uint64]int{}
	for i := start; i < end; i++ {
		c := h.Calls[i]
		call, result := c.Fingerprint(), strays[i]
		if c.Result != nil {
			result += calls.Fingerprint("", c.Result.At("/result"))
		}
		s := step{calls.Mix(call, result), h.Calls[i : i+1], next[call]}
		// Equal calls in one turn were all made before any result was seen.
		if turnOf[s.hash] == c.Turn {
			continue
		}
		turnOf[s.hash] = c.Turn
		if i == start || h.Calls[i-1].Turn != c.Turn {
			byTurn = append(byTurn, step{})
		}
		turn := &byTurn[len(byTurn)-1]
		turn.hash, turn.again = turn.hash+s.hash, turn.again || s.again
		turn.calls = append(turn.calls, c)
		byCall = append(byCall, s)
	}
	return byCall, byTurn
}

// reached returns the limit that a cycle at the end of the steps has reached, or 0 if none has or the agent is about to leave it.
// This is the Z-algorithm from the end: same[p] is how many steps, going back, equal the one p before them.
func (l limits) reached(steps []step, goesOn bool) (times int) {
	slices.Reverse(steps)
	same := make([]int, len(steps)/l.repeats+1)
	poll := polling{steps: steps}
	left, right, stays := 0, 0, !goesOn
	for p := 1; p < len(same); p++ {
		n := 0
		if p < right {
			n = min(right-p, same[p-left])
		}
		for p+n < len(steps) && steps[n].hash == steps[p+n].hash {
			n++
		}
		same[p] = n
		if p+n > right {
			left, right = p, p+n
		}
		stays = stays || steps[p-1].again
		rounds := 1 + n/p
		switch {
		case !stays || rounds < l.repeats:
		case l.polls < l.repeats || !poll.covers(p):
			return l.repeats
		case rounds > l.polls:
			return l.polls + 1
		}
	}
	return 0
}
