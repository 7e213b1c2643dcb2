package transcript

import (
	"fmt"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// MaxEntries bounds a conversation's entries, and its messages. Each takes far more memory than the two bytes that can make one.
const MaxEntries = 1 << 18

var errTooManyEntries = fmt.Errorf("the conversation has more than %d messages or parts; send fewer, longer ones", MaxEntries)

// isFull reports whether nothing more may be added, and records the fault.
func (r *Reader) isFull() bool {
	full := max(len(r.t.Entries)+len(r.beside), len(r.t.Messages)) >= MaxEntries
	if full && r.err == nil {
		r.err = errTooManyEntries
	}
	return full
}

// isNumbers reports whether a list is data, such as a vector, which needs no entry for each item.
func isNumbers(list jsondoc.Value) (some bool) {
	for item := range list.Items() {
		if item.Kind() != abi.Number {
			return false
		}
		some = true
	}
	return some
}
