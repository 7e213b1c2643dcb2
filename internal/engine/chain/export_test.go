package chain

import "github.com/guardrail/guardrail/internal/engine/memo"

// Forget empties the memo, so that the next check is a fresh one.
func (h *Policies) Forget() { h.memo = memo.Table{} }
