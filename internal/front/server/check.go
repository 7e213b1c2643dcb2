package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/view"
)

func (c *call) checkAPI() {
	d := c.checkBody()
	if d.Verdict == host.Error && errors.Is(context.Cause(c.r.Context()), errStopping) {
		c.refuse(errStopping)
		return
	}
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

// begin starts an exchange in which the key's tenant and deps replace the caller's claims. It is the server's only way
// to a decision, so that none escapes the audit log.
func (c *call) begin(run *view.Context) *chain.Exchange {
	run.Tenant = cmp.Or(c.tenant(), run.Tenant)
	if c.key != nil {
		run.FixDeps(c.key.Deps)
	}
	if tenant := c.tenant(); tenant != "" {
		c.server.telemetry.tenants.of(tenant)
	}
	x := c.pinned.Begin(run)
	x.Caller, x.Opened = c.caller(), c.announce
	c.watchChecks(x)
	ctx, trail := c.server.audit.Follow(c.r.Context(), x)
	trail.RequestID = c.id
	c.r, c.trail = c.r.WithContext(ctx), trail
	return x
}

func (c *call) checkBody() host.Decision {
	r, err := view.Parse(c.body)
	if err != nil {
		c.begin(&view.Context{})
		c.trail.Failed("", wire.CodeInvalid)
		return chain.Refuse(err)
	}
	x := c.begin(r.Context)
	return x.Only(c.r.Context(), r)
}
