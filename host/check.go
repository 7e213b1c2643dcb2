package host

import (
	"context"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Check runs the guards of the request's stage. Cancelling ctx stops them, with an Error.
func (h *Host) Check(ctx context.Context, req Request) Decision {
	r, err := req.view()
	if err != nil {
		return chain.Failed(req.Stage, "", err)
	}
	return h.engine().Check(ctx, r)
}

// CheckJSON is Check for a request in the JSON form that the CLI and the server take.
// A pass refers to data, so keep that unchanged while the decision is in use.
func (h *Host) CheckJSON(ctx context.Context, data []byte) Decision {
	r, err := view.Parse(data)
	if err != nil {
		return chain.Refuse(err)
	}
	return h.engine().Check(ctx, r)
}

// Pinned is one version of the policy, kept through reloads so that several checks are judged alike.
// Two are equal if they hold the same version.
type Pinned struct{ version chain.Version }

// Pin holds on to the policy in force. Call Release once, since Close waits for that.
func (h *Host) Pin() (Pinned, error) {
	v, err := h.engine().Pin()
	return Pinned{v}, err
}

// Release lets the version go.
func (p Pinned) Release() { p.version.Release() }

// Policy describes the version.
func (p Pinned) Policy() Policy { return p.version.Policy() }

// CheckJSON is Host.CheckJSON under this version.
func (p Pinned) CheckJSON(ctx context.Context, data []byte) Decision {
	r, err := view.Parse(data)
	if err != nil {
		return chain.Refuse(err)
	}
	return p.version.Check(ctx, r)
}
