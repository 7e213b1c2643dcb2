package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// maxReviewBody has room for a note in which each byte is escaped.
const maxReviewBody = 8 * chain.MaxNoteBytes

func (c *call) reviewer() {
	c.answer(struct {
		Name    string   `json:"name"`
		Tenants []string `json:"tenants,omitempty"`
	}{c.key.Reviewer, c.key.Tenants}, nil)
}

func (c *call) approvals() {
	pending, err := c.server.host.Approvals(c.r.Context())
	cases := []chain.Case{}
	for _, a := range pending {
		if c.key.Reviews(a.Tenant) {
			cases = append(cases, chain.Case{Status: state.Pending, Approval: a})
		}
	}
	c.answer(map[string]any{"approvals": cases}, err)
}

func (c *call) approval() { c.answer(c.reviewersCase()) }

// reviewersCase does not let on that another tenant has an approval with the id.
func (c *call) reviewersCase() (chain.Case, error) {
	found, err := c.server.host.Case(c.r.Context(), c.r.PathValue("id"))
	if err == nil && !c.key.Reviews(found.Tenant) {
		return chain.Case{}, chain.ErrNoApproval
	}
	return found, err
}

func (c *call) approve() { c.settle(state.Approved) }
func (c *call) reject()  { c.settle(state.Rejected) }

func (c *call) settle(status state.Status) {
	note, err := c.readNote()
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	review := chain.Review{Reviewer: c.key.Reviewer, Note: note}
	found, err := c.reviewersCase()
	if err == nil {
		err = c.server.host.Settle(c.r.Context(), found.ID, status, review)
	}
	if err == nil {
		c.server.audit.Event(string(status), "request_id", c.id,
			"approval_id", found.ID, "reviewer", review.Reviewer, "tenant", found.Tenant, "policy", c.Digest)
	}
	c.answer(struct {
		ID     string       `json:"id"`
		Status state.Status `json:"status"`
		chain.Review
	}{found.ID, status, review}, err)
}

func (c *call) readNote() (string, error) {
	body, err := io.ReadAll(io.LimitReader(c.r.Body, maxReviewBody+1))
	switch {
	case err != nil:
		return "", errors.New("the request broke off")
	case len(body) > maxReviewBody:
		return "", chain.ErrLongNote
	case len(bytes.TrimSpace(body)) == 0:
		return "", nil
	}
	var review struct {
		Note string `json:"note"`
	}
	if json.Unmarshal(body, &review, json.RejectUnknownMembers(true)) != nil {
		return "", errors.New(`the body must be empty, or JSON of the form {"note": "TEXT"}`)
	}
	return review.Note, nil
}

// caller names the key for chain.Exchange. It is empty if the server has none for callers.
func (c *call) caller() string {
	if c.key == nil {
		return ""
	}
	return string(c.key.Digest[:])
}

func (c *call) poll() {
	run, err := proxy.ClaimedContext(c.r.Header)
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	c.answer(c.server.host.Poll(c.r.Context(), c.r.PathValue("id"), cmp.Or(c.tenant(), run.Tenant), c.caller()))
}

// answer ends each of the routes of approvals.
func (c *call) answer(v any, err error) {
	c.Header().Set("Cache-Control", "no-store")
	switch {
	case err == nil:
		c.writeJSON(http.StatusOK, v)
	case errors.Is(err, chain.ErrLongNote):
		c.refuse(wire.Invalid(err))
	case errors.Is(err, chain.ErrNoApproval):
		c.refuse(refusal(http.StatusNotFound, "no_approval", "%v; it may have expired or been settled", err))
	default:
		c.refuse(refusal(http.StatusServiceUnavailable, "store_failed", "the store failed: %v", err))
	}
}
