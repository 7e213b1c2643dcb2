// Package budget blocks a run that has spent more than it may.
package budget

import (
	"errors"
	"math"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/calls"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

type limit struct {
	key  string
	most float64
}

// Setup reads the keys max_total_tokens, max_input_tokens, max_output_tokens, max_cost, max_tool_calls and max_turns.
func Setup(config guard.Value) (guard.Func, error) {
	var limits []limit
	for _, key := range []string{"total_tokens", "input_tokens", "output_tokens", "cost", "tool_calls", "turns"} {
		if v := config.Get("max_" + key); v.Exists() {
			limits = append(limits, limit{key, v.Float()})
		}
	}
	if limits == nil {
		return nil, errors.New(`config needs a limit, such as "max_total_tokens" or "max_tool_calls"`)
	}
	return func(req guard.Request) guard.Verdict {
		r := run{req: req}
		for _, l := range limits {
			if spent := r.spent(l.key); spent > l.most {
				return guard.Block(format(spent) + " is over max_" + l.key + " = " + format(l.most))
			}
		}
		if r.uncounted != "" {
			return calls.Unknown("max_" + r.uncounted)
		}
		return guard.Pass
	}, nil
}

func format(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

type run struct {
	req     guard.Request
	history *calls.History
	// uncounted names what the request gives no means of counting.
	uncounted string
}

func (r *run) spent(key string) float64 {
	switch key {
	case "tool_calls":
		if !calls.Known(r.req) {
			r.uncounted = key
		}
		return float64(r.toolCalls())
	case "turns":
		stated := r.req.At("/context/turn").Int()
		if stated == 0 && !calls.Known(r.req) {
			r.uncounted = key
		}
		return float64(max(stated, r.read().Turns))
	case "cost":
		// A sum such as 0.1 + 0.2 has reached 0.3, not exceeded it.
		const precision = 1e12
		return math.Round(r.req.At("/context/usage/cost").Float()*precision) / precision
	}
	return r.req.At("/context/usage/" + key).Float()
}

func (r *run) read() *calls.History {
	if r.history == nil {
		r.history = new(calls.Read(r.req))
	}
	return r.history
}

// toolCalls leaves out the parallel calls that wait behind the one being checked, so that those within the limit pass.
func (r *run) toolCalls() int {
	h := r.read()
	if r.req.Stage() != abi.ToolCall {
		return len(h.Calls)
	}
	pending := h.Pending(r.req.Tool())
	if pending < 0 {
		return len(h.Calls) + 1
	}
	n := pending + 1
	for _, later := range h.Calls[n:] {
		if later.Result != nil {
			n++
		}
	}
	return n
}
