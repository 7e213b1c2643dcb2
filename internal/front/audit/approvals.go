package audit

import (
	"cmp"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

func (t *Trail) noteAnswered(approvalID string, run chain.GuardRun) {
	if t.answered == nil {
		t.answered = map[string]*Record{}
	}
	t.answered[approvalID] = cmp.Or(t.answered[approvalID], t.describe(t.last, run))
}

// used ties an approval's use to its reviewer. The note stays out, since a reviewer may have quoted checked text in it.
func (t *Trail) used(a chain.Approval) {
	fields := []any{
		"approval_id", a.ID, "reviewer", a.Reviewer, "stage", string(a.Stage), "guard", a.Guard, "tenant", a.Tenant, "policy", t.policy.Digest,
	}
	record := cmp.Or(t.answered[a.ID], &Record{})
	fields = withRequest(fields, record, t.run.RunID, t.run.SessionID)
	t.Event("approval_used", fields...)

	if record.Guard != "" && t.log.Heard != nil {
		record.Effect, record.ApprovalID, record.Reason = chain.EffectPass, a.ID, "approved by "+cmp.Or(a.Reviewer, "a reviewer")
		t.objected = true
		t.log.Heard(record)
	}
}
