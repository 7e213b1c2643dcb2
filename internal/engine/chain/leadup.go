package chain

import (
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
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
	censor := newCensor(c.exchange, c.exchange.Version, hides)
	for _, i := range slices.Backward(entries[max(0, len(entries)-maxTurns):]) {
		turn, err := censor.turn(ctx, c.doc.History, i)
		room -= len(jsondoc.Encode(turn))
		if err != nil || room < 0 {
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

// hides picks the guards that know what must not be shown. A caller's history may never have been through them, and
// one that blocks a secret would have kept it from the model too. The findings of the others are for a reviewer to see.
func hides(g *policy.Guard) bool {
	switch {
	case g.Action == policy.Redact:
		return true
	case g.Builtin == nil:
		return false
	}
	isPattern := g.Builtin.Name == "regex" || g.Builtin.Name == "keywords"
	return g.Builtin.Private || isPattern && (g.Action == policy.Block || g.Action == policy.Withhold)
}

func (c *Censor) turn(ctx context.Context, t *transcript.Transcript, i int) (Turn, error) {
	known, err := conceal(c.exchange.masks, cut(t.PlainText(i), maxMaskedBytes))
	text := known.text
	for _, g := range c.guards {
		if err == nil && text != "" {
			text, err = c.hide(ctx, g, text)
		}
	}
	e := t.Entries[i]
	turn := Turn{Role: e.Author, Text: cut(text, maxTurnBytes)}
	if e.Tool != nil {
		turn.Tool = cut(e.Tool.Name, maxTurnBytes)
	}
	return turn, err
}

// hide puts a text to one guard, in the place where the guard's stage has its subject.
func (c *Censor) hide(ctx context.Context, g *guard, text string) (string, error) {
	quoted := jsondoc.Quote(text)
	request := jsondoc.Object{}.Text("stage", string(g.Stage))
	tool := jsondoc.Object{}.Text("name", "turn")
	var place string
	switch g.Stage {
	case abi.Output:
		request = request.Add("output", quoted)
	case abi.ToolCall:
		arguments := jsondoc.Object{}.Add("text", quoted)
		request, place = request.Add("tool", tool.Add("arguments", arguments.JSON()).JSON()), "/arguments/text"
	case abi.ToolResult:
		request, place = request.Add("tool", tool.Add("result", quoted).JSON()), "/result"
	default:
		message := jsondoc.Object{}.Text("role", "user").Add("content", quoted)
		request, place = request.Add("messages", jsondoc.Array(message.JSON())), "/0/content"
	}
	r, err := view.Parse(request.JSON())
	if err != nil {
		return "", err
	}
	r.Context = c.exchange.Run
	masked, err := c.find(ctx, r, g)
	if err != nil {
		return "", err
	}
	return jsondoc.Assembled(masked.Subject()).At(place).Str(), nil
}

func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
