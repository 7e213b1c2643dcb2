package chain

import (
	"context"
	"errors"
	"fmt"

	"github.com/guardrail/guardrail/internal/engine/state"
)

// Review says who settled an approval, and why.
type Review = state.Review

// Case is an approval as a reviewer sees it. One that is used or expired has no Subject, Reason or Turns.
type Case struct {
	Status state.Status `json:"status"`
	Approval
	Leadup
}

// MaxNoteBytes bounds a reviewer's note.
const MaxNoteBytes = 1000

// ErrLongNote refuses a note past MaxNoteBytes.
var ErrLongNote = fmt.Errorf("a note can have at most %d bytes", MaxNoteBytes)

// Approvals lists the pending approvals, oldest first.
func (h *Policies) Approvals(ctx context.Context) ([]Approval, error) {
	pending, err := h.store.Pending(ctx)
	if err != nil {
		return nil, err
	}
	for i, stored := range pending {
		if pending[i], _, err = h.unsealApproval(ctx, stored); err != nil {
			return nil, err
		}
	}
	return pending, nil
}

// Case returns the approval that has an id, until an hour after it expires. Otherwise the error is ErrNoApproval.
func (h *Policies) Case(ctx context.Context, id string) (Case, error) {
	found, err := h.find(ctx, id)
	if err == nil {
		found.Approval, found.Leadup, err = h.unsealApproval(ctx, found.Approval)
	}
	return found, err
}

// find is Case, with the approval as it is stored.
func (h *Policies) find(ctx context.Context, id string) (Case, error) {
	stored, status, err := h.store.Find(ctx, id)
	if errors.Is(err, ErrNoApproval) {
		return h.latestReceipt(ctx, id)
	}
	return Case{Status: status, Approval: stored}, err
}

// Approve lets the same request, from the same tenant, pass once before the approval expires.
// It must still meet every other guard.
func (h *Policies) Approve(ctx context.Context, id string) error {
	return h.Settle(ctx, id, state.Approved, Review{})
}

// Reject blocks the same request, from the same tenant, until the approval expires.
func (h *Policies) Reject(ctx context.Context, id string) error {
	return h.Settle(ctx, id, state.Rejected, Review{})
}

// Settle is Approve or Reject in a reviewer's name.
func (h *Policies) Settle(ctx context.Context, id string, status state.Status, review Review) error {
	if len(review.Note) > MaxNoteBytes {
		return ErrLongNote
	}
	approval, _, err := h.store.Find(ctx, id)
	if err != nil {
		return err
	}
	approval.Review = review
	if err := h.store.Resolve(ctx, approval, status); err != nil {
		return err
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	// The answer stands without its receipt.
	_ = h.putReceipt(ctx, approval, status)
	if status == state.Rejected {
		return h.noteRejection(ctx, approval)
	}
	return nil
}

// announce waits for the End, so that nobody hears of an approval before its reply is kept.
func (x *Exchange) announce() {
	opened := x.opened
	x.opened = nil
	if x.Opened == nil {
		return
	}
	for _, a := range opened {
		x.Opened(a.Approval)
	}
}
