package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

const (
	// recentCalls is how many calls are kept for guards that look only at the latest, and allCalls for the others.
	recentCalls     = 32
	allCalls        = 10_000
	maxHistoryBytes = 16 << 20
	// clipBytes is how much of a result is kept, beside its digest, if no guard reads results.
	clipBytes = 128
	// pause is the time without a call after which a person is taken to have spoken, which MCP does not show.
	pause = 2 * time.Minute
)

// A history is the calls that went to the server and their results, as messages in the order that they happened.
// Calls that are under way together are thus one turn.
type history struct {
	// readAt has the stages at which a guard may look back.
	readAt map[abi.Stage]bool
	// most is the number of messages to keep. exact is true if results are kept whole.
	most  int
	exact bool
	// onlyLoops is true if no guard but loop looks back.
	onlyLoops bool

	messages []step
	// times counts the messages with each print.
	times    map[string]int
	bytes    int
	calls    int
	abridged bool
	last     time.Time
}

type step struct {
	jsondoc.Value
	// call is set for the message that makes one. Once that has a result, print is equal for equal calls with equal results.
	call, print string
}

func newHistory(p *policy.Policy) *history {
	h := &history{readAt: map[abi.Stage]bool{}, onlyLoops: true, times: map[string]int{}}
	calls := recentCalls
	for _, g := range p.Guards {
		looksBack := g.NeedsHistory() || g.Builtin == nil
		if !looksBack || g.Stage == abi.Input || g.Stage == abi.Output {
			continue
		}
		h.readAt[g.Stage] = true
		h.onlyLoops = h.onlyLoops && g.Builtin != nil && g.Builtin.Name == "loop"
		h.exact = h.exact || g.Builtin == nil || g.NeedsAllHistory() && g.Builtin.Name != "budget"
		if g.NeedsAllHistory() {
			calls = allCalls
		}
		if config, err := jsondoc.Parse(g.Config); err == nil {
			rounds := max(config.Member("repeats").Int(), config.Member("polls").Int())
			calls = max(calls, 3*int(min(rounds, allCalls/3)))
		}
	}
	h.most = 2 * calls
	return h
}

// overflowed reports whether a guard that needs every call can no longer have them.
func (h *history) overflowed() bool { return h.abridged && h.most == 2*allCalls }

func (h *history) nextID() string { return "call_" + strconv.Itoa(h.calls+1) }

// opening returns the messages that a new call adds.
func (h *history) opening(c *call) (added []step) {
	if h.calls > 0 && time.Since(h.last) > pause {
		spoke := jsondoc.Object{}.Text("role", "user").Text("content", "(a pause before "+c.id+")")
		added = append(added, step{Value: jsondoc.Assembled(spoke.JSON())})
	}
	item := jsondoc.Object{}.Text("type", "function_call").Text("call_id", c.id).Text("name", c.name).
		Add("arguments", transcript.ArgumentsJSON(c.given))
	return append(added, step{Value: jsondoc.Assembled(item.JSON()), call: c.id})
}

func (h *history) begin(c *call) {
	if len(h.readAt) > 0 {
		h.add(h.opening(c)...)
	}
	h.calls++
}

func (h *history) end(c *call, result jsondoc.Value, failed bool) {
	if len(h.readAt) == 0 {
		return
	}
	content := result.JSON()
	if text := result.Bytes(); !h.exact && len(text) > clipBytes {
		content = jsondoc.Quote(fmt.Sprintf("%s… %x", strings.ToValidUTF8(string(text[:clipBytes]), ""), sha256.Sum256(text)))
	}
	m := jsondoc.Object{}.Text("role", "tool").Text("tool_call_id", c.id).Add("content", content)
	if failed {
		m = m.Add("is_error", []byte("true"))
	}
	answer := jsondoc.Assembled(m.JSON())
	if h.onlyLoops {
		h.notePrint(c.id, answer.Member("content"))
	}
	h.add(step{Value: answer})
}

func (h *history) notePrint(id string, result jsondoc.Value) {
	for i, m := range slices.Backward(h.messages) {
		if m.call == id {
			h.messages[i].print = m.Member("name").Str() + digestOf(m.Member("arguments")) + digestOf(result.Unwrap())
			h.times[h.messages[i].print]++
			return
		}
	}
}

// loopStart returns the latest call that has had its result only once. No loop can reach further back, so in
// ordinary work the guard reads one call and not all of them.
func (h *history) loopStart() int {
	for i, m := range slices.Backward(h.messages) {
		if h.times[m.print] == 1 {
			return i
		}
	}
	return 0
}

func (h *history) add(messages ...step) {
	h.last = time.Now()
	for _, m := range messages {
		h.messages = append(h.messages, m)
		h.bytes += len(m.JSON())
	}
	for len(h.messages) > h.most || h.bytes > maxHistoryBytes {
		oldest := h.messages[0]
		h.bytes -= len(oldest.JSON())
		h.times[oldest.print]--
		if h.times[oldest.print] <= 0 {
			delete(h.times, oldest.print)
		}
		h.messages = slices.Delete(h.messages, 0, 1)
		h.abridged = true
	}
}

// read returns the transcript, with the next call if there is one. It is nil if no guard of the stage looks back.
func (h *history) read(stage abi.Stage, next *call) (*transcript.Transcript, error) {
	if !h.readAt[stage] {
		return nil, nil
	}
	r := format.Vocabulary.NewReader()
	if h.abridged {
		r.Lacks(transcript.Abridged)
	}
	first := 0
	if h.onlyLoops {
		first = h.loopStart()
	}
	for _, m := range h.messages[first:] {
		r.Message(m.Value)
	}
	if next != nil {
		for _, m := range h.opening(next) {
			r.Message(m.Value)
		}
	}
	return r.Done()
}
