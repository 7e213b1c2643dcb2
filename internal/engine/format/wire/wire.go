// Package wire is what the formats and the proxy share: the interface between them, refusals, and event streams.
package wire

import (
	"context"
	"errors"
	"fmt"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// MaxReplyBytes bounds what is held of one reply. It leaves room for log probabilities beside the text.
const MaxReplyBytes = 2 * abi.MaxRequestBytes

// MaxStreamBytes bounds the events of a stream in which each has an envelope many times the size of its token.
const MaxStreamBytes = 4 * MaxReplyBytes

// ErrReplySize refuses a reply past MaxReplyBytes.
var ErrReplySize = fmt.Errorf("the reply is larger than %d MiB", MaxReplyBytes>>20)

// ErrNoReply is the cause when a body is not of the format at all.
var ErrNoReply = errors.New("it is not a reply of this API")

// Format is one API of a model server. It edits bytes in place, so that unknown fields survive.
type Format interface {
	// Request and Reply refuse what a server or a client could read otherwise than the guards do.
	Request(body jsondoc.Value) (*transcript.Transcript, error)
	Reply(body jsondoc.Value) (*transcript.Reply, error)
	// Failure returns the error in a body or an event that reports one, whatever the status.
	Failure(body jsondoc.Value) jsondoc.Value
	// Refusal returns the body of an error response.
	Refusal(r *Refusal) []byte
	// StandIn returns an ordinary reply that carries the policy's own. The upstream's reply may be absent.
	StandIn(r *Refusal, request, reply jsondoc.Value) []byte
	// NewStream may change the session's Request, which is then what goes upstream.
	NewStream(s *Session) Stream
}

// Stateful is a Format whose provider can hold the history.
type Stateful interface {
	// Prepare returns the request as it is to be read.
	Prepare(request jsondoc.Value) jsondoc.Value
	// Recalls names the history that a request goes on from, if any, and says what the request lacks without it.
	Recalls(request jsondoc.Value) (name string, without transcript.Gap)
	// RequestAfter is Request with the earlier messages before its own.
	RequestAfter(body, earlier jsondoc.Value, gap transcript.Gap) (*transcript.Transcript, error)
	// Retains returns the names under which a later request can go on from a reply.
	Retains(request, reply jsondoc.Value) []string
}

// Session is what a Stream works with.
type Session struct {
	Request jsondoc.Value
	Out     *Writer
	Judge   Judge
	// NeedsUsage is true if the guards need the upstream's count of tokens, whether or not the caller does.
	NeedsUsage bool
}

// Stream relays one streamed reply. It puts the reply together as an unstreamed one, and sends ahead only what is cleared.
type Stream interface {
	// Add takes an event. A *Refusal ends the stream at once, and any other error as a stream that broke off.
	Add(ctx context.Context, event jsondoc.Value) (last bool, err error)
	// Complete reports whether the reply is whole if no more events come.
	Complete() bool
	// Settle checks the reply and sends the rest of it, and then the failure if there is one. It returns what
	// the caller must pass to Refuse instead.
	Settle(ctx context.Context, failure *Refusal) *Refusal
	// Refuse ends the stream with an error, or with the policy's reply.
	Refuse(r *Refusal)
}

// Judge puts the parts of a streamed reply to the guards.
type Judge interface {
	Filter(field transcript.Field) Filter
	// Text checks a text that is not the answer and has ended, and returns what may go on. Reply will not count it again.
	Text(ctx context.Context, field transcript.Field, text jsondoc.Value) (jsondoc.Value, *Refusal)
	// Seal returns the signature to send in place of the provider's, with a signed text that was changed.
	Seal(ctx context.Context, text, signature jsondoc.Value) ([]byte, *Refusal)
	// Beside checks what a reply holds beside its choices, and returns the edits that it needs.
	Beside(ctx context.Context, reply *transcript.Reply) ([]jsondoc.Replacement, *Refusal)
	// Reply checks a whole reply, and returns what may go on.
	Reply(ctx context.Context, body jsondoc.Value) (jsondoc.Value, *Refusal)
}

// Filter clears the front of a text while its end is still arriving.
type Filter interface {
	Advance(ctx context.Context, more []byte) (cleared string)
	// Doomed reports, once, that a guard is sure to block the text.
	Doomed() bool
}
