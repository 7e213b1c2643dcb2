// Package notices holds the licence notices of all that the guardrail command embeds.
package notices

import _ "embed"

//go:generate go run ./gen

// Text is what guardrail licenses prints.
//
//go:embed notices.txt
var Text string
