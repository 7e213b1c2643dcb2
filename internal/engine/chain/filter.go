package chain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Filter clears the front of one text while its end is still arriving. Each guard reads what the one before it has
// cleared and masked, as in a check. A Filter gives no verdict: the whole text is checked when it ends.
type Filter struct {
	exchange *Exchange
	field    transcript.Field
	stages   []*filterStage
	// held stops the text for good. doomed adds that a guard is sure to block.
	held, doomed bool

	// in keeps a mask whole until it is restored, and out keeps each that is left or added whole on its way to the client.
	in, out *mask.Gate
	growth  int

	// opening is the text while it may yet be JSON.
	opening      []byte
	openingTried int
	opened       bool
}

// A filterStage is one guard's place in the text.
type filterStage struct {
	*guard
	text []byte
	// text[:cleared] has been passed on. The guard runs again when the text has grown to due.
	cleared, due int
}

// Filter begins one of a reply's texts.
func (x *Exchange) Filter(field transcript.Field) *Filter {
	f := &Filter{exchange: x, field: field, in: mask.NewGate(x.masks), out: mask.NewGate(x.masks)}
	for _, g := range x.loaded.chains[abi.Output] {
		if g.Background || g.Action == policy.Log {
			continue
		}
		if g.WaitsForReply() {
			f.held = true
		}
		applies, err := g.applies(f.request(""))
		if err == nil && !applies {
			continue
		}
		isLocal := g.reach > 0 && len(g.Grant) == 0
		if err != nil || !isLocal {
			f.held = true
		}
		f.stages = append(f.stages, &filterStage{guard: g})
	}
	f.opened = len(f.stages) == 0 && x.masks.Len() == 0
	return f
}

func (f *Filter) request(text string) *view.Request {
	x := f.exchange
	return &view.Request{Stage: abi.Output, Context: x.Run, Field: f.field, Masks: x.masks, Output: []jsondoc.Value{jsondoc.String(text)}}
}

// Advance takes more of the text, in whole characters, and returns what is newly cleared.
func (f *Filter) Advance(ctx context.Context, more []byte) string {
	if f.held {
		return ""
	}
	text := f.restore(f.open(more))
	for _, g := range f.stages {
		g.text = append(g.text, text...)
		if len(text) == 0 || len(g.text) < g.due {
			return ""
		}
		text = f.clear(ctx, g)
	}
	return f.out.Pass(string(text))
}

func (f *Filter) restore(text []byte) []byte {
	masks := f.exchange.masks
	if masks.Len() == 0 {
		return text
	}
	whole := f.in.Pass(string(text))
	f.growth += masks.Growth(whole)
	if f.growth > abi.MaxRequestBytes {
		f.held = true
		return nil
	}
	return []byte(masks.Restore(whole, ""))
}

// Doomed reports, once, that a guard is sure to block the text.
func (f *Filter) Doomed() bool {
	doomed := f.doomed
	f.doomed = false
	return doomed
}

// open holds a text for as long as it could be a JSON object or array, in which guards see the escapes decoded.
func (f *Filter) open(text []byte) []byte {
	if f.opened {
		return text
	}
	f.opening = append(f.opening, text...)
	if len(f.opening) < f.openingTried+f.openingTried/4 {
		return nil
	}
	f.openingTried = len(f.opening)
	if mayBecomeJSON(bytes.TrimSpace(f.opening)) {
		return nil
	}
	f.opened = true
	return f.opening
}

func mayBecomeJSON(start []byte) bool {
	if len(start) == 0 {
		return true
	}
	if start[0] != '{' && start[0] != '[' {
		return false
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(start), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, err := d.ReadValue()
	return errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(value) == len(start)
}

// maskContext is how many bytes to either side a mask depends on.
const maskContext = 8

// clear runs a guard over the end of its text, and returns, masked, the part that nothing to come can change.
func (f *Filter) clear(ctx context.Context, g *filterStage) []byte {
	// A finding of the guard's reach in length may depend on as much text again.
	margin := 2 * g.reach
	limit, from := back(g.text, len(g.text), margin), back(g.text, g.cleared, margin)
	var run GuardRun
	if limit > g.cleared {
		run, from = f.read(ctx, g, from)
	}
	// Waiting for the text to grow by a share of what is read keeps the work linear, however much is held.
	g.due = len(g.text) + (len(g.text)-from)/16
	if limit <= g.cleared || f.held {
		return nil
	}

	cut := cutBefore(g.text, limit, run.Spans)
	from = max(0, g.cleared-maskContext)
	var settled []Span
	for _, s := range run.Spans {
		if s.Start < cut && run.Effect != EffectPass {
			settled = append(settled, Span{Start: s.Start - from, End: min(s.End, cut) - from, Label: s.Label})
		}
	}
	if len(settled) > 0 && run.Effect != EffectRedact {
		f.held, f.doomed = true, run.Effect == EffectBlock
		return nil
	}
	window := string(g.text[from:min(len(g.text), cut+maskContext)])
	masker, err := f.exchange.masker(ctx, g.guard)
	if err != nil {
		f.held = true
		return nil
	}
	text := jsondoc.MaskText(window, g.cleared-from, cut-from, settled, func(label, value string) string {
		made := masker(label, value)
		f.out.Know(made)
		return made
	})
	g.cleared = cut
	return []byte(text)
}

// cutBefore returns the last place up to limit that splits neither a span nor a character.
func cutBefore(text []byte, limit int, spans []Span) int {
	cut := limit
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(b.Start, a.Start) })
	for _, s := range spans {
		if s.Start < cut && s.End > cut {
			cut = s.Start
		}
	}
	for !utf8.RuneStart(text[cut]) {
		cut--
	}
	return cut
}

// read returns the guard's findings in what is not cleared yet, and where it had to start reading. That place can
// make it find something false, and so miss something real. Then it reads more.
func (f *Filter) read(ctx context.Context, g *filterStage, from int) (GuardRun, int) {
	for {
		run := f.try(ctx, g, from)
		if f.held {
			return run, from
		}
		straddles := slices.ContainsFunc(run.Spans, func(s Span) bool { return s.Start < g.cleared && s.End > g.cleared })
		run.Spans = slices.DeleteFunc(run.Spans, func(s Span) bool { return s.Start < g.cleared })
		explained := len(run.Spans) > 0 || run.Effect == EffectPass || run.Effect == EffectRedact
		if explained && !straddles {
			return run, from
		}
		if from == 0 {
			f.held = true
			return run, from
		}
		from = back(g.text, max(0, 2*from-len(g.text)), 1)
	}
}

// try runs a guard over text[from:], and returns its spans as ranges of the whole text. No observer hears of it.
func (f *Filter) try(ctx context.Context, g *filterStage, from int) GuardRun {
	window := string(g.text[from:])
	if from > 0 {
		// The middle of a text must not be taken for JSON.
		window, from = "."+window, from-1
	}
	run := f.exchange.newCheck(f.request(window)).attempt(ctx, g.guard)
	f.held = run.Verdict == Error || run.Effect == EffectError || run.Text() != window
	for i := range run.Spans {
		run.Spans[i].Start += from
		run.Spans[i].End += from
	}
	return run
}
