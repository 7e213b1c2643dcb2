package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

const contextHeader = "Guardrail-Context"

// ClaimedContext reads the RunContext that a proxied request may carry in a header.
func ClaimedContext(h http.Header) (*view.Context, error) {
	header := h.Get(contextHeader)
	if header == "" {
		// Claude Code names its session.
		session := h.Get("X-Claude-Code-Session-Id")
		return &view.Context{RunID: session, SessionID: session}, nil
	}
	run, err := readContext(header)
	if err != nil {
		return nil, fmt.Errorf("the %s header: %w", contextHeader, err)
	}
	return run, nil
}

func readContext(header string) (*view.Context, error) {
	v, err := jsondoc.Parse([]byte(header))
	if err != nil {
		return nil, err
	}
	if deps := v.Member("deps"); deps.IsSet() && deps.Kind() != abi.Object {
		return nil, errors.New(`"deps" must be an object`)
	}
	return view.ReadContext(v)
}
