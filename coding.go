package guardrail

import _ "embed"

// CodingPolicy is the policy that guardrail hook install gives a project that has none.
//
//go:embed examples/claude-code/guardrail.toml
var CodingPolicy string
