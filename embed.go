// Package guardrail holds the files that the guardrail command carries with it.
// Applications import package host instead.
package guardrail

import "embed"

// DefaultPolicy holds guardrail.toml, the policy that the command uses when it finds no other.
//
//go:embed guardrail.toml
var DefaultPolicy embed.FS
