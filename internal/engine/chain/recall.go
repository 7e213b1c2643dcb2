package chain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A keptTurn is what the next turn needs where the provider holds the history. The store has it encrypted,
// under the version that mask.Key.Encrypt writes.
type keptTurn struct {
	Values []mask.Value                   `json:"values,omitempty"`
	Given  map[transcript.Author][]string `json:"given,omitempty"`
	// Messages is the end of the conversation, masked. Abridged is true unless that is all of it.
	Messages json.RawMessage `json:"messages"`
	Abridged bool            `json:"abridged,omitempty"`
}

// How much of a conversation is kept: enough to pair results with their calls and to see a loop, or for a guard
// that needs all of it, as much as a request could carry.
const (
	recentMessages = 64
	recentBytes    = 128 << 10
	wholeBytes     = abi.MaxRequestBytes
)

func (x *Exchange) turnKey(name string) string {
	return fmt.Sprintf("turn-%x", sha256.Sum256(fmt.Appendf(nil, "%q %s", x.Run.Tenant, name)))
}

// Recall returns the messages that were kept under a name, and takes up their masks. If they are gone, the gap is the given one.
func (x *Exchange) Recall(ctx context.Context, name string, without transcript.Gap) (messages jsondoc.Value, gap transcript.Gap, _ *Stop) {
	if !x.loaded.looksBack || name == "" {
		return messages, transcript.NoGap, nil
	}
	key, keyErr := x.key(ctx)
	sealed, err := x.host.store.Get(ctx, x.turnKey(name))
	if err := cmp.Or(keyErr, err); err != nil {
		return messages, without, storeFailed(abi.Input, err)
	}
	var kept keptTurn
	if plain, ok := key.Decrypt(x.Run.Tenant, sealed); !ok || json.Unmarshal(plain, &kept) != nil {
		return messages, without, nil
	}
	for _, v := range kept.Values {
		x.remember(v)
	}
	x.given.earlier = kept.Given
	if kept.Abridged {
		gap = transcript.Abridged
	}
	return jsondoc.Assembled(kept.Messages), gap, nil
}

// Retain keeps the conversation, with a reply after it, under each of the names. A store that fails is only logged:
// the reply is sound, and a turn that needs what was lost is refused.
func (x *Exchange) Retain(ctx context.Context, names []string, reply *transcript.Transcript) {
	if !x.loaded.looksBack || len(names) == 0 {
		return
	}
	x.keep(ctx, names, x.keptTurn(x.History.Then(reply)), x.loaded.policy.Masks.HistoryTTL)
}

// replyTime is how long a reply may take that is checked by another exchange than its request was.
const replyTime = time.Hour

// HandOver is Retain for the masked values alone, which the exchange that checks the reply can then Recall.
func (x *Exchange) HandOver(ctx context.Context, name string) {
	if x.masks.Len() > 0 && name != "" {
		x.keep(ctx, []string{name}, x.keptTurn(x.History.Before(0)), replyTime)
	}
}

func (x *Exchange) keep(ctx context.Context, names []string, kept keptTurn, lifetime time.Duration) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	key, err := x.key(ctx)
	if err == nil {
		sealed := key.Encrypt(x.Run.Tenant, jsondoc.Encode(kept))
		for _, name := range names {
			err = errors.Join(err, x.host.store.Put(ctx, x.turnKey(name), sealed, lifetime))
		}
	}
	if err != nil {
		x.host.options.Logger.ErrorContext(ctx, "guardrail could not keep a turn for the next one", "cause", err)
	}
}

func (x *Exchange) keptTurn(t *transcript.Transcript) keptTurn {
	kept := keptTurn{Given: map[transcript.Author][]string{}}
	if x.masks != nil {
		kept.Values = x.masks.Values()
	}
	var texts []string
	for _, v := range kept.Values {
		texts = append(texts, v.Text)
	}
	for _, author := range []transcript.Author{transcript.System, transcript.User, transcript.Assistant, transcript.Tool} {
		if len(texts) > 0 {
			gave := x.given.by(author, texts)
			kept.Given[author] = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !gave[text] })
		}
	}
	most, room := recentMessages, recentBytes
	if x.loaded.needsAllHistory {
		most, room = math.MaxInt, wholeBytes
	}
	var all bool
	kept.Messages, all = t.Tail(most, room)
	kept.Abridged = !all || t.Gap != transcript.NoGap
	return kept
}

var (
	errGone     = errors.New("it needs the earlier turns, which the provider holds and guardrail no longer has; send the whole conversation")
	errAbridged = errors.New("it needs the whole conversation, and only the provider can read some of this one; send all of it")
)

// missingHistory refuses to let a guard take the part of a conversation that it can see for the whole.
func (g *guard) missingHistory(t *transcript.Transcript) error {
	switch {
	case t == nil || !g.NeedsHistory():
		return nil
	case t.Gap == transcript.Gone:
		return errGone
	case t.Gap == transcript.Abridged && g.NeedsAllHistory():
		return errAbridged
	}
	return nil
}
