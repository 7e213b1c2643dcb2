package chain

import (
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Checked is a check that has been made. It holds the checked text in the clear.
type Checked struct {
	// Request is what the first guard saw, with its values restored.
	Request  *view.Request
	Decision Decision
	// Objections holds the runs of the guards that did not simply pass.
	Objections []Objection
	// Guarded is true if some guard ran.
	Guarded bool
	Memory  Memory

	layer *loaded
}

// Memory is what an exchange knew of its conversation when a check began.
type Memory struct {
	masks    *mask.Set
	given    given
	sweeping bool
}

// Objection is a guard's run, with the guard's entry in the policy.
type Objection struct {
	GuardRun
	Entry *policy.Guard
}

// Entries returns the indexes of the conversation's entries that the spans touch.
func (o Objection) Entries() map[int]bool { return o.doc.Text(o.scope).Owners(slices.Clone(o.Spans)) }

// Watch keeps an exchange's checks, without copying their text. Read it only once the exchange is over.
// A nil Watch keeps nothing.
type Watch struct {
	// Checks leaves out the old tool results that passed again.
	Checks []Checked

	exchange *Exchange
	// version has the tenant's guards too, whichever layer is running.
	version Version
	// open is the check under way. masks is shared by the checks between which no value was masked.
	open  Checked
	masks *mask.Set
}

// Watch has the exchange keep its checks, and those that it leaves out because their stage has no guard.
func (x *Exchange) Watch() *Watch {
	x.watch = &Watch{exchange: x, version: x.Version}
	return x.watch
}

// Size returns about how many bytes of JSON the checks keep alive.
func (w *Watch) Size() (size int) {
	var history *transcript.Transcript
	for _, c := range w.Checks {
		// Each guard that rewrote has left a copy.
		size += c.Request.Size() * (1 + len(c.Objections))
		if history != nil && history == c.Request.History {
			size -= history.Size
		}
		history = c.Request.History
	}
	return size
}

func (w *Watch) begin(r *view.Request) {
	if w == nil {
		return
	}
	x := w.exchange
	if x.masks.Len() != w.masks.Len() {
		w.masks = x.masks.Clone()
	}
	known := given{transcripts: slices.Clip(x.given.transcripts), earlier: x.given.earlier}
	w.open = Checked{Request: r, Memory: Memory{w.masks, known, x.sweeping}, layer: x.loaded}
}

func (w *Watch) ran(g *guard, run GuardRun) {
	if w == nil {
		return
	}
	w.open.Guarded = true
	if run.Effect != EffectPass {
		w.open.Objections = append(w.open.Objections, Objection{run, g.Guard})
	}
}

func (w *Watch) decided(r *view.Request, d Decision) {
	if w == nil {
		return
	}
	if w.open.Request == nil {
		w.begin(r)
	}
	c := w.open
	w.open = Checked{}
	if w.exchange.OnlyMasks || r.Again && d.Verdict == Pass {
		return
	}
	if first := w.inEarlierLayer(c); first != nil {
		first.Decision, first.layer = d, c.layer
		first.Objections = append(first.Objections, c.Objections...)
		return
	}
	// The exchange goes on to count the reply's tokens in its context.
	c.Request, c.Decision = new(*c.Request), d
	c.Request.Context = new(*r.Context)
	w.Checks = append(w.Checks, c)
}

// inEarlierLayer finds the baseline's half of a check that a tenant's guards have now finished.
func (w *Watch) inEarlierLayer(c Checked) *Checked {
	if w.version.loaded.layers == nil {
		return nil
	}
	for i, first := range w.Checks {
		sameStage := first.layer != c.layer && first.Request.Stage == c.Request.Stage
		if sameStage && (c.Request.JudgesHistory() || first.Request.Tool.ID == c.Request.Tool.ID) {
			return &w.Checks[i]
		}
	}
	return nil
}

// unguarded keeps a check that the exchange had no need to make. Another policy may have a guard for it.
func (w *Watch) unguarded(r *view.Request) { w.decided(r, Decision{Verdict: Pass, Stage: r.Stage}) }

func (w *Watch) unguardedHistory(stage abi.Stage) {
	if w != nil {
		w.unguarded(&view.Request{Stage: stage, Context: w.exchange.Run, History: w.exchange.History})
	}
}

func (w *Watch) unguardedTool(history *transcript.Transcript, e transcript.Entry, describe func(*view.Request)) {
	if w == nil {
		return
	}
	if r, err := view.OfTool(w.exchange.Run, history, e); err == nil {
		describe(r)
		w.unguarded(r)
	}
}

func (w *Watch) unguardedTexts(turn []transcript.Entry, aside bool) {
	if w == nil {
		return
	}
	for _, r := range view.OfTexts(w.exchange.Run, w.exchange.History, turn) {
		r.Aside = r.Aside || aside
		w.unguarded(r)
	}
}
