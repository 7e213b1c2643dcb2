package sqlite

import (
	"context"
	"encoding/json"

	"github.com/guardrail/guardrail/internal/engine/state"
)

// status is empty for a binding with no unexpired approval.
func (s *store) status(t *tx, binding string) state.Status {
	return get[state.Status](t, `SELECT status FROM approvals WHERE prefix = ? AND binding = ? AND expires > ?`, s.prefix, binding, t.now)
}

func (s *store) hasRoom(t *tx, a state.Approval) bool {
	open := get[int](t, `SELECT count(*) FROM approvals WHERE prefix = ? AND tenant = ? AND expires > ?`, s.prefix, a.Tenant, t.now)
	size := get[int](t, `SELECT coalesce(sum(size), 0) FROM approvals WHERE expires > ?`, t.now)
	return open < state.MaxApprovalsPerTenant && size+state.Size(a) <= state.MaxApprovalBytes
}

func (s *store) insert(t *tx, binding string, a state.Approval, encoded []byte, status state.Status) {
	t.exec(`INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		s.prefix, binding, a.ID, a.Tenant, string(status), state.Size(a), a.Expires.UnixMicro(), encoded)
}

func (s *store) Claim(ctx context.Context, binding string, candidate state.Approval) (found state.Approval, _ state.Status, _ error) {
	encoded, err := json.Marshal(candidate)
	if err != nil {
		return found, "", err
	}
	var status state.Status
	err = s.do(ctx, func(t *tx) {
		status = s.status(t, binding)
		switch {
		case status == state.Approved:
			encoded = get[[]byte](t, `DELETE FROM approvals WHERE prefix = ? AND binding = ? RETURNING json`, s.prefix, binding)
		case status != "":
			encoded = get[[]byte](t, `SELECT json FROM approvals WHERE prefix = ? AND binding = ?`, s.prefix, binding)
		case s.hasRoom(t, candidate):
			status = state.Pending
			s.insert(t, binding, candidate, encoded, status)
		}
	})
	if err != nil {
		return found, "", err
	}
	if status == "" {
		return found, "", state.ErrTooManyApprovals
	}
	err = json.Unmarshal(encoded, &found)
	return found, status, err
}

func (s *store) Return(ctx context.Context, binding string, approval state.Approval) error {
	encoded, err := json.Marshal(approval)
	if err != nil {
		return err
	}
	return s.do(ctx, func(t *tx) {
		status := s.status(t, binding)
		settled := status == state.Approved || status == state.Rejected
		if !settled && approval.Expires.UnixMicro() > t.now {
			s.insert(t, binding, approval, encoded, state.Approved)
		}
	})
}

func (s *store) Find(ctx context.Context, id string) (found state.Approval, _ state.Status, _ error) {
	var status state.Status
	var encoded []byte
	err := s.do(ctx, func(t *tx) {
		const row = ` FROM approvals WHERE id = ? AND prefix = ? AND expires > ?`
		status = get[state.Status](t, `SELECT status`+row, id, s.prefix, t.now)
		encoded = get[[]byte](t, `SELECT json`+row, id, s.prefix, t.now)
	})
	if err != nil {
		return found, "", err
	}
	if status == "" {
		return found, "", state.ErrNoApproval
	}
	err = json.Unmarshal(encoded, &found)
	return found, status, err
}

func (s *store) Resolve(ctx context.Context, reviewed state.Approval, status state.Status) error {
	encoded, err := json.Marshal(reviewed)
	if err != nil {
		return err
	}
	var settled int64
	err = s.do(ctx, func(t *tx) {
		settled = t.exec(`UPDATE approvals SET status = ?, json = ? WHERE id = ? AND prefix = ? AND status = 'pending' AND expires > ?`,
			string(status), encoded, reviewed.ID, s.prefix, t.now)
	})
	if err == nil && settled == 0 {
		return state.ErrNoApproval
	}
	return err
}

func (s *store) Withdraw(ctx context.Context, binding string, approval state.Approval) error {
	return s.do(ctx, func(t *tx) {
		t.exec(`DELETE FROM approvals WHERE prefix = ? AND binding = ? AND id = ? AND status = 'pending'`, s.prefix, binding, approval.ID)
	})
}

func (s *store) Pending(ctx context.Context) (pending []state.Approval, _ error) {
	var list string
	err := s.do(ctx, func(t *tx) {
		list = get[string](t, `SELECT coalesce(group_concat(json, ',' ORDER BY expires), '') FROM approvals
			WHERE prefix = ? AND status = 'pending' AND expires > ?`, s.prefix, t.now)
	})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte("["+list+"]"), &pending)
	return pending, err
}
