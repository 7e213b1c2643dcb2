package chain

import (
	"context"
	"encoding/json"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// sealedPart is what rests encrypted of an approval, under the version that mask.Key.Encrypt writes.
type sealedPart struct {
	Leadup
	// Subject and Reason are set if they may hold values that were restored.
	Subject json.RawMessage `json:"subject,omitempty"`
	Reason  string          `json:"reason,omitempty"`
}

// sealedSubject is all that a reviewer sees once the mask key has changed.
const sealedSubject = `"[encrypted under another mask key]"`

// seal returns an approval as it is to be stored.
func (c *check) seal(ctx context.Context, a Approval) (Approval, error) {
	room := maxLeadupBytes
	if c.asks[0].guard.Tenant != "" {
		room = min(room, maxTenantApproval-state.Size(a))
	}
	part := sealedPart{Leadup: c.leadup(ctx, room)}
	if fromModel(a.Stage) && c.exchange.masks.Len() > 0 {
		part.Subject, part.Reason = a.Subject, a.Reason
		a.Subject, a.Reason = json.RawMessage(sealedSubject), ""
	}
	if part.Subject == nil && part.Turns == nil && part.TurnsOmitted == 0 {
		return a, nil
	}
	key, err := c.exchange.key(ctx)
	if err != nil {
		return a, err
	}
	a.Sealed = key.Encrypt(a.Tenant, jsondoc.Encode(part))
	return a, nil
}

// unsealApproval undoes seal.
func (h *Policies) unsealApproval(ctx context.Context, a Approval) (Approval, Leadup, error) {
	sealed := a.Sealed
	a.Sealed = nil
	if sealed == nil {
		return a, Leadup{}, nil
	}
	v, err := h.Pin()
	if err != nil {
		return a, Leadup{}, err
	}
	defer v.Release()
	key, err := v.Begin(nil).key(ctx)
	if err != nil {
		return a, Leadup{}, err
	}
	plain, ok := key.Decrypt(a.Tenant, sealed)
	if !ok {
		return a, Leadup{}, nil
	}
	var part sealedPart
	err = json.Unmarshal(plain, &part)
	if part.Subject != nil {
		a.Subject, a.Reason = part.Subject, part.Reason
	}
	return a, part.Leadup, err
}
