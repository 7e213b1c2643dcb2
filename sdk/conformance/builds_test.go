package main

import (
	"testing"

	"github.com/guardrail/guardrail/internal/testenv"
)

func TestTheGoSDKConforms(t *testing.T) {
	t.Parallel()
	conform(t, testenv.GoGuard(t, "."))
}
