// Package starlark lets a policy have rules, with guard = "rule", and guards in .star files.
// Importing it is all that an application does:
//
//	import _ "github.com/guardrail/guardrail/host/starlark"
//
// It is apart from package host because the interpreter adds about 5 MB to a program.
package starlark

import (
	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

func init() { optin.Interpreters[policy.Starlark] = guards.Starlark }
