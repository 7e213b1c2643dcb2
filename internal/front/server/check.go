package server

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/proxy"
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
func refuseAsDecision(c *call, r *proxy.Refusal) {
	c.writeJSON(r.Status, host.Refuse(errors.New(r.Message)))
}

func (c *call) json() []byte { return bytes.TrimPrefix(c.body, []byte("\uFEFF")) }

// tenant returns the key's tenant, or "" if the caller may name one.
func (c *call) tenant() string {
	if c.key == nil {
		return ""
	}
	return c.key.Tenant
}

// withTenant returns the JSON of a RunContext in which the key's tenant replaces the caller's claim.
func (c *call) withTenant(run document.Value) []byte {
	if c.tenant() == "" || run.IsSet() && run.Kind() != abi.Object {
		return run.JSON()
	}
	return run.With("tenant", document.AppendQuote(nil, c.tenant()))
}

func (c *call) checkBody() host.Decision {
	body := c.json()
	if c.tenant() != "" {
		request, err := document.ParseValue(body)
		if err != nil {
			return c.refused(err)
		}
		if request.Kind() == abi.Object {
			body = request.With("context", c.withTenant(request.Member("context")))
		}
	}
	return c.check(c.r.Context(), body)
}

func (c *call) judge(run []byte) (*proxy.Judge, error) {
	j := &proxy.Judge{Policy: c.pinned, Chains: c.chains, Check: c.check}
	var err error
	if run != nil {
		j.Context, err = document.ParseValue(run)
	}
	return j, err
}

const contextHeader = "Guardrail-Context"

// claimedContext reads the RunContext that a proxied request may carry in a header.
func (c *call) claimedContext() (document.Value, error) {
	header := c.r.Header.Get(contextHeader)
	if header == "" {
		return document.Value{}, nil
	}
	run, err := document.ParseValue([]byte(header))
	if err == nil {
		_, err = document.Parse([]byte(`{"stage":"output","output":"","context":` + header + "}"))
	}
	if deps := run.Member("deps"); err == nil && deps.IsSet() && deps.Kind() != abi.Object {
		err = errors.New(`"deps" must be an object`)
	}
	if err != nil {
		return run, fmt.Errorf("the %s header: %w", contextHeader, err)
	}
	return run, nil
}

func (c *call) hasUpstream() bool {
	if c.upstream == nil {
		c.refuse(refusal(http.StatusNotFound, "no_upstream", "the proxy is off; start guardrail serve with --upstream URL"))
	}
	return c.upstream != nil
}

func (c *call) chat() {
	if !c.hasUpstream() {
		return
	}
	run, err := c.claimedContext()
	var j *proxy.Judge
	if err == nil {
		j, err = c.judge(c.withTenant(run))
	}
	if err != nil {
		c.refuse(proxy.Invalid(err))
		return
	}
	c.recordRefusal(j, c.upstream.Chat(c, c.r, c.json(), j))
}

func (c *call) models() {
	if c.hasUpstream() {
		c.upstream.Models(c, c.r, c.r.PathValue("id"))
	}
}
