package chain

import (
	"encoding/json"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// RunContext describes the run that a request belongs to.
type RunContext struct {
	RunID     string `json:"run_id,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Tenant    string `json:"tenant,omitempty"`
	Turn      int    `json:"turn,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	// Deps is the caller's own data. It is encoded only if a Wasm guard or a when key reads it.
	Deps any `json:"deps,omitempty"`
	// Messages is the transcript so far, for guards that look back from an output or a tool call.
	// A request's own Messages take its place.
	Messages any `json:"-"`

	originals any
}

// SetOriginals has the checks of a run restore the values of messages that its Messages holds only masked.
func SetOriginals(run *RunContext, messages any) { run.originals = messages }

// Originals returns what SetOriginals was given.
func Originals(run *RunContext) any { return run.originals }

// Usage is what a run has spent so far.
type Usage struct {
	InputTokens      int64   `json:"input_tokens,omitempty"`
	OutputTokens     int64   `json:"output_tokens,omitempty"`
	CacheReadTokens  int64   `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int64   `json:"cache_write_tokens,omitempty"`
	Cost             float64 `json:"cost,omitempty"`
}

// runContextOf gives a Go function the caller's own RunContext, if it has one.
func runContextOf(r *view.Request) RunContext {
	from := r.Context
	if live, ok := from.Live.(*RunContext); ok {
		return *live
	}
	u := from.Usage
	run := RunContext{
		RunID: from.RunID, SessionID: from.SessionID, Tenant: from.Tenant, Turn: from.Turn,
		Usage: Usage{u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.Cost},
	}
	if deps, err := r.Lookup("/context/deps"); err == nil && deps.Kind() != abi.Absent {
		run.Deps = json.RawMessage(deps.JSON())
	}
	return run
}
