// Package javascript lets a policy have guards in .js files. Importing it is all that an application does:
//
//	import _ "github.com/guardrail/guardrail/host/javascript"
//
// It is apart from package host because the interpreter, QuickJS-ng, adds about 1 MB and its licences to a program.
package javascript

import (
	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

func init() { optin.Interpreters[policy.JavaScript] = guards.JavaScript }
