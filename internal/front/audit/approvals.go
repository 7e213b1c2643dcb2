package audit

import "github.com/guardrail/guardrail/internal/engine/chain"

// used ties an approval's use to its reviewer. The note stays out, since a reviewer may have quoted checked text in it.
func (t *Trail) used(a chain.Approval) {
	fields := []any{
		"approval_id", a.ID, "reviewer", a.Reviewer, "stage", string(a.Stage), "guard", a.Guard, "tenant", a.Tenant, "policy", t.policy.Digest,
	}
	if t.run.RunID != "" {
		fields = append(fields, "run_id", t.run.RunID)
	}
	t.Event("approval_used", fields...)
}
