package chain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Keeper keeps a reply that waits for a person, since a model that is asked again words its call otherwise.
// When the same request comes back, the reply takes the model's place and meets every guard again.
//
//	k := x.Keeper(ctx, request)
//	stop := k.Resume(ctx)  // while a kept reply is pending or rejected
//	stop = x.Request(ctx, history)
//	reply := k.Reply(ctx)  // if nil, call the model
//	_, stop = x.Reply(ctx, …)
//	k.Keep(ctx, reply)     // if that asks; k.Drop once it is delivered, or never can be
//	x.End(ctx, stop == nil)
//	k.Release(ctx)
//
// Only Keep and Drop need a Keeper that is not nil.
type Keeper struct {
	shelf
	x *Exchange
	// taken is the kept reply that this exchange alone may deliver, replace or drop.
	taken *keptReply
	// next gathers what would be kept of this exchange.
	next keptReply
}

// ErrReplyTaken refuses all but one of the requests that race for a kept reply.
var ErrReplyTaken = errors.New("its approved reply has gone to the same request, sent at the same time")

// Keeper returns nil unless a reply can come to wait. request returns bytes that are equal for the same request.
func (x *Exchange) Keeper(ctx context.Context, request func() []byte) *Keeper {
	if !x.loaded.asksOfReplies || x.host.options.Approver != nil {
		return nil
	}
	// A store that is down refuses only the replies that turn out to need it.
	key, err := x.key(ctx)
	if err != nil {
		return nil
	}
	x.keeper = &Keeper{x: x, shelf: newShelf(x, key, request())}
	return x.keeper
}

// Resume looks for a kept reply. It stops a request whose reply still waits, or was rejected.
func (k *Keeper) Resume(ctx context.Context) *Stop {
	if k == nil {
		return nil
	}
	kept := k.get(ctx)
	if kept == nil {
		return nil
	}
	asks, err := k.byStatus(ctx, kept.Asks)
	isVoid := len(asks[state.Used])+len(asks[state.Expired]) > 0
	// Another policy may no longer ask, so its guards must see the reply.
	stillWaits := len(asks[state.Pending]) > 0 && kept.Policy == k.x.loaded.policy.Digest
	switch {
	case err != nil:
		return storeFailed(abi.Input, err)
	case len(asks[state.Rejected]) > 0:
		return k.repeat(asks[state.Rejected][:1], keptAsk.rejected)
	case stillWaits && !isVoid:
		return k.repeat(asks[state.Pending], keptAsk.pending)
	}
	switch locked, err := k.lock(ctx, kept); {
	case err != nil:
		return storeFailed(abi.Input, err)
	case !locked:
		return faulty(abi.Input, ErrReplyTaken)
	}
	k.taken = kept
	if isVoid {
		k.Drop(ctx)
		return nil
	}
	k.next.Approved = kept.Approved
	if k.x.CountsTokens() {
		k.x.Run.Usage = kept.Usage
	}
	return nil
}

func (k *Keeper) byStatus(ctx context.Context, asks []keptAsk) (map[state.Status][]keptAsk, error) {
	sorted := map[state.Status][]keptAsk{}
	for _, ask := range asks {
		found, err := k.x.host.find(ctx, ask.ID)
		if errors.Is(err, ErrNoApproval) {
			found.Status = state.Expired
		} else if err != nil {
			return nil, err
		}
		ask.reviewer = found.Reviewer
		sorted[found.Status] = append(sorted[found.Status], ask)
	}
	return sorted, nil
}

// repeat gives the answer that the guards would, without running them. That is no check for a Watch to keep.
func (k *Keeper) repeat(asks []keptAsk, decide func(keptAsk) Decision) *Stop {
	var s sweep
	for _, ask := range asks {
		r := &view.Request{Stage: ask.Stage, Context: k.x.Run, Tool: &view.Tool{Name: ask.Tool}}
		s.note(k.x.told(r, decide(ask)))
	}
	return s.stop()
}

// Reply returns the kept reply that answers the request, once that has passed, or nil.
func (k *Keeper) Reply(ctx context.Context) []byte {
	if k == nil {
		return nil
	}
	k.next.Usage = k.x.Run.Usage
	if k.taken == nil {
		return nil
	}
	if k.taken.Policy != k.x.loaded.policy.Digest && k.lostMasks() {
		k.Drop(ctx)
		return nil
	}
	return k.taken.reply
}

// lostMasks reports whether the kept reply may hold a mask that the policy in force does not make, and so cannot restore.
func (k *Keeper) lostMasks() bool {
	current := k.masks()
	return slices.ContainsFunc(k.taken.Masks, func(old string) bool {
		_, found := slices.BinarySearch(current, old)
		return !found
	})
}

func (k *Keeper) masks() (sorted []string) {
	var values []mask.Value
	if k.x.masks != nil {
		values = k.x.masks.Values()
	}
	for _, v := range values {
		sorted = append(sorted, v.Mask)
	}
	slices.Sort(sorted)
	return sorted
}

// Keep stores a reply that the guards have asked about. If a reply to the same request was quicker, the caller is to
// wait on that one: this one's approvals are withdrawn, and the Stop has the other's.
func (k *Keeper) Keep(ctx context.Context, reply []byte) (*Stop, error) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	k.next.reply, k.next.Masks, k.next.Policy = reply, k.masks(), k.x.loaded.policy.Digest
	if k.taken != nil {
		return nil, k.replace(ctx)
	}
	first, err := k.putNew(ctx, &k.next)
	if first == nil {
		return nil, err
	}
	k.x.opened = slices.DeleteFunc(k.x.opened, func(a usedApproval) bool {
		return !first.waitsOn(a.ID) && k.store.Withdraw(ctx, a.binding, a.Approval) == nil
	})
	return k.repeat(first.Asks, keptAsk.pending), nil
}

func (k *Keeper) replace(ctx context.Context) error {
	if err := k.put(ctx, &k.next); err != nil {
		k.Drop(ctx)
		return err
	}
	k.free(ctx, k.taken)
	k.taken = nil
	return nil
}

// Drop forgets the kept reply. Its lock stays, for the requests that have read it already.
func (k *Keeper) Drop(ctx context.Context) {
	if k.taken == nil {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	k.remove(ctx, k.taken)
	k.taken = nil
}

// Release leaves a reply that is still kept to the next request.
func (k *Keeper) Release(ctx context.Context) {
	if !k.resumes() {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	k.unlock(ctx, k.taken)
}

func (k *Keeper) resumes() bool { return k != nil && k.taken != nil }

// hasCounted reports whether a stage's limits were spent when the request first came.
func (k *Keeper) hasCounted(stage abi.Stage) bool { return k.resumes() && !fromModel(stage) }

// covers reports whether the request used an approval of this binding when it first came.
func (k *Keeper) covers(binding string) bool {
	return k.resumes() && slices.Contains(k.taken.Approved, binding)
}

func (k *Keeper) noteUse(a usedApproval) {
	if k != nil && !fromModel(a.Stage) {
		k.next.Approved = append(k.next.Approved, a.binding)
	}
}

func (k *Keeper) noteAsk(ask keptAsk, expires time.Time) {
	if k == nil || k.next.waitsOn(ask.ID) {
		return
	}
	k.next.Asks = append(k.next.Asks, ask)
	if k.next.expires.IsZero() || expires.Before(k.next.expires) {
		k.next.expires = expires
	}
}
