package chain

import (
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Leadup is the end of the conversation before the subject of an approval, masked.
type Leadup struct {
	Turns []Turn `json:"turns,omitempty"`
	// TurnsOmitted counts the earlier turns, which are not shown.
	TurnsOmitted int `json:"turns_omitted,omitempty"`
}

// Turn is a message, a call or a result.
type Turn struct {
	Role transcript.Author `json:"role"`
	Tool string            `json:"tool,omitempty"`
	Text string            `json:"text"`
}

const (
	maxTurns       = 12
	maxTurnBytes   = 2 << 10
	maxLeadupBytes = 16 << 10
	// A turn is cut after it is masked, since no guard knows half a secret. maxMaskedBytes is how much of it they get.
	maxMaskedBytes = 32 << 10
)

var turnKinds = []transcript.Kind{transcript.Input, transcript.AssistantText, transcript.ToolCall, transcript.ToolResult}

// leadup returns the latest turns that fit in room, back to the first that cannot be masked.
func (c *check) leadup(ctx context.Context, room int) Leadup {
	entries := c.earlierEntries()
	shown := Leadup{TurnsOmitted: len(entries)}
	// What this exchange masks must not become restorable in the real one.
	x := &Exchange{Version: c.exchange.Version, Run: c.exchange.Run, masks: c.exchange.masks.Clone()}
	hiders := c.loaded.hiders()
	for _, i := range slices.Backward(entries[max(0, len(entries)-maxTurns):]) {
		turn, ok := x.maskedTurn(ctx, hiders, c.doc.History, i)
		room -= len(jsondoc.Encode(turn))
		if !ok || room < 0 {
			break
		}
		shown.Turns = append(shown.Turns, turn)
		shown.TurnsOmitted--
	}
	slices.Reverse(shown.Turns)
	return shown
}

// earlierEntries returns the indexes of the turns before the subject.
func (c *check) earlierEntries() (indexes []int) {
	r, t := c.doc, c.doc.History
	if t == nil || r.JudgesHistory() {
		return nil
	}
	end := t.Start(len(t.Messages))
	for i, e := range slices.Backward(t.Entries[:end]) {
		if c.isSubject(e) {
			end = i
			break
		}
	}
	for i, e := range t.Entries[:end] {
		if slices.Contains(turnKinds, e.Kind) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// isSubject is false for the calls of earlier turns, whose ids agents reuse.
func (c *check) isSubject(e transcript.Entry) bool {
	r := c.doc
	if view.StageOf(e) != r.Stage || e.Tool.ID != r.Tool.ID || e.Tool.Name != r.Tool.Name {
		return false
	}
	later := r.History.Messages[e.Message:]
	return r.Stage == abi.ToolResult || !slices.ContainsFunc(later, func(m transcript.Message) bool { return m.Author != transcript.Assistant })
}

// hiders returns the guards of all stages that know what must not be shown, each set to mask it. A caller's
// history may never have been through them, and one that blocks a secret would have kept it from the model too.
func (l *loaded) hiders() (all []*guard) {
	for _, stage := range abi.Stages() {
		for _, g := range l.chains[stage] {
			if !g.hides() {
				continue
			}
			hider, entry := *g, *g.Guard
			if entry.Action != policy.Redact {
				entry.Action, entry.Mask = policy.Redact, mask.Rule{Template: mask.Plain}
			}
			entry.FailOpen, entry.Background = false, false
			hider.Guard = &entry
			all = append(all, &hider)
		}
	}
	return all
}

// hides leaves out the guards whose findings are what a reviewer must see.
func (g *guard) hides() bool {
	switch {
	case g.Action == policy.Redact:
		return true
	case g.Builtin == nil:
		return false
	case g.Builtin.Name == "secrets", g.Builtin.Name == "pii":
		return true
	}
	isPattern := g.Builtin.Name == "regex" || g.Builtin.Name == "keywords"
	return isPattern && (g.Action == policy.Block || g.Action == policy.Withhold)
}

func (x *Exchange) maskedTurn(ctx context.Context, hiders []*guard, t *transcript.Transcript, i int) (Turn, bool) {
	e := t.Entries[i]
	known, err := x.conceal(cut(t.PlainText(i), maxMaskedBytes))
	text, ok := known.text, err == nil
	for _, g := range hiders {
		if ok && text != "" {
			text, ok = x.hide(ctx, g, text)
		}
	}
	turn := Turn{Role: e.Author, Text: cut(text, maxTurnBytes)}
	if e.Tool != nil {
		turn.Tool = cut(e.Tool.Name, maxTurnBytes)
	}
	return turn, ok
}

// hide puts a text to one guard, unheard of, in the place where the guard's stage has its subject.
func (x *Exchange) hide(ctx context.Context, g *guard, text string) (masked string, ok bool) {
	quoted := jsondoc.Quote(text)
	request := jsondoc.Object{}.Text("stage", string(g.Stage))
	tool := jsondoc.Object{}.Text("name", "turn")
	var place string
	switch g.Stage {
	case abi.Output:
		request = request.Add("output", quoted)
	case abi.ToolCall:
		request, place = request.Add("tool", tool.Add("arguments", jsondoc.Object{}.Add("text", quoted).JSON()).JSON()), "/arguments/text"
	case abi.ToolResult:
		request, place = request.Add("tool", tool.Add("result", quoted).JSON()), "/result"
	default:
		message := jsondoc.Object{}.Text("role", "user").Add("content", quoted)
		request, place = request.Add("messages", jsondoc.Array(message.JSON())), "/0/content"
	}
	r, err := view.Parse(request.JSON())
	if err != nil {
		return "", false
	}
	r.Context = x.Run
	c := x.newCheck(r)
	run := c.attempt(ctx, g)
	c.held.giveBack(ctx, x.host.store)
	// A regex that blocks and points at nothing only missed a text that it requires.
	isDemand := g.Builtin != nil && g.Builtin.Name == "regex" && len(run.Spans) == 0
	leftSome := run.Effect == EffectBlock && !isDemand
	return jsondoc.Assembled(c.doc.Subject()).At(place).Str(), run.Verdict != Error && !leftSome
}

func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
