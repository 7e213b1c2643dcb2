package testenv

import (
	"fmt"
	"os"
	"testing"
)

// Tests is a testing.M, as testscript.Main takes it.
type Tests func() int

// Run runs the tests and returns the exit status.
func (run Tests) Run() int { return run() }

// WithOwnState points GUARDRAIL_STATE at a temporary folder, so that no command that the tests start touches the user's.
func WithOwnState(m *testing.M) Tests {
	return func() int {
		dir, err := os.MkdirTemp("", "state")
		if err == nil {
			err = os.Setenv("GUARDRAIL_STATE", dir)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		status := m.Run()
		_ = os.RemoveAll(dir)
		return status
	}
}
