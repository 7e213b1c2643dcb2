// Package state keeps what outlives a check: counters and approvals.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/guardrail/guardrail/abi"
)

// Store holds counters, approvals and values. Each method is atomic among all who share the store.
type Store interface {
	// Verify reports a fault that the user must mend, such as an unwritable file. A server that is down is none.
	Verify(ctx context.Context) error

	// Take records the event id under key and reports true, unless limit events lie within the last window.
	Take(ctx context.Context, key, id string, limit int, window time.Duration) (bool, error)
	// Release forgets an event, if it was recorded.
	Release(ctx context.Context, key, id string) error
	// Wait returns how long it is until Take would record an event: zero if it would now.
	Wait(ctx context.Context, key string, limit int, window time.Duration) (time.Duration, error)

	// Add adds to the totals under key, and returns them. They are forgotten a lifetime after they last grew.
	Add(ctx context.Context, key string, amounts Totals, lifetime time.Duration) (Totals, error)

	// Get returns the value under key, or nil.
	Get(ctx context.Context, key string) ([]byte, error)
	// Put keeps a value, which is not empty, for a lifetime. Zero is for ever.
	Put(ctx context.Context, key string, value []byte, lifetime time.Duration) error
	// PutNew is Put unless the key has a value, and returns the one that it has afterwards.
	PutNew(ctx context.Context, key string, value []byte, lifetime time.Duration) ([]byte, error)
	// Pop is Get, and removes the value, so that only one caller gets it.
	Pop(ctx context.Context, key string) ([]byte, error)

	// Claim returns the unexpired approval of a binding, after storing candidate as pending if there is none.
	// One that was approved is removed as it is returned, so it serves once.
	Claim(ctx context.Context, binding string, candidate Approval) (Approval, Status, error)
	// Return makes good again an approval that Claim removed, until it expires. It takes the place of one that
	// is pending for the binding, and yields to one that is settled.
	Return(ctx context.Context, binding string, approval Approval) error
	// Find returns the unexpired approval that has an id, or ErrNoApproval.
	Find(ctx context.Context, id string) (Approval, Status, error)
	// Resolve settles a pending approval, which it takes as Find gave it but for the Review.
	// It returns ErrNoApproval if none with that id is pending.
	Resolve(ctx context.Context, reviewed Approval, status Status) error
	// Withdraw forgets the approval of a binding, if it has that id and is pending.
	Withdraw(ctx context.Context, binding string, approval Approval) error
	// Pending lists the approvals that wait for a person, oldest first.
	Pending(ctx context.Context) ([]Approval, error)

	Close() error
}

// Totals are a run's input, output, cache-read and cache-write tokens.
type Totals [4]int64

// Status is where an approval stands.
type Status string

// The statuses. A store no longer has an approval that is Used or Expired.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Rejected Status = "rejected"
	Used     Status = "used"
	Expired  Status = "expired"
)

// Approval is a request that waits for a person. Its JSON is a stored format, to which members may only be added.
type Approval struct {
	ID     string    `json:"id"`
	Tenant string    `json:"tenant,omitempty"`
	RunID  string    `json:"run_id,omitempty"`
	Stage  abi.Stage `json:"stage"`
	Guard  string    `json:"guard"`
	Reason string    `json:"reason,omitempty"`
	// Subject is what would go on, after redaction: the tool call, the output or the messages.
	Subject json.RawMessage `json:"subject,omitempty"`
	Created time.Time       `json:"created,omitzero"`
	Expires time.Time       `json:"expires"`
	Review
	// Sealed is the part that rests encrypted. It is empty outside the store.
	Sealed []byte `json:"sealed,omitempty"`
}

// Review says who settled an approval, and why.
type Review struct {
	Reviewer string `json:"reviewer,omitempty"`
	Note     string `json:"note,omitempty"`
}

// MaxApprovalsPerTenant keeps one runaway agent from crowding out the others' approvals.
const MaxApprovalsPerTenant = 1000

// MaxApprovalBytes bounds the approvals of a store that takes this machine's memory or disk.
const MaxApprovalBytes = 128 << 20

// Size is what an approval counts for against MaxApprovalBytes.
func Size(a Approval) int {
	const overhead = 2 << 10
	return len(a.Subject) + len(a.Sealed) + len(a.Tenant) + len(a.RunID) + overhead
}

var (
	// ErrNoApproval means that an id is unknown, expired or already settled.
	ErrNoApproval = errors.New("no pending approval has that id")
	// ErrTooManyApprovals refuses a new approval rather than dropping one that a person may be reading.
	ErrTooManyApprovals = errors.New("too many approvals are waiting")
)
