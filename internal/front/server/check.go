package server

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/view"
)

func (c *call) checkAPI() {
	d := c.checkBody()
	status := http.StatusOK
	if d.Verdict == host.Error && d.Guard == "" {
		status = http.StatusBadRequest
	} else if d.Verdict == host.Error {
		status = http.StatusServiceUnavailable
	}
	c.writeJSON(status, d)
}

// refuseAsDecision gives a caller who reads only the verdict one to read.
func refuseAsDecision(c *call, r *wire.Refusal) {
	c.writeJSON(r.Status, chain.Refuse(errors.New(r.Message)))
}

func (c *call) json() []byte { return bytes.TrimPrefix(c.body, []byte("\uFEFF")) }

// tenant returns the key's tenant, or "" if the caller may name one.
func (c *call) tenant() string {
	if c.key == nil {
		return ""
	}
	return c.key.Tenant
}

// begin starts an exchange in which the key's tenant replaces the caller's claim. It is the server's only way
// to a decision, so that none escapes the audit log.
func (c *call) begin(run *view.Context) *chain.Exchange {
	run.Tenant = cmp.Or(c.tenant(), run.Tenant)
	x := c.pinned.Begin(run)
	x.Decided = c.decided
	return x
}

func (c *call) checkBody() host.Decision {
	r, err := view.Parse(c.body)
	if err != nil {
		return c.refused(err)
	}
	return c.begin(r.Context).Only(c.r.Context(), r)
}
