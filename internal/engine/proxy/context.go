package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

const (
	contextHeader = "Guardrail-Context"
	claudeCode    = "claude-code"
)

// ClaimedContext reads the RunContext that a proxied request may carry in a header.
func ClaimedContext(h http.Header) (*view.Context, error) {
	run, err := readContext(h.Get(contextHeader))
	if err != nil {
		return nil, fmt.Errorf("the %s header: %w", contextHeader, err)
	}
	if session := h.Get("X-Claude-Code-Session-Id"); session != "" {
		run.Client = claudeCode
		run.RunID, run.SessionID = cmp.Or(run.RunID, session), cmp.Or(run.SessionID, session)
	}
	return run, nil
}

func readContext(header string) (*view.Context, error) {
	if header == "" {
		return &view.Context{}, nil
	}
	v, err := jsondoc.Parse([]byte(header))
	if err != nil {
		return nil, err
	}
	if deps := v.Member("deps"); deps.IsSet() && deps.Kind() != abi.Object {
		return nil, errors.New(`"deps" must be an object`)
	}
	return view.ReadContext(v)
}
