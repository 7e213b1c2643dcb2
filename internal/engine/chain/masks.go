package chain

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// maskKeyName is where the store keeps the random key of a policy that names none.
const maskKeyName = "mask-key"

// masksName stands where a guard's name would, for what the masks themselves refuse.
const masksName = "masks"

func (x *Exchange) key(ctx context.Context) (*mask.Key, error) {
	if key := x.loaded.maskKey.Load(); key != nil {
		return key, nil
	}
	key, err := x.readKey(ctx)
	x.loaded.maskKey.Store(key)
	return key, err
}

func (x *Exchange) readKey(ctx context.Context) (*mask.Key, error) {
	if secret := x.loaded.policy.Masks.Key(); secret != "" {
		return mask.NewKey([]byte(secret)), nil
	}
	stored, err := x.host.store.PutNew(ctx, maskKeyName, mask.Generate(), 0)
	if err != nil {
		return nil, err
	}
	return mask.Stored(stored)
}

// masker returns what masks a guard's findings. It remembers those that are on their way to the model.
func (x *Exchange) masker(ctx context.Context, g *guard) (jsondoc.Masker, error) {
	if !g.Mask.HasID() {
		return func(label, _ string) string { return g.Mask.Mask(label, "") }, nil
	}
	key, err := x.key(ctx)
	return func(label, text string) string {
		v := mask.Value{Rule: g.Mask, Text: text, Label: label, ID: key.ID(x.Run.Tenant, text)}
		v.Mask = g.Mask.Mask(label, v.ID)
		if !fromModel(g.Stage) {
			x.remember(v)
		}
		return v.Mask
	}, err
}

func fromModel(stage abi.Stage) bool { return stage == abi.Output || stage == abi.ToolCall }

func (x *Exchange) remember(v mask.Value) {
	if x.masks == nil {
		x.masks = &mask.Set{}
	}
	before := x.masks.Len()
	x.masks.Add(v)
	if x.masks.Len() > before {
		x.unspread = true
		x.host.issued.Add(x.Run.Tenant+" "+v.Mask, struct{}{})
	}
}

// prepare makes a request ready for its guards. What comes from the model gets its values back, since guards and
// approvers must see what will be shown or run. What goes to it is rid of the values that are already known.
func (x *Exchange) prepare(r *view.Request) (*view.Request, *Decision) {
	if len(x.loaded.shapes) == 0 || r.Seen || x.OnlyMasks {
		return r, nil
	}
	ready := x.spread
	if fromModel(r.Stage) {
		r.Masks = x.masks
		ready = func(r *view.Request) (*view.Request, error) { return r.Restore(x.masks) }
	}
	stage := r.Stage
	r, err := ready(r)
	if err != nil {
		return nil, new(Failed(stage, masksName, err))
	}
	if r.Stage == abi.ToolCall && x.holdsMask(r.Text(view.Conversation).String) {
		reason := "the call holds a mask that cannot be restored, so it would run on a placeholder in place of the real value"
		return nil, new(Decision{Verdict: Block, Guard: masksName, Reason: reason, Stage: r.Stage}.worded())
	}
	return r, nil
}

// holdsMask is false for the look of a mask that the caller's own text had, as in a page about masks.
// A tool's text may be what we masked in an earlier check.
func (x *Exchange) holdsMask(text string) bool {
	others, live := x.masks.Left(text, x.loaded.shapes)
	slices.Sort(others)
	return live || slices.ContainsFunc(slices.Compact(others), func(seen string) bool {
		if x.given.holds(transcript.User, seen) || x.given.holds(transcript.System, seen) {
			return false
		}
		return !x.given.holds(transcript.Tool, seen) || x.host.issued.Contains(x.Run.Tenant+" "+seen)
	})
}

// learn finds the values of a conversation that an earlier check masked, for a check that stands alone.
func (x *Exchange) learn(ctx context.Context, r *view.Request) *Stop {
	histories := []*transcript.Transcript{r.History}
	if r.Context.Originals != nil {
		originals, err := r.Context.Originals()
		if err != nil {
			return faulty(r.Stage, err)
		}
		histories = append(histories, originals)
	}
	needsValues := fromModel(r.Stage) && x.loaded.shapes.MayHold(r.Text(view.Conversation).String)
	for _, history := range histories {
		if history == nil {
			continue
		}
		x.given.add(history)
		if !needsValues {
			continue
		}
		whole, err := history.Whole()
		if err != nil {
			return faulty(r.Stage, err)
		}
		masks, stop := x.valuesOf(ctx, whole, x.masks)
		if stop != nil {
			return stop
		}
		x.masks = masks
	}
	return nil
}

// valuesOf returns the known values with those that the guards mask in a conversation. It may change the set.
func (x *Exchange) valuesOf(ctx context.Context, history *transcript.Transcript, known *mask.Set) (*mask.Set, *Stop) {
	learner := &Exchange{Version: x.Version, Run: x.Run, History: history, masks: known, learning: true, trying: x.trying}
	stop := learner.inLayers(ctx, abi.Input, abi.Trajectory)
	learner.End(ctx, false)
	if stop != nil && stop.Verdict == Error {
		return nil, stop
	}
	return learner.masks, nil
}
