package chain

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// askConcealed puts a question to a model with the exchange's values masked, and gives the answer's ranges in the guard's text.
func (s *services) askConcealed(ctx context.Context, client *model.Client, req model.Request, subject model.Subject) (model.Reply, error) {
	hidden := s.check.exchange.hiddenFrom(s.guard)
	text, textErr := conceal(hidden, subject.Text)
	prompt, promptErr := conceal(hidden, subject.Prompt)
	sources, sourcesErr := conceal(hidden, subject.Sources)
	if err := errors.Join(textErr, promptErr, sourcesErr); err != nil {
		return model.Reply{}, err
	}
	subject.Text, subject.Prompt, subject.Sources = text.text, prompt.text, sources.text
	if s.turn != nil {
		s.turn.Unlock()
		defer s.turn.Lock()
	}
	reply, err := client.Ask(ctx, req, subject)
	reply.Start, reply.End = text.original(reply.Start, reply.End)
	for i := range reply.Pieces {
		piece := &reply.Pieces[i]
		piece.Start, piece.End = text.original(piece.Start, piece.End)
	}
	return reply, err
}

// foresee finds the values that the request's later stages will mask, if a guard of its tool results asks a model.
func (x *Exchange) foresee(ctx context.Context) (stop *Stop) {
	asksModel := slices.ContainsFunc(x.loaded.chains[abi.ToolResult], (*guard).onlyJudgesByModel)
	if asksModel && len(x.loaded.shapes) > 0 {
		x.foreseen, stop = x.valuesOf(ctx, x.History, x.masks.Clone())
	}
	return stop
}

func (g *guard) onlyJudgesByModel() bool { return len(g.models) > 0 && g.Action != policy.Redact }

// hiddenFrom returns the values that a guard's model is not shown. One that masks must still find its own.
func (x *Exchange) hiddenFrom(g *guard) *mask.Set {
	if x.sweeping && x.foreseen != nil && g.onlyJudgesByModel() {
		return x.foreseen
	}
	return x.masks
}

// concealed is a text with its values masked again, and the way back to its own offsets.
type concealed struct {
	text string
	// spans are the values in the original, and ends where their masks end in text.
	spans []abi.Span
	ends  []int
}

// conceal is for a model that a guard asks, which is no more entitled to the values than the one that is guarded.
func conceal(masks *mask.Set, text string) (concealed, error) {
	spans, err := masks.Find(text)
	c := concealed{text: text, spans: spans}
	if len(spans) == 0 {
		return c, err
	}
	var out strings.Builder
	copied := 0
	for _, s := range spans {
		out.WriteString(text[copied:s.Start])
		out.WriteString(masks.MaskOf(text[s.Start:s.End]))
		c.ends = append(c.ends, out.Len())
		copied = s.End
	}
	c.text = out.String() + text[copied:]
	return c, nil
}

// original widens a range of the concealed text to one of the original.
func (c concealed) original(start, end int) (int, int) {
	place := func(offset int, inside func(abi.Span) int) int {
		passed, _ := slices.BinarySearch(c.ends, offset+1)
		if passed > 0 {
			offset += c.spans[passed-1].End - c.ends[passed-1]
		}
		if passed < len(c.spans) && offset > c.spans[passed].Start {
			return inside(c.spans[passed])
		}
		return offset
	}
	return place(start, func(s abi.Span) int { return s.Start }), place(end, func(s abi.Span) int { return s.End })
}
