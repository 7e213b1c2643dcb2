package chain

import (
	"context"
	"errors"
	"slices"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// outcome is the one place where a guard's result and its policy entry become an effect.
// The result's spans lie in the text of subject.
func (c *check) outcome(ctx context.Context, g *guard, subject *view.Request, result *guest.Result, failure *error) (Verdict, Effect) {
	if *failure != nil {
		if ctx.Err() == nil && (g.FailOpen || g.Action == policy.Log || g.Background) {
			return Error, EffectLog
		}
		return Error, EffectError
	}
	verdict := Block
	if !result.Blocked && result.Asked {
		verdict = Ask
	}
	rewrites := (g.Action == policy.Redact || g.Action == policy.Withhold) && len(result.Spans) > 0
	if rewrites {
		before := c.doc
		c.keepForApprover(g)
		*failure = c.rewrite(ctx, g, subject, result.Spans)
		switch {
		case errors.Is(*failure, jsondoc.ErrUnmaskable), errors.Is(*failure, view.ErrCannotWithhold):
			*failure = nil
			return Block, EffectBlock
		case *failure != nil:
			// The guard did find something, so on_error cannot let the text through unmasked.
			return Error, EffectError
		case c.doc == before && verdict != Ask:
			// All that it found is in text that the provider wrote and signed, and is getting back.
			return Pass, EffectPass
		}
	}
	switch {
	case !result.Blocked && !result.Asked && !rewrites:
		return Pass, EffectPass
	case g.Action == policy.Log || g.Background:
		return verdict, EffectLog
	case g.Action == policy.Ask || verdict == Ask:
		return verdict, EffectAsk
	case rewrites:
		return verdict, Effect(g.Action)
	}
	return verdict, EffectBlock
}

// dismiss drops the findings that are none: values that the entry's known authors gave, and our own masks.
// A guard that has no others left has found nothing.
func (c *check) dismiss(g *guard, subject *view.Request, result *guest.Result) {
	if len(result.Spans) == 0 {
		return
	}
	text := subject.Text(g.Scope).String
	result.Spans = c.exchange.given.unknown(text, result.Spans, g.Known)
	if g.Action == policy.Redact {
		result.Spans = c.exchange.masks.Outside(text, result.Spans)
	}
	if g.Builtin != nil && g.Builtin.Private {
		result.Spans = slices.DeleteFunc(result.Spans, func(s Span) bool { return mask.InID(text, s) })
	}
	if len(result.Spans) == 0 && result.Blocked {
		result.Blocked, result.Reason = false, ""
	}
}

func (c *check) rewrite(ctx context.Context, g *guard, subject *view.Request, spans []Span) error {
	if g.Action == policy.Withhold {
		return c.withhold(ctx, g, subject, spans)
	}
	masker, err := c.exchange.masker(ctx, g)
	if err != nil {
		return err
	}
	doc, err := subject.Redact(g.Scope, spans, masker)
	if err == nil && g.Mask.HasID() {
		doc, err = c.exchange.spread(doc)
	}
	if err == nil {
		c.doc = doc
	}
	return err
}

// maxWithholds bounds the rounds for a guard that reports one finding at a time.
const maxWithholds = 8

// withhold asks the guard again afterwards. It may have stopped at its first finding, and a key or a field that must
// keep its shape may hold one.
func (c *check) withhold(ctx context.Context, g *guard, subject *view.Request, spans []Span) error {
	for range maxWithholds {
		doc, err := subject.Withhold(g.Scope, slices.Clone(spans))
		if err != nil || doc == c.doc {
			return err
		}
		c.doc, c.withheld = doc, true
		var again guest.Call
		subject, err = c.judge(ctx, g, &again)
		if err != nil {
			return err
		}
		c.dismiss(g, subject, &again.Result)
		spans = again.Spans
		if len(spans) == 0 && !again.Blocked {
			return nil
		}
		if len(spans) == 0 {
			break
		}
	}
	return view.ErrCannotWithhold
}
