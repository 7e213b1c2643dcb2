package chain

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
)

// An approval answers only the guards that asked, but a rejection is of the request itself, and must outlast an edit that
// has other guards ask. So the store also notes which request each approval is about, and which requests were rejected.
const (
	questionKey  = "question-v1:"
	rejectionKey = "rejection-v1:"
)

type question struct {
	// Request is the binding that names no guard.
	Request string    `json:"request"`
	Expires time.Time `json:"expires"`
	// ID and Reviewer are set once it is rejected.
	ID       string `json:"id,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
}

// claim is the store's Claim, for a request that nobody has rejected.
func (c *check) claim(ctx context.Context, used usedApproval) (Approval, state.Status, error) {
	store, request := c.host.store, c.binding(nil)
	rejection, err := store.Get(ctx, rejectionKey+request)
	if rejection != nil || err != nil {
		var q question
		// The rejection stands, whatever can be read of it.
		_ = json.Unmarshal(rejection, &q)
		return Approval{ID: q.ID, Review: Review{Reviewer: q.Reviewer}}, state.Rejected, err
	}
	candidate, err := c.seal(ctx, used.Approval)
	if err != nil {
		return Approval{}, "", err
	}
	approval, status, err := store.Claim(ctx, used.binding, candidate)
	if err != nil || status != state.Pending {
		return approval, status, err
	}
	if approval.ID == used.ID {
		c.exchange.opened = append(c.exchange.opened, used)
		err = errors.Join(
			c.host.note(ctx, questionKey+approval.ID, question{Request: request, Expires: approval.Expires}),
			c.host.putReceipt(ctx, approval, state.Pending))
	}
	return approval, status, errors.Join(err, c.exchange.noteCaller(ctx, approval))
}

func (h *Policies) noteRejection(ctx context.Context, a Approval) error {
	stored, err := h.store.Pop(ctx, questionKey+a.ID)
	if stored == nil {
		return err
	}
	var q question
	if err := json.Unmarshal(stored, &q); err != nil {
		return err
	}
	q.ID, q.Reviewer = a.ID, a.Reviewer
	return h.note(ctx, rejectionKey+q.Request, q)
}

func (h *Policies) note(ctx context.Context, key string, q question) error {
	encoded, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return h.store.Put(ctx, key, encoded, max(time.Millisecond, time.Until(q.Expires)))
}
