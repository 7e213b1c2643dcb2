package host

import (
	"fmt"

	"github.com/guardrail/guardrail/internal/call"
)

// Model implements call.Services.
func (s *services) Model(_ *call.Call, name string, _ []byte) ([]byte, error) {
	return nil, fmt.Errorf("asked for the model %.64q, but this host calls no models", name)
}
