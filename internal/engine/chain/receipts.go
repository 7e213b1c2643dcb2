package chain

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
)

// The store drops an approval that is used or expires. So each step of one leaves a receipt, which is the approval
// without its text. Each has a key of its own, so that it does not matter which is written first.

// receiptTime is how long a receipt outlives its approval.
const receiptTime = time.Hour

func receiptKey(id string, status state.Status) string {
	return fmt.Sprintf("receipt-v1:%s:%s", status, id)
}

func (h *Policies) putReceipt(ctx context.Context, a Approval, status state.Status) error {
	encoded, err := json.Marshal(Approval{
		ID: a.ID, Tenant: a.Tenant, Stage: a.Stage, Guard: a.Guard, Created: a.Created, Expires: a.Expires, Review: a.Review,
	})
	if err != nil {
		return err
	}
	return h.store.Put(ctx, receiptKey(a.ID, status), encoded, receiptLifetime(a))
}

func receiptLifetime(a Approval) time.Duration { return max(0, time.Until(a.Expires)) + receiptTime }

// latestReceipt tells what became of an approval that the store does not have.
func (h *Policies) latestReceipt(ctx context.Context, id string) (Case, error) {
	for _, status := range []state.Status{state.Used, state.Rejected, state.Approved, state.Pending} {
		stored, err := h.store.Get(ctx, receiptKey(id, status))
		if err != nil {
			return Case{}, err
		}
		if stored == nil {
			continue
		}
		found := Case{Status: status}
		err = json.Unmarshal(stored, &found.Approval)
		// One that is approved and has time left is held by a check, which may yet give it back.
		lapsed := status == state.Approved && time.Now().After(found.Expires)
		if lapsed || status == state.Pending {
			found.Status = state.Expired
		}
		return found, err
	}
	return Case{}, ErrNoApproval
}

func (x *Exchange) noteUse(ctx context.Context, a usedApproval) {
	if !a.stored {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	// Without its receipt the approval is spent all the same.
	_ = x.host.putReceipt(ctx, a.Approval, state.Used)
	if x.Used != nil {
		x.Used(a.Approval)
	}
}

func callerKey(id, caller string) string {
	return fmt.Sprintf("caller-v1:%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", id, caller)))
}

// noteCaller lets the exchange's caller poll an approval. Several keys of a tenant can wait on the same one.
func (x *Exchange) noteCaller(ctx context.Context, a Approval) error {
	if x.Caller == "" {
		return nil
	}
	_, err := x.host.store.PutNew(ctx, callerKey(a.ID, x.Caller), []byte{1}, receiptLifetime(a))
	return err
}

// Progress is all that a caller may know of its approval.
type Progress struct {
	ID      string       `json:"id"`
	Status  state.Status `json:"status"`
	Note    string       `json:"note,omitempty"`
	Expires time.Time    `json:"expires"`
}

// Poll returns ErrNoApproval unless the approval is the tenant's, and an exchange of this Caller was given its id.
// An empty tenant or caller stands for any.
func (h *Policies) Poll(ctx context.Context, id, tenant, caller string) (Progress, error) {
	if caller != "" {
		noted, err := h.store.Get(ctx, callerKey(id, caller))
		if err != nil {
			return Progress{}, err
		}
		if noted == nil {
			return Progress{}, ErrNoApproval
		}
	}
	found, err := h.find(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	if tenant != "" && tenant != found.Tenant {
		return Progress{}, ErrNoApproval
	}
	return Progress{id, found.Status, found.Note, found.Expires}, nil
}
