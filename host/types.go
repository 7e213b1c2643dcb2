package host

import (
	"github.com/guardrail/guardrail/internal/engine/chain"
)

// These types are the engine's own. go doc github.com/guardrail/guardrail/internal/engine/chain NAME has their fields.
type (
	// RunContext describes the run that a request belongs to: RunID, SessionID, Tenant, Turn, Usage, the caller's
	// own Deps, and the Messages so far for guards that look back.
	RunContext = chain.RunContext
	// Usage is what a run has spent so far: InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens and Cost.
	Usage = chain.Usage

	// Decision is the result of a check. Its Err is nil only for a Pass, which carries the value to go on with in
	// Messages, Output or Tool. The zero Decision refuses.
	Decision = chain.Decision
	// Verdict is the answer to a check. Only Pass means proceed.
	Verdict = chain.Verdict

	// Tripped is the error for a request that a guard blocked. It has the Stage, Guard, Reason, Details and the policy's Reply.
	Tripped = chain.Tripped
	// NeedsApproval is the error for a request that a person must approve. After Host.Approve with its ID, check it again.
	NeedsApproval = chain.NeedsApproval
	// GuardError is the error for a request that could not be judged. Its Guard is empty if the request was at fault.
	GuardError = chain.GuardError
	// Approval is a request that waits for a person. Its Subject is the JSON of what would go on.
	Approval = chain.Approval

	// GuardFunc is a guard written as a plain Go function: func(context.Context, Subject) (Result, error). Nothing can
	// interrupt it, so it must return when its context ends. An error, a panic or a late answer refuses the request.
	GuardFunc = chain.GuardFunc
	// Subject is a GuardFunc's view of a request: its Stage, Context and Text, and Decode for any path of abi/SPEC.md.
	Subject = chain.Subject
	// Result is a GuardFunc's answer: Block or Ask, a Reason, and Spans to mask. The zero Result passes.
	Result = chain.Result
	// Span is a range of bytes in the text that a guard saw, and the kind of thing found there.
	Span = chain.Span

	// GuardRun records one run of one guard for an observer: its Verdict, Effect, Spans, Log and Duration.
	GuardRun = chain.GuardRun
	// Effect is what the policy made of a guard's verdict.
	Effect = chain.Effect

	// Policy describes a loaded policy: its Digest, Files and Guards.
	Policy = chain.Policy
	// GuardInfo describes one entry of a policy. Its fields have the meaning of the policy's keys.
	GuardInfo = chain.GuardInfo
)

// The verdicts.
const (
	Pass  = chain.Pass
	Block = chain.Block
	Ask   = chain.Ask
	Error = chain.Error
)

// The effects. With EffectLog a finding or a failure is recorded, and the request goes on.
const (
	EffectPass     = chain.EffectPass
	EffectBlock    = chain.EffectBlock
	EffectAsk      = chain.EffectAsk
	EffectError    = chain.EffectError
	EffectRedact   = chain.EffectRedact
	EffectLog      = chain.EffectLog
	EffectWithhold = chain.EffectWithhold
)

var (
	// ErrNoApproval means that an approval's id is unknown, expired or already settled.
	ErrNoApproval = chain.ErrNoApproval
	// ErrQueueFull is the Err of a background guard's run that was dropped, leaving its request unchecked.
	ErrQueueFull = chain.ErrQueueFull
)
