// Command guardrail checks text and requests against a policy.
package main

import (
	"os"

	"github.com/guardrail/guardrail/internal/front/cli"
)

func main() { os.Exit(cli.Main()) }
