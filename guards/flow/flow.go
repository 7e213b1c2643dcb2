// Package flow permits a tool call or a user's topic by what the run has done before. It replays a state machine over the
// transcript, so it keeps nothing between requests. Where the transcript leaves open whether a call took effect,
// the run is in several states at once, and all of them must permit the next call.
package flow

import (
	"math"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/calls"
	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the keys start, transitions, rules, topics, model and threshold.
func Setup(config guard.Value) (guard.Func, error) {
	m, err := readMachine(config)
	if err != nil {
		return nil, err
	}
	return func(req guard.Request) guard.Verdict {
		if !calls.Known(req) {
			return calls.Unknown("flow")
		}
		if req.Stage() == abi.ToolCall {
			return m.checkCall(calls.Read(req), m.readDialog(req), req.Tool())
		}
		return m.checkRun(calls.Read(req), m.readDialog(req))
	}, nil
}

func (m *machine) checkCall(h calls.History, d *dialog, tool guard.Tool) guard.Verdict {
	pending, now := h.Pending(tool), startState
	for i := 0; i < len(h.Calls); {
		now = d.hear(now, h.Calls[i].Turn)
		end := h.EndOfTurn(i)
		turn := h.Calls[i:end]
		if i <= pending && pending < end {
			turn = slices.Concat(h.Calls[i:pending], h.Calls[pending+1:end])
		}
		now, i = m.after(now, m.effects(turn)), end
	}
	now = d.hear(now, math.MaxInt)
	if d.verdict.Blocks {
		return d.verdict
	}
	return m.judge(now, tool.Name, tool.Arguments)
}

func (m *machine) checkRun(h calls.History, d *dialog) guard.Verdict {
	now := startState
	for i := 0; i < len(h.Calls); {
		now = d.hear(now, h.Calls[i].Turn)
		turn := h.Calls[i:h.EndOfTurn(i)]
		effects := m.effects(turn)
		takers := m.takers(effects)
		for j, c := range turn {
			if failed(c) {
				continue
			}
			// The call may have run before or after any other of its turn.
			during := m.spread(now, func(t int) bool { return takers[t] > 1 || takers[t] == 1 && effects[j][t] == no })
			if verdict := m.judge(during, c.Name(), c.Arguments()); verdict.Blocks {
				return verdict
			}
		}
		now, i = m.after(now, effects), i+len(turn)
	}
	d.hear(now, math.MaxInt)
	return d.verdict
}

func failed(c calls.Call) bool { return c.Result != nil && c.Result.At("/is_error").Bool() }

func (m *machine) judge(now states, name string, arguments guard.Value) guard.Verdict {
	for _, r := range m.rules {
		if now&^r.permitted != 0 && r.matches(name, arguments) != no {
			return guard.Block(r.reason)
		}
	}
	return guard.Pass
}

func (s selector) matches(name string, arguments guard.Value) answer {
	if _, found := s.tools.FindAnyCase(strings.TrimSpace(guard.Fold(name))); !found {
		return no
	}
	if len(s.arguments) == 0 {
		return yes
	}
	if arguments.Kind() != guard.Object {
		return maybe
	}
	return s.arguments.hold(jsonview.Of(arguments))
}

// An effect says of each transition whether one call takes it.
type effect []answer

func (m *machine) effects(turn []calls.Call) []effect {
	effects := make([]effect, len(turn))
	for i, c := range turn {
		name := c.Name()
		for _, t := range m.transitions {
			taken := t.matches(name, c.Arguments())
			if taken != no {
				taken = min(taken, t.outcome(c))
			}
			effects[i] = append(effects[i], taken)
		}
	}
	return effects
}

// outcome never rules out a call that failed or has no answer yet: it may have done part of its work.
func (t transition) outcome(c calls.Call) answer {
	if c.Result == nil {
		return maybe
	}
	taken := yes
	if failed(c) {
		taken = maybe
	}
	if t.resultMatches != nil && !t.resultMatches.MatchString(c.Result.Text()) {
		return no
	}
	if len(t.result) > 0 {
		taken = min(taken, t.result.hold(resultJSON(c.Result.At("/result"))))
	}
	return taken
}

// takers counts, for each transition, the calls that may take it.
func (m *machine) takers(effects []effect) []int {
	takers := make([]int, len(m.transitions))
	for _, e := range effects {
		for t, taken := range e {
			if taken != no {
				takers[t]++
			}
		}
	}
	return takers
}

// after applies a turn's calls in the order in which they were made, and then, since those that are
// uncertain may take effect at any time, whatever they can lead to.
func (m *machine) after(now states, effects []effect) states {
	uncertain := make([]bool, len(m.transitions))
	for _, e := range effects {
		var next states
		// From each state, the first transition that a call surely takes is the last that it can take.
		for i, t := range m.transitions {
			if e[i] != no && now&t.from != 0 {
				next |= t.to
			}
			if e[i] == yes {
				now &^= t.from
			}
			uncertain[i] = uncertain[i] || e[i] == maybe
		}
		now |= next
	}
	return m.spread(now, func(t int) bool { return uncertain[t] })
}

// spread adds the states that the possible transitions lead to, in any order.
func (m *machine) spread(now states, possible func(transition int) bool) states {
	for before := states(0); before != now; {
		before = now
		for i, t := range m.transitions {
			if now&t.from != 0 && possible(i) {
				now |= t.to
			}
		}
	}
	return now
}
