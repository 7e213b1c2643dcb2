package server

import (
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/front/server/webhook"
)

// maxAnnouncedTenant bounds the one value of a webhook that a caller can choose. A longer one is left out.
const maxAnnouncedTenant = 1 << 10

// announce sends the webhook of a new approval. It has no reason and no tool's name, since those can hold checked text.
func (c *call) announce(a chain.Approval) {
	if c.Server.Webhook == nil {
		return
	}
	about := chain.Approval{ID: a.ID, Stage: a.Stage, Guard: a.Guard, Expires: a.Expires}
	if len(a.Tenant) <= maxAnnouncedTenant {
		about.Tenant = a.Tenant
	}
	body := jsondoc.Object{}.Text("type", "approval.requested").Add("timestamp", jsondoc.Encode(a.Created)).Add("data", jsondoc.Encode(about))
	url, secret := c.Server.Webhook()
	c.server.webhooks.Send(webhook.Message{ID: a.ID, URL: url, Secret: secret, Body: body.JSON(), Expires: a.Expires})
}

func (s *Server) webhookFailed(id string, cause error) {
	s.config.Log.Error("an approval could not be announced; it still waits", "approval_id", id, "cause", cause)
	s.audit.Event("webhook_failed", "approval_id", id)
}
