package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/front/server/recent"
)

var effects = []host.Effect{
	host.EffectPass, host.EffectBlock, host.EffectAsk, host.EffectRedact, host.EffectWithhold, host.EffectLog, host.EffectError,
}

func (c *call) decisions() {
	q, err := c.decisionsQuery()
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	c.Header().Set("Cache-Control", "no-store")
	c.writeJSON(http.StatusOK, c.server.recent.Report(q))
}

func (c *call) decisionsQuery() (recent.Query, error) {
	given := c.r.URL.Query()
	q := recent.Query{
		Visible:   c.visibleTenants(),
		Tenant:    given.Get("tenant"),
		Guard:     given.Get("guard"),
		Effect:    host.Effect(given.Get("effect")),
		RequestID: given.Get("request_id"),
	}
	if q.Effect != "" && !slices.Contains(effects, q.Effect) {
		return q, suggest.Unknown("effect", q.Effect, effects)
	}
	q.Minutes, _ = strconv.Atoi(cmp.Or(given.Get("minutes"), "5"))
	if !slices.Contains([]int{5, 15, 60}, q.Minutes) {
		return q, errors.New(`"minutes" must be 5, 15 or 60`)
	}
	return q, nil
}

// visibleTenants returns the tenants that the key is limited to, or nil if it may see all.
func (c *call) visibleTenants() []string {
	if tenant := c.tenant(); tenant != "" {
		return []string{tenant}
	}
	if c.key == nil {
		return nil
	}
	return c.key.Tenants
}
