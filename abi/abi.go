// Package abi names the contract between the host and a guard. SPEC.md is its text.
package abi

// Stage is the point in a run at which a guard is asked.
type Stage string

// The stages.
const (
	Input      Stage = "input"
	Output     Stage = "output"
	ToolCall   Stage = "tool_call"
	ToolResult Stage = "tool_result"
	Trajectory Stage = "trajectory"
)

// Stages lists the stages in the order that a run meets them.
func Stages() []Stage {
	return []Stage{Input, ToolCall, ToolResult, Trajectory, Output}
}

// The import modules. A name is also a version.
const (
	Module        = "guardrail_v1"
	CounterModule = "guardrail_counter_v1"
	ModelModule   = "guardrail_model_v1"
)

// Kind is the type of the value at a path.
type Kind int32

// The results of the kind import.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Syntax says how the compile import reads its source.
type Syntax int32

// The pattern syntaxes.
const (
	// Regex is an RE2 expression, matched against folded text.
	Regex Syntax = iota
	// Exact is an RE2 expression, matched against the text as it is.
	Exact
	// Words is a list of literal words or phrases, one on each line.
	Words
)

// Limits of a request.
const (
	MaxRequestBytes = 32 << 20
	MaxDepth        = 128
)

// Span is a byte range of a guard's text, and the kind of thing found there.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Label string `json:"label"`
}
