package chain

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// A keptReply is stored as a line of its JSON and then the reply, compressed and encrypted. Its key has the version.
type keptReply struct {
	// ID names the reply's lock, and its place on the counter that Room names.
	ID   string `json:"id"`
	Room string `json:"room"`
	// Policy is the digest of the policy that asked.
	Policy string    `json:"policy"`
	Asks   []keptAsk `json:"asks"`
	// Approved holds the bindings of the approvals that the request used. Masks and Usage are as the request left them.
	Approved []string   `json:"approved,omitempty"`
	Masks    []string   `json:"masks,omitempty"`
	Usage    view.Usage `json:"usage"`

	reply   []byte
	expires time.Time
}

func (r *keptReply) waitsOn(id string) bool {
	return slices.ContainsFunc(r.Asks, func(ask keptAsk) bool { return ask.ID == id })
}

// A keptAsk is what it takes to answer again for one approval.
type keptAsk struct {
	ID     string    `json:"id"`
	Stage  abi.Stage `json:"stage"`
	Guard  string    `json:"guard"`
	Tool   string    `json:"tool,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Reply  string    `json:"reply,omitempty"`

	// reviewer has answered it.
	reviewer string
}

func (a keptAsk) pending() Decision {
	return Decision{Verdict: Ask, Guard: a.Guard, Reason: a.Reason, ApprovalID: a.ID, Stage: a.Stage}.worded()
}

func (a keptAsk) rejected() Decision {
	d := Decision{Verdict: Block, Guard: a.Guard, Reason: reasonRejected, Reply: a.Reply, Stage: a.Stage}
	d.answer = Answer{a.ID, a.reviewer}
	return d.worded()
}

const (
	// A tenant can have as many small replies kept as approvals open, and a few large ones. The sizes are as stored.
	smallReplyBytes = 32 << 10
	largeReplyBytes = 1 << 20
	maxLargeReplies = 32
	// lockTime bounds how long a process that died while delivering keeps others from the reply.
	// The approval itself serves once, however long a delivery takes.
	lockTime = time.Minute
)

var (
	// ErrTooLargeToKeep is why a reply past the limits is not kept.
	ErrTooLargeToKeep = errors.New("it is too large")
	errShelfFull      = errors.New("too many are waiting")
)

// A shelf is the place in the store for the reply to one request.
type shelf struct {
	store        state.Store
	key          *mask.Key
	tenant, name string
	ttl          time.Duration
}

func newShelf(x *Exchange, key *mask.Key, request []byte) shelf {
	tenant := x.Run.Tenant
	name := key.Digest(tenant, fmt.Appendf(nil, "%q %q %s", x.Caller, x.Run.SessionID, request))
	return shelf{x.host.store, key, tenant, "reply-v1:" + name, x.loaded.policy.Store.ApprovalTTL}
}

// get takes a store that fails for an empty one. If it was not, putNew finds that out.
func (s shelf) get(ctx context.Context) *keptReply {
	stored, err := s.store.Get(ctx, s.name)
	if stored == nil || err != nil {
		return nil
	}
	kept, _ := s.decode(stored)
	return kept
}

// putNew returns the reply that is there already, if there is one.
func (s shelf) putNew(ctx context.Context, r *keptReply) (*keptReply, error) {
	encoded, err := s.reserve(ctx, r)
	if err != nil {
		// Without room for this one, the caller can still wait on another.
		return s.get(ctx), err
	}
	stored, err := s.store.PutNew(ctx, s.name, encoded, r.lifetime())
	if err != nil || bytes.Equal(stored, encoded) {
		return nil, err
	}
	s.free(ctx, r)
	return s.decode(stored)
}

func (s shelf) put(ctx context.Context, r *keptReply) error {
	encoded, err := s.reserve(ctx, r)
	if err != nil {
		return err
	}
	return s.store.Put(ctx, s.name, encoded, r.lifetime())
}

func (r *keptReply) lifetime() time.Duration { return max(time.Millisecond, time.Until(r.expires)) }

// reserve takes room for a reply, and returns it as it is to be stored.
func (s shelf) reserve(ctx context.Context, r *keptReply) ([]byte, error) {
	r.ID, r.Room = rand.Text(), s.room("small")
	encoded, most := s.encode(r), state.MaxApprovalsPerTenant
	if len(encoded) > largeReplyBytes {
		return nil, ErrTooLargeToKeep
	}
	if len(encoded) > smallReplyBytes {
		r.Room = s.room("large")
		encoded, most = s.encode(r), maxLargeReplies
	}
	taken, err := s.store.Take(ctx, r.Room, r.ID, most, s.ttl)
	if err == nil && !taken {
		err = errShelfFull
	}
	return encoded, err
}

func (s shelf) room(size string) string { return "replies-" + s.key.Digest(s.tenant, []byte(size)) }

// free, remove and unlock ignore a store that fails, since what they leave expires.
func (s shelf) free(ctx context.Context, r *keptReply) { _ = s.store.Release(ctx, r.Room, r.ID) }

func (s shelf) remove(ctx context.Context, r *keptReply) {
	_, _ = s.store.Pop(ctx, s.name)
	s.free(ctx, r)
}

func (r *keptReply) lockKey() string { return "reply-lock-v1:" + r.ID }

func (s shelf) lock(ctx context.Context, r *keptReply) (bool, error) {
	token := rand.Text()
	holder, err := s.store.PutNew(ctx, r.lockKey(), []byte(token), lockTime)
	return string(holder) == token, err
}

func (s shelf) unlock(ctx context.Context, r *keptReply) { _, _ = s.store.Pop(ctx, r.lockKey()) }

func (s shelf) encode(r *keptReply) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	// A buffer takes every write.
	_, _ = fmt.Fprintf(w, "%s\n%s", jsondoc.Encode(r), r.reply)
	_ = w.Close()
	return s.key.Encrypt(s.tenant, packed.Bytes())
}

func (s shelf) decode(stored []byte) (*keptReply, error) {
	packed, ok := s.key.Decrypt(s.tenant, stored)
	if !ok {
		return nil, errors.New("a damaged one is in its place")
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	line, reply, _ := bytes.Cut(plain, []byte("\n"))
	kept := &keptReply{reply: reply}
	if err := json.Unmarshal(line, kept); err != nil {
		return nil, err
	}
	return kept, nil
}
