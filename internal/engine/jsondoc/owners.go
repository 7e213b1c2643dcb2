package jsondoc

import (
	"github.com/guardrail/guardrail/abi"
)

// Owners returns the owners of the text that the spans touch. It reorders them.
func (t *Text) Owners(spans []abi.Span) map[int]bool {
	owners := map[int]bool{}
	pieces := t.pieces
	for _, s := range merge(t.String, spans) {
		for len(pieces) > 0 && int(pieces[0].end) <= s.Start {
			pieces = pieces[1:]
		}
		for i := 0; i < len(pieces) && int(pieces[i].start) < s.End; i++ {
			owners[int(pieces[i].owner)] = true
		}
	}
	return owners
}
