package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Censor masks an exchange's text for keeping or showing. What the exchange itself masked is not enough: a block ends
// a chain before its later guards, values are restored and excused as known, and each stage sees only its own subject.
//
// It serves one goroutine. No observer hears of its runs, and what it masks does not become restorable in the exchange.
type Censor struct {
	exchange *Exchange
	guards   []*guard
}

// newCensor takes up the values that an exchange has found, and the guards of all stages that pick wants.
func newCensor(live *Exchange, v Version, pick func(*policy.Guard) bool) *Censor {
	masks := cmp.Or(live.masks.Clone(), &mask.Set{})
	c := &Censor{exchange: &Exchange{Version: v, Run: live.Run, masks: masks, trying: true}}
	picked := map[string]bool{}
	for _, stage := range abi.Stages() {
		for _, g := range v.loaded.chains[stage] {
			isTwin := runsAnywhere(g.Guard) && picked[g.sharedAs()]
			if isTwin || !pick(g.Guard) {
				continue
			}
			picked[g.sharedAs()] = g.sharedAs() != ""
			c.guards = append(c.guards, g)
		}
	}
	// A model must not be shown what a rule would have masked.
	sort.SliceStable(c.guards, func(i, j int) bool { return len(c.guards[i].Grant) < len(c.guards[j].Grant) })
	return c
}

// Hold keeps the exchange's version of the policy until release is called. Call it while that is still pinned.
func (w *Watch) Hold() (release func()) {
	w.version.loaded.users.Add(1)
	return w.version.Release
}

// Censor returns one for the watched checks. Use it under a Hold, once the exchange is over.
func (w *Watch) Censor() *Censor {
	c := newCensor(w.exchange, w.version, censors)
	for _, checked := range w.Checks {
		for _, o := range checked.Objections {
			if findsPrivate(o.Entry) {
				c.learn(o.Text(), o.Spans)
			}
		}
	}
	return c
}

// findsPrivate is false for a guard that is known to object to wording, such as keywords or injection.
// A pattern or a guard of the user's own may well be looking for a secret.
func findsPrivate(g *policy.Guard) bool {
	switch {
	case g.Action == policy.Redact, g.Builtin != nil && g.Builtin.Private:
		return true
	case g.Action == policy.Log, g.Guard == guards.Rule.Name:
		return false
	}
	return g.Builtin == nil || g.Guard == "regex"
}

// censors leaves out the user's own judges, which would cost a model call for each entry of a conversation.
func censors(g *policy.Guard) bool {
	asksModel := slices.ContainsFunc(g.Grant, func(grant string) bool { return strings.HasPrefix(grant, policy.GrantModel) })
	isJudge := g.Builtin == nil && asksModel && g.Action != policy.Redact
	return findsPrivate(g) && !isJudge
}

// runsAnywhere is false for a guard that may expect the subject of its own stage.
func runsAnywhere(g *policy.Guard) bool { return g.Builtin != nil && g.Builtin.Stages == nil }

// finderAt returns a guard that reports all that g can find at a stage, and changes nothing.
func (g *guard) finderAt(stage abi.Stage) *guard {
	entry := *g.Guard
	entry.Stage, entry.Action, entry.Known, entry.Scope = stage, policy.Log, nil, view.All
	finder := *g
	finder.Guard, finder.env.Scope = &entry, view.All
	finder.sum = g.sum.Then(memo.Begin("censor").Text(string(stage)).End())
	return &finder
}

// spareKey gives ids under a policy that has none, so that equal values stay equal and others stay apart.
var spareKey = sync.OnceValue(func() *mask.Key { return mask.NewKey(mask.Generate()) })

// maskOf is a jsondoc.Masker that remembers the value.
func (c *Censor) maskOf(label, text string) string {
	x := c.exchange
	if known := x.masks.MaskOf(text); known != "" {
		return known
	}
	key := cmp.Or(x.loaded.maskKey.Load(), spareKey())
	v := mask.Value{Rule: mask.Rule{Template: mask.Restorable}, Text: text, Label: label, ID: key.ID(x.Run.Tenant, text)}
	v.Mask = v.Rule.Mask(label, v.ID)
	x.masks.Add(v)
	return v.Mask
}

func (c *Censor) learn(text string, spans []Span) {
	for _, s := range spans {
		c.maskOf(s.Label, text[s.Start:s.End])
	}
}

// Mask returns the request with all that the guards find in its subject masked. After an error nothing may be kept.
func (c *Censor) Mask(ctx context.Context, r *view.Request) (_ *view.Request, err error) {
	if r.JudgesHistory() {
		if r, err = c.maskTools(ctx, r); err != nil {
			return nil, err
		}
	}
	return c.run(ctx, r, c.guards)
}

// maskTools puts a conversation's calls and results to the guards that can read them only one by one.
func (c *Censor) maskTools(ctx context.Context, r *view.Request) (*view.Request, error) {
	bound := slices.DeleteFunc(slices.Clone(c.guards), func(g *guard) bool { return runsAnywhere(g.Guard) })
	var edits []jsondoc.Replacement
	for _, e := range r.History.Entries {
		if !slices.ContainsFunc(bound, func(g *guard) bool { return g.Stage == view.StageOf(e) }) {
			continue
		}
		tool, err := view.OfTool(r.Context, r.History, e)
		if err != nil {
			return nil, errors.New("a tool call of the conversation cannot be read")
		}
		masked, err := c.run(ctx, tool, bound)
		if err != nil {
			return nil, err
		}
		edits = append(edits, tool.Changes(masked)...)
	}
	return r.Edited(edits)
}

func (c *Censor) run(ctx context.Context, r *view.Request, all []*guard) (*view.Request, error) {
	r = &view.Request{Stage: r.Stage, Context: r.Context, History: r.History, Output: r.Output, Tool: r.Tool, Field: r.Field, Aside: r.Aside}
	for _, g := range all {
		// Nothing reads r itself, so a copy has nothing worked out.
		put := new(*r)
		if r.JudgesHistory() && g.Stage == abi.Trajectory {
			put.Stage = abi.Trajectory
		}
		isOwnSubject := g.Stage == put.Stage && g.Covers(put.ToolName())
		if !isOwnSubject && !runsAnywhere(g.Guard) {
			continue
		}
		masked, err := c.find(ctx, put, g)
		if err != nil {
			return nil, err
		}
		r.History, r.Output, r.Tool = masked.History, masked.Output, masked.Tool
	}
	return r, nil
}

// find masks what one guard finds in a request that nothing has read yet.
func (c *Censor) find(ctx context.Context, r *view.Request, g *guard) (*view.Request, error) {
	// Aside keeps a built-in from stopping at what it requires.
	r.Aside = r.Aside || g.Builtin != nil
	mustMark := g.Builtin != nil || g.Action == policy.Redact
	switch run := c.exchange.newCheck(r).attempt(ctx, g.finderAt(r.Stage)); {
	case run.Err != nil:
		// The guard's own error may quote the text.
		return nil, fmt.Errorf("the %s guard %s failed", g.Stage, g.Name)
	case len(run.Spans) > 0:
		return c.redact(run.doc, c.exchange.masks.Outside(run.Text(), run.Spans))
	case mustMark && run.Verdict != Pass:
		return nil, fmt.Errorf("the %s guard %s objected without marking a place", g.Stage, g.Name)
	}
	return r, nil
}

// Spread masks the values that have been found so far, wherever else they stand in the request's subject.
func (c *Censor) Spread(r *view.Request) (*view.Request, error) {
	spans, err := c.exchange.masks.Find(r.Text(view.All).String)
	if err != nil {
		return nil, err
	}
	return c.redact(r, spans)
}

func (c *Censor) redact(r *view.Request, spans []Span) (*view.Request, error) {
	if len(spans) == 0 {
		return r, nil
	}
	return r.Redact(view.All, spans, c.maskOf)
}
