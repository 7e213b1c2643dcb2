package chain

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A provider refuses signed thinking that comes back changed. So where the client gets other text than the model wrote,
// the signature field carries an envelope with the real text and its signature, and both are put back when the block returns.

// Seal returns the signature to send with a text that was changed.
func (x *Exchange) Seal(ctx context.Context, text, signature jsondoc.Value) ([]byte, *Stop) {
	key, err := x.key(ctx)
	if err != nil {
		return nil, storeFailed(abi.Output, err)
	}
	// Quoting afresh gives the same envelope however the upstream escaped or split the text.
	both := jsondoc.Array(jsondoc.Quote(text.Str()), jsondoc.Quote(signature.Str()))
	return jsondoc.Quote(key.Envelope(x.Run.Tenant, both)), nil
}

// sealChanged adds an envelope for each signed text that the edits change.
func (x *Exchange) sealChanged(ctx context.Context, s *sweep, entries []transcript.Entry) {
	for _, e := range entries {
		if !e.Seal.IsSet() || !slices.ContainsFunc(s.edits, func(edit jsondoc.Replacement) bool { return edit.Old == e.Text[0] }) {
			continue
		}
		envelope, stop := x.Seal(ctx, e.Text[0], e.Seal)
		if stop != nil {
			s.end = stop
			return
		}
		s.edits = append(s.edits, jsondoc.Replacement{Old: e.Seal, New: envelope})
	}
}

// unseal leaves an envelope that does not open as it is. The provider then refuses it in words that clients recover from.
func (x *Exchange) unseal(ctx context.Context) *Stop {
	var edits []jsondoc.Replacement
	for _, e := range x.History.Entries {
		if !e.Seal.IsSet() || !mask.IsEnvelope(e.Seal.Str()) {
			continue
		}
		key, err := x.key(ctx)
		if err != nil {
			return storeFailed(abi.Input, err)
		}
		if plain, ok := key.Open(x.Run.Tenant, e.Seal.Str()); ok {
			both := jsondoc.Assembled(plain)
			edits = append(edits,
				jsondoc.Replacement{Old: e.Text[0], New: both.At("/0").JSON()},
				jsondoc.Replacement{Old: e.Seal, New: both.At("/1").JSON()})
		}
	}
	return x.edit(abi.Input, edits)
}
