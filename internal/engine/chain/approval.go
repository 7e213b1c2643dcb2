package chain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// Approval is a request that waits for a person. Its Subject is the JSON of what would go on.
type Approval = state.Approval

// ErrNoApproval means that an approval's id is unknown, expired or already settled.
var ErrNoApproval = state.ErrNoApproval

type asked struct {
	guard   *guard
	reason  string
	details details
}

const (
	reasonRejected = "approval was refused"
	reasonExpired  = "approval expired"
)

// approval settles a request that no guard blocked and some asked about.
func (c *check) approval(ctx context.Context) Decision {
	first := c.asks[0]
	g := first.guard
	askers, err := c.askers(ctx)
	if err != nil {
		return Failed(g.Stage, g.Name, err)
	}
	used := usedApproval{Approval: c.candidate(), binding: c.exchange.numbered(g.Stage, c.binding(askers))}
	if c.exchange.keeper.covers(used.binding) {
		return c.passed()
	}
	switch settled, err := c.wasSettled(ctx, used.binding); {
	case err != nil:
		return Failed(g.Stage, g.Name, err)
	case settled:
		return c.passed()
	case c.host.options.Approver != nil:
		return c.askApprover(ctx, g, used)
	case g.Tenant != "" && state.Size(used.Approval) > maxTenantApproval:
		return Failed(g.Stage, g.Name, errTenantApproval)
	}
	approval, status, err := c.claim(ctx, used)
	switch {
	case err != nil:
		return Failed(g.Stage, g.Name, err)
	case status == state.Approved:
		c.held.approvals = append(c.held.approvals, usedApproval{approval, used.binding, true})
		return c.passed().answeredBy(approval)
	case status == state.Rejected:
		return blocked(g, reasonRejected, first.details).answeredBy(approval)
	}
	ask := keptAsk{ID: approval.ID, Stage: g.Stage, Guard: g.Name, Tool: c.doc.ToolName(), Reason: first.reason, Reply: g.Reply}
	c.exchange.keeper.noteAsk(ask, approval.Expires)
	d := ask.pending()
	d.Details = first.details
	return d
}

func (c *check) candidate() Approval {
	first, run, now := c.asks[0], c.doc.Context, time.Now()
	candidate := Approval{
		ID: rand.Text(), Tenant: run.Tenant, RunID: run.RunID, Stage: first.guard.Stage, Guard: first.guard.Name, Reason: first.reason,
		Subject: bytes.Clone(cmp.Or(c.shown, c.doc).Subject()), Created: now, Expires: now.Add(c.loaded.policy.Store.ApprovalTTL),
	}
	// One approval answers all the guards that asked, so the person must see all their reasons.
	for _, other := range c.asks[1:] {
		candidate.Reason += fmt.Sprintf("; %s: %s", other.guard.Name, other.reason)
	}
	return candidate
}

// numbered gives each repeat of a call in one reply a binding of its own. An approval serves once, so one for
// them all would never let the reply through.
func (x *Exchange) numbered(stage abi.Stage, binding string) string {
	if stage != abi.ToolCall || !x.Run.Proxied {
		return binding
	}
	if x.repeats == nil {
		x.repeats = map[string]int{}
	}
	x.repeats[binding]++
	if n := x.repeats[binding]; n > 1 {
		return fmt.Sprint(binding, "-", n)
	}
	return binding
}

func (c *check) askApprover(ctx context.Context, g *guard, used usedApproval) Decision {
	// A call that waits for a person must not hold others' share of a limit.
	counts := c.held.counts
	c.held.giveBack(ctx, c.host.store)
	waiting, cancel := context.WithDeadline(ctx, used.Expires)
	defer cancel()
	approved, err := c.host.options.Approver(waiting, used.Approval)
	switch {
	case ctx.Err() != nil:
		return Failed(g.Stage, g.Name, ctx.Err())
	case waiting.Err() != nil:
		return blocked(g, reasonExpired, nil)
	case err != nil:
		return Failed(g.Stage, g.Name, fmt.Errorf("approver: %w", err))
	case !approved:
		return blocked(g, reasonRejected, nil)
	}
	for _, n := range counts {
		taken, err := c.take(ctx, n)
		switch {
		case n.guard.Action == policy.Log, err != nil && n.guard.FailOpen:
		case err != nil:
			return Failed(g.Stage, n.guard.Name, err)
		case !taken:
			return blocked(n.guard, "limit reached while the call waited for approval", nil)
		}
	}
	c.held.approvals = append(c.held.approvals, used)
	return c.passed()
}

// A tool's result comes again on every later turn, and must not be asked about again. But a client may also send one
// again that nobody approved. So a result that is asked about leaves a mark, as an event on a counter, until it has gone on.
const (
	unsettledID     = "asked"
	unsettledWindow = 49 * 24 * time.Hour
)

func unsettledKey(binding string) string { return "unsettled-" + binding }

// wasSettled reports whether the subject is an old result with no such mark. It marks a new one.
func (c *check) wasSettled(ctx context.Context, binding string) (bool, error) {
	switch {
	case c.doc.Stage != abi.ToolResult:
		return false, nil
	case c.doc.Again:
		wait, err := c.host.store.Wait(ctx, unsettledKey(binding), 1, unsettledWindow)
		return wait == 0, err
	}
	_, err := c.host.store.Take(ctx, unsettledKey(binding), unsettledID, 1, unsettledWindow)
	return false, err
}

func (a usedApproval) settle(ctx context.Context, store state.Store) {
	if a.Stage == abi.ToolResult {
		_ = store.Release(ctx, unsettledKey(a.binding), unsettledID)
	}
}

// askers returns the stored IDs of the guards that asked.
func (c *check) askers(ctx context.Context) (ids []string, _ error) {
	for _, a := range c.asks {
		id, err := c.host.storedID(ctx, a.guard)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// binding is a digest of what an approval covers. It leaves out the call's id, the order of keys
// and white space, since a model that repeats a call changes those.
func (c *check) binding(askers []string) string {
	r, digest := c.original, sha256.New()
	fmt.Fprintf(digest, "%q %q %q", r.Context.Tenant, r.Stage, r.ToolName())
	for _, id := range askers {
		fmt.Fprintf(digest, " %q", id)
	}
	values := [][]byte{r.Subject()}
	if r.Stage == abi.ToolCall || r.Stage == abi.ToolResult {
		arguments, _ := r.Lookup("/tool/arguments")
		values = [][]byte{arguments.JSON(), r.Tool.Result.JSON()}
	}
	for _, raw := range values {
		raw = jsondoc.Normalised(raw)
		fmt.Fprintf(digest, " %d %s", len(raw), raw)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
