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

// Setup reads the key repeats.
func Setup(config guard.Value) (guard.Func, error) {
	repeats := cmp.Or(config.Get("repeats").Int(), 3)
	return func(req guard.Request) guard.Verdict {
		if !calls.Known(req) {
			return calls.Unknown("loop")
		}
		h := calls.Read(req)
		end, next := upcoming(req, h)
		byCall, byTurn := steps(h, lastInstruction(h), end, next)
		// Turns match when parallel calls change places; calls match when they are grouped into turns differently.
		if cycles(byCall, repeats, len(next) > 0) || cycles(byTurn, repeats, len(next) > 0) {
			return guard.Block("the same tool calls gave the same results " + strconv.Itoa(repeats) + " times in a row")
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
	hash uint64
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
		s := step{calls.Mix(call, result), next[call]}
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
		byCall = append(byCall, s)
	}
	return byCall, byTurn
}

// cycles reports whether the steps end in some block repeated so many times, which the agent is not about to leave.
// This is the Z-algorithm from the end: same[p] is how many steps, going back, equal the one p before them.
func cycles(steps []step, repeats int, goesOn bool) bool {
	slices.Reverse(steps)
	same := make([]int, len(steps)/repeats+1)
	left, right, stays := 0, 0, !goesOn
	for p := 1; p < len(same); p++ {
		n := 0
		if p < right {
			n = min(right-p, same[p-left])
		}
		for p+n < len(steps) && steps[n].hash == steps[p+n].hash {
			n++
		}
		if same[p] = n; p+n > right {
			left, right = p, p+n
		}
		if stays = stays || steps[p-1].again; stays && n >= p*(repeats-1) {
			return true
		}
	}
	return false
}
