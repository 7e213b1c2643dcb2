package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/guardrail/guardrail/host"
)

func (c *call) approvals() {
	pending, err := c.server.host.Approvals(c.r.Context())
	if err != nil {
		c.storeFailed(err)
		return
	}
	c.Header().Set("Cache-Control", "no-store")
	c.writeJSON(http.StatusOK, map[string]any{"approvals": append([]host.Approval{}, pending...)})
}

func (c *call) approve() { c.settle("approved", c.server.host.Approve) }
func (c *call) reject()  { c.settle("rejected", c.server.host.Reject) }

func (c *call) settle(status string, settle func(context.Context, string) error) {
	id := c.r.PathValue("id")
	switch err := settle(c.r.Context(), id); {
	case errors.Is(err, host.ErrNoApproval):
		c.refuse(refusal(http.StatusNotFound, "no_approval", "%v; it may have expired or been settled", err))
	case err != nil:
		c.storeFailed(err)
	default:
		c.server.audit.Event(status, "approval_id", id, "policy", c.Digest)
		c.writeJSON(http.StatusOK, map[string]string{"id": id, "status": status})
	}
}

func (c *call) storeFailed(err error) {
	c.refuse(refusal(http.StatusServiceUnavailable, "store_failed", "the store failed: %v", err))
}
