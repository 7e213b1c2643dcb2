package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A session is what an agent and its subagents have done.
type session struct {
	main *thread
	// current is the subagent that the event is from, if any, and others are the rest.
	current *thread
	others  []*thread
}

// A thread is the conversation of one agent or subagent.
type thread struct {
	messages []message
	// usage has an entry for each reply of the model.
	usage map[string]transcript.Usage
}

// A message is in Anthropic's format, whatever the agent's own. Those in a row with one id are parts of one.
type message struct {
	id, role string
	// time is in RFC 3339 and UTC, so it sorts as text.
	time    string
	content []byte
}

const (
	user      = "user"
	assistant = "assistant"
)

// addHistory gives the requests the session's messages and usage, if one of their guards may look back.
func (t *trial) addHistory(ctx context.Context, p *policy.Policy) error {
	var wanted, needed bool
	for _, g := range p.Guards {
		if t.meets(g) {
			needed = needed || g.NeedsHistory() || g.ReadsUsage()
			wanted = wanted || needed || g.Builtin == nil
		}
	}
	if !wanted {
		return nil
	}
	s, err := t.readSession(ctx)
	// Before a session's first prompt there is no transcript yet.
	if errors.Is(err, fs.ErrNotExist) && (!needed || t.event.moment == prompting) {
		return nil
	}
	if err == nil {
		err = s.addTo(t.requests, abi.MaxRequestBytes-len(t.event.raw)-spareBytes)
	}
	if err != nil {
		return fmt.Errorf("the policy needs the session's transcript: %w", err)
	}
	return nil
}

// spareBytes is what a request may hold besides its tool and its history.
const spareBytes = 64 << 10

// meets reports whether one of the event's checks may reach a guard.
func (t *trial) meets(g *policy.Guard) bool {
	return slices.ContainsFunc(t.requests, func(r *view.Request) bool { return r.Stage == g.Stage && g.Covers(r.ToolName()) })
}

func (t *trial) readSession(ctx context.Context) (*session, error) {
	if t.event.transcriptPath == "" {
		return nil, fmt.Errorf(`the hook's input lacks its "transcript_path": %w`, fs.ErrNotExist)
	}
	return t.Agent.readThreads(ctx, t.event)
}

func (s *session) addTo(requests []*view.Request, room int) error {
	past, err := join(fit(s.messages(), room))
	if err != nil {
		return err
	}
	for _, r := range requests {
		for _, th := range append([]*thread{s.main, s.current}, s.others...) {
			th.addUsage(r.Context)
		}
		if r.Stage != abi.Input {
			r.History = past
		}
	}
	return nil
}

func (th *thread) addUsage(run *view.Context) {
	if th == nil {
		return
	}
	run.Turn += len(th.usage)
	for _, u := range th.usage {
		run.Usage.InputTokens += u.InputTokens
		run.Usage.OutputTokens += u.OutputTokens
		run.Usage.CacheReadTokens += u.CacheReadTokens
		run.Usage.CacheWriteTokens += u.CacheWriteTokens
	}
	run.Usage.TotalTokens = run.Usage.InputTokens + run.Usage.OutputTokens
}

// messages tells the session as one conversation, so that what a subagent has read or spent counts for all.
// Each subagent's work stands where it began, and the thread that the event is from comes last.
func (s *session) messages() []message {
	rest := s.main.messages
	latest := len(rest)
	if s.current == nil {
		latest = startOfLastReply(rest)
	}
	var all []message
	for _, sub := range s.subagentsByTime() {
		before := 0
		for before < latest && rest[before].time < sub[0].time {
			before++
		}
		all = append(append(all, rest[:before]...), sub...)
		rest, latest = rest[before:], latest-before
	}
	all = append(all, rest...)
	if s.current != nil {
		all = append(all, s.current.messages...)
	}
	return all
}

// subagentsByTime leaves out their tasks, which would pass for something new that the user has said.
func (s *session) subagentsByTime() (all [][]message) {
	for _, sub := range s.others {
		if first := slices.IndexFunc(sub.messages, func(m message) bool { return m.role == assistant }); first >= 0 {
			all = append(all, sub.messages[first:])
		}
	}
	slices.SortStableFunc(all, func(a, b []message) int { return strings.Compare(a[0].time, b[0].time) })
	return all
}

func startOfLastReply(messages []message) int {
	start := len(messages)
	for i, m := range slices.Backward(messages) {
		if m.role != assistant {
			continue
		}
		if start < len(messages) && m.id != messages[start].id {
			break
		}
		start = i
	}
	return start
}

func join(messages []message) (*transcript.Transcript, error) {
	r := format.Vocabulary.NewReader()
	var parts []jsondoc.Value
	for i, m := range messages {
		parts = append(parts, jsondoc.Assembled(m.content))
		continues := i+1 < len(messages) && m.id != "" && messages[i+1].id == m.id
		if !continues {
			r.Bare(m.role, parts...)
			parts = nil
		}
	}
	return r.Done()
}
