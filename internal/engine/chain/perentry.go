package chain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/view"
)

const (
	// passagesAtOnce is how many of a guard's calls may wait for a model together.
	passagesAtOnce = 4
	// timePerPassage is added to the guard's timeout, which is for all its calls in one check.
	timePerPassage = 200 * time.Microsecond
)

// judge runs a guard on the request, and leaves its result in call. It returns the request whose text the spans refer to.
func (c *check) judge(ctx context.Context, g *guard, call *guest.Call) (*view.Request, error) {
	// A trajectory is judged as a whole, and what comes from the model is always new.
	hasEntries := g.Stage == abi.Input || g.Stage == abi.ToolResult
	if !g.perEntry || !hasEntries || g.searchesSooner(c.doc) || len(c.doc.Passages(g.Scope)) == 0 {
		*call = c.newCall(ctx, g, c.doc, &c.services)
		return c.doc, g.runner.Run(call)
	}
	r := round{check: c, guard: g, passages: c.doc.Passages(g.Scope), stem: g.sum.Then(c.exchange.tenantSum()), tally: newTally(g)}
	err := r.judge(ctx, call)
	subject, result := r.tally.total(c.doc, r.passages)
	call.Result = result
	return subject, err
}

// A round is one guard's pass over the passages of a request, each of which it judges alone or has judged before.
type round struct {
	*check
	guard    *guard
	passages []*view.Passage
	// stem begins each key in the memo.
	stem  memo.Sum
	tally tally
	// overtime is the time that the calls have taken beyond their allowance.
	overtime time.Duration
}

func (r *round) judge(ctx context.Context, call *guest.Call) error {
	var fresh []int
	for i := range r.passages {
		result, known := r.recall(i)
		if !known {
			fresh = append(fresh, i)
		} else if result != nil {
			r.tally.add(i, result)
		}
	}
	// A tenant's quota of memory may have no room for several instances.
	if len(fresh) > 1 && len(r.guard.models) > 0 && r.guard.Tenant == "" {
		return r.askTogether(ctx, fresh)
	}
	for _, i := range fresh {
		if err := r.ask(ctx, i, call, &r.services); err != nil {
			return err
		}
	}
	return nil
}

// before returns the passage whose end the guard is shown first, since a cue may stand there: "Your passport number?"
func (r *round) before(i int) *view.Passage {
	if r.guard.reach == 0 || i == 0 || r.doc.IsBeside(r.passages[i]) {
		return nil
	}
	return r.passages[i-1]
}

// ask calls the guard for one passage.
func (r *round) ask(ctx context.Context, i int, call *guest.Call, s *services) error {
	alone, lead := r.doc.Alone(r.passages[i], r.before(i))
	*call = r.newCall(ctx, r.guard, alone, s)
	err := r.guard.runner.Run(call)
	r.tally.log = guest.AppendLog(r.tally.log, call.Log)
	if err != nil {
		return err
	}
	dropLead(&call.Result, lead)
	r.remember(i, &call.Result)
	r.tally.add(i, &call.Result)
	r.overtime += call.Timeout - call.Remaining() - timePerPassage
	switch {
	case r.overtime > call.Timeout:
		return call.TimedOut()
	case r.tally.spans > guest.MaxSpans(r.doc.Size()):
		return guest.ErrTooManySpans
	}
	return nil
}

// dropLead makes the spans count from the passage's own text. What lies wholly before that is the other passage's.
func dropLead(result *guest.Result, lead int) {
	if lead == 0 || len(result.Spans) == 0 {
		return
	}
	result.Spans = slices.DeleteFunc(result.Spans, func(s Span) bool { return s.End <= lead })
	for i := range result.Spans {
		result.Spans[i].Start -= lead
		result.Spans[i].End -= lead
	}
	if len(result.Spans) == 0 && result.Blocked {
		result.Blocked, result.Reason = false, ""
	}
}

// askTogether lets the calls wait for their models side by side. A request serves one goroutine, so they take turns
// at everything else.
func (r *round) askTogether(ctx context.Context, fresh []int) error {
	fresh, tooMuch := r.withinModelLimits(fresh)
	// A copy keeps the round of every other guard off the heap.
	shared := *r
	defer func() { r.tally = shared.tally }()
	var turn sync.Mutex
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(passagesAtOnce)
	for _, i := range fresh {
		group.Go(func() error {
			turn.Lock()
			defer turn.Unlock()
			if err := running.Err(); err != nil {
				return err
			}
			return shared.ask(running, i, &guest.Call{}, &services{check: shared.check, guard: shared.guard, turn: &turn})
		})
	}
	return cmp.Or(group.Wait(), tooMuch)
}

// withinModelLimits holds the new text against the most that a model is given in one check. A long conversation is all
// new after a restart. So unless its last turn alone is too much, a check reads what fits, and leaves less for a retry.
func (r *round) withinModelLimits(fresh []int) (fitting []int, tooMuch error) {
	size := 0
	for n, i := range slices.Backward(fresh) {
		alone, _ := r.doc.Alone(r.passages[i], nil)
		own := len(alone.Text(view.All).String)
		size += own
		switch err := r.checkModelSize(size); {
		case err == nil:
		case r.checkModelSize(own) != nil, slices.Contains(r.doc.Passages(view.Last), r.passages[i]):
			return nil, err
		default:
			return fresh[n+1:], fmt.Errorf("%w; a part was read, and a retry goes on from there", err)
		}
	}
	return fresh, nil
}

func (r *round) checkModelSize(size int) error {
	for _, m := range r.guard.models {
		if err := m.CheckSize(size); err != nil {
			return fmt.Errorf("model %s: %w", m.name, err)
		}
	}
	return nil
}
