// Command schema is the module of the json_schema guard, whose validator is too heavy to share one.
package main

import (
	jsonschema "github.com/guardrail/guardrail/guards/json_schema"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() { guard.RegisterSetup(jsonschema.Setup) }

func main() {}
