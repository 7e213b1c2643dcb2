package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// Censor masks an exchange's text for keeping. What the exchange itself masked is not enough: a block ends a chain
// before its later guards, values are restored and excused as known, and each stage sees only its own subject.
//
// It serves one goroutine, once the exchange is over. No observer hears of its runs.
type Censor struct {
	exchange *Exchange
	watch    *Watch
	guards   []*guard
}

// Censor holds the exchange's version of the policy until Release. Call it while that is still pinned.
func (w *Watch) Censor() *Censor {
	w.version.loaded.users.Add(1)
	return &Censor{watch: w}
}

// Release lets the version go.
func (c *Censor) Release() { c.watch.version.Release() }

// start takes up the values that the exchange found, and picks the guards.
func (c *Censor) start() {
	if c.exchange != nil {
		return
	}
	live := c.watch.exchange
	c.exchange = &Exchange{Version: c.watch.version, Run: live.Run, masks: cmp.Or(live.masks.Clone(), &mask.Set{}), trying: true}
	for _, checked := range c.watch.Checks {
		for _, o := range checked.Objections {
			if findsPrivate(o.Entry) {
				c.learn(o.Text(), o.Spans)
			}
		}
	}
	picked := map[string]bool{}
	for _, stage := range abi.Stages() {
		for _, g := range c.exchange.loaded.chains[stage] {
			isTwin := runsAnywhere(g.Guard) && picked[g.sharedAs()]
			if isTwin || !censors(g.Guard) {
				continue
			}
			picked[g.sharedAs()] = g.sharedAs() != ""
			c.guards = append(c.guards, g)
		}
	}
	// A model must not be shown what a rule would have masked.
	slices.SortStableFunc(c.guards, func(a, b *guard) int { return len(a.Grant) - len(b.Grant) })
}

// privateFinders lists the built-ins whose findings are private, whatever a policy does about them.
var privateFinders = []string{"secrets", "pii", "entities"}

// findsPrivate is false for a guard that is known to object to wording, such as keywords or injection.
// A pattern or a guard of the user's own may well be looking for a secret.
func findsPrivate(g *policy.Guard) bool {
	switch {
	case g.Action == policy.Redact, g.Builtin != nil && slices.Contains(privateFinders, g.Guard):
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
	c.start()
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
		// Nothing reads r itself, so a copy has nothing worked out. Aside keeps a built-in from stopping at what it requires.
		put := new(*r)
		put.Aside = r.Aside || g.Builtin != nil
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

func (c *Censor) find(ctx context.Context, r *view.Request, g *guard) (*view.Request, error) {
	mustMark := g.Builtin == nil && g.Action == policy.Redact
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
	c.start()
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
