package main

import (
	"errors"

	"go.starlark.net/starlark"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

var errNoVerdict = errors.New(`check returned a dict that is no verdict; give it "blocked": True or False`)

// verdictOf reads what a script's check returned.
func verdictOf(result starlark.Value) (guard.Verdict, error) {
	if answer, ok := result.(*starlark.Dict); ok {
		return verdictOfDict(answer)
	}
	if result == starlark.None && call.answered {
		return guard.Pass, errors.New("check called ask or block, but did not return the answer")
	}
	if !result.Truth() {
		return guard.Pass, nil
	}
	reason, _ := starlark.AsString(result)
	return guard.Block(reason), nil
}

// field returns a member of a dict, and sets ok to false if that has another type. None counts as absent.
func field[T starlark.Value](from starlark.Mapping, key string, ok *bool) (value T, present bool) {
	found, _, _ := from.Get(starlark.String(key))
	if orNone(found) == starlark.None {
		return value, false
	}
	value, present = found.(T)
	*ok = *ok && present
	return value, present
}

func verdictOfDict(answer *starlark.Dict) (guard.Verdict, error) {
	wellTyped := true
	blocked, hasBlocked := field[starlark.Bool](answer, "blocked", &wellTyped)
	asks, hasAsks := field[starlark.Bool](answer, "needs_approval", &wellTyped)
	reason, _ := field[starlark.String](answer, "reason", &wellTyped)
	spans, hasSpans := field[starlark.Sequence](answer, "spans", &wellTyped)
	// A dict with none of these, such as {"block": True}, must not read as a pass.
	decides := hasBlocked || hasAsks || hasSpans
	if !wellTyped || !decides {
		return guard.Pass, errNoVerdict
	}
	if hasSpans {
		if err := markSpans(spans); err != nil {
			return guard.Pass, err
		}
	}
	switch {
	case bool(blocked):
		return guard.Block(string(reason)), nil
	case bool(asks):
		return guard.Ask(string(reason)), nil
	case !hasBlocked && hasSpans && spans.Len() > 0:
		return guard.Block(string(reason)), nil
	}
	return guard.Pass, nil
}

func markSpans(spans starlark.Iterable) error {
	errSpan := errors.New(`check returned a span without a "start" and an "end" in the text`)
	for item := range starlark.Elements(spans) {
		span, wellTyped := item.(starlark.Mapping)
		if !wellTyped {
			return errSpan
		}
		start, hasStart := field[starlark.Int](span, "start", &wellTyped)
		end, hasEnd := field[starlark.Int](span, "end", &wellTyped)
		label, _ := field[starlark.String](span, "label", &wellTyped)
		if !wellTyped || !hasStart || !hasEnd {
			return errSpan
		}
		if _, err := mark(nil, nil, starlark.Tuple{start, end, label}, nil); err != nil {
			return errSpan
		}
	}
	return nil
}
