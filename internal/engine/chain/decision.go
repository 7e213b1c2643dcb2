package chain

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Verdict is the answer to a check. Only Pass means proceed.
type Verdict string

// The verdicts.
const (
	Pass  Verdict = "pass"
	Block Verdict = "block"
	Ask   Verdict = "ask"
	Error Verdict = "error"
)

// Decision is the result of a check. The zero Decision refuses.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// Guard names the guard that blocked, asked or failed. It is empty for a faulty request.
	Guard  string `json:"guard,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Message is the reason as a sentence that names the stage.
	Message string `json:"message,omitempty"`
	// Reply is what the policy says to show an end user after a block.
	Reply string `json:"reply,omitempty"`
	// Details holds what the guard attached to its verdict, such as a score.
	Details map[string]json.RawMessage `json:"details,omitempty"`
	// ApprovalID names the pending approval of an Ask.
	ApprovalID string `json:"approval_id,omitempty"`

	// A pass carries the value to go on with, in the field of its stage. Nothing else does.
	Redacted bool            `json:"redacted,omitempty"`
	Messages json.RawMessage `json:"messages,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
	Tool     json.RawMessage `json:"tool,omitempty"`

	Stage abi.Stage `json:"-"`
	// RetryAfter is set if a rate limit blocked: how long it is until the limit has room.
	RetryAfter time.Duration `json:"-"`

	cause    error
	masked   *view.Request
	withheld bool
	answer   Answer
}

// Masked returns the request of a pass, as the guards have left it.
func Masked(d Decision) *view.Request { return d.masked }

// RequestOf returns what a guard ran on, or nil if it never ran. It is valid until the observer returns.
func RequestOf(run GuardRun) *view.Request { return run.doc }

// An Answer is the stored approval that settled a check, and who gave or refused it.
type Answer struct{ ApprovalID, Reviewer string }

// AnswerOf returns the zero Answer if no such approval passed or blocked the request.
func AnswerOf(d Decision) Answer { return d.answer }

func (d Decision) answeredBy(a Approval) Decision {
	d.answer = Answer{a.ID, a.Reviewer}
	return d
}

// Withheld reports whether a pass has a notice in the place of a message or a result.
func Withheld(d Decision) bool { return d.withheld }

// Err returns nil for a pass, and otherwise a *Tripped, a *NeedsApproval or a *GuardError.
func (d Decision) Err() error {
	switch d.Verdict {
	case Pass:
		return nil
	case Block:
		return &Tripped{Stage: d.Stage, Guard: d.Guard, Reason: d.Reason, Reply: d.Reply, Details: d.Details}
	case Ask:
		return &NeedsApproval{Stage: d.Stage, Guard: d.Guard, Reason: d.Reason, ID: d.ApprovalID}
	default:
		if d.cause == nil {
			d.cause = errors.New(d.Reason)
		}
		return &GuardError{Stage: d.Stage, Guard: d.Guard, Err: d.cause}
	}
}

// Refuse returns the decision for a request that could not be read.
func Refuse(cause error) Decision { return Failed("", "", cause) }

// Failed returns the decision for a request that could not be judged. No guard is named if the request was at fault.
func Failed(stage abi.Stage, guard string, cause error) Decision {
	return Decision{Verdict: Error, Guard: guard, Reason: cause.Error(), Stage: stage, cause: cause}.worded()
}

func (d Decision) worded() Decision {
	d.Message = d.Err().Error()
	return d
}

// Tripped is the error for a request that a guard blocked.
type Tripped struct {
	Stage         abi.Stage
	Guard, Reason string
	// Reply is what the policy says to show an end user. It may be empty.
	Reply   string
	Details map[string]json.RawMessage
}

func (e *Tripped) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("%s guardrail rejected the value", e.Stage)
	}
	return fmt.Sprintf("%s guardrail: %s", e.Stage, e.Reason)
}

// NeedsApproval is the error for a request that a person must approve. After Host.Approve, check it again.
type NeedsApproval struct {
	Stage         abi.Stage
	Guard, Reason string
	ID            string
}

func (e *NeedsApproval) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("%s guardrail needs approval", e.Stage)
	}
	return fmt.Sprintf("%s guardrail: %s", e.Stage, e.Reason)
}

// GuardError is the error for a request that could not be judged, and so was refused.
type GuardError struct {
	Stage abi.Stage
	// Guard is empty if the request itself was at fault.
	Guard string
	Err   error
}

func (e *GuardError) Error() string {
	if e.Guard == "" {
		return fmt.Sprintf("guardrail could not check the request: %v", e.Err)
	}
	return fmt.Sprintf("%s guardrail %s failed: %v", e.Stage, e.Guard, e.Err)
}

func (e *GuardError) Unwrap() error { return e.Err }
