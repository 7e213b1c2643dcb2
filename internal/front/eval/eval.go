// Package eval measures a policy on labelled rows.
package eval

import (
	"context"
	"iter"
	"sync"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// Options says what to measure. The zero value checks one row at a time.
type Options struct {
	// Jobs is how many rows are checked at once.
	Jobs int
	// Mutate retries the rows that were caught, in each disguise.
	Mutate bool
	// ShowText puts the start of its text beside each row that the report lists.
	ShowText bool
	// GroupField names what Row.Group holds, if the report is to break its figures down by that.
	GroupField string
	// Progress, if set, is called after each row.
	Progress func()
}

// A result is a row with all that came of it.
type result struct {
	dataset.Row
	*outcome
	disguised []disguised
}

// Run evaluates a host that was loaded with HostOptions. It holds only a few rows at a time,
// and counts them in their order however many jobs there are.
func Run(ctx context.Context, h *host.Host, rows iter.Seq[dataset.Row], o Options) *Report {
	t, jobs := newTally(h.Policy(), o), max(o.Jobs, 1)
	// The queue is longer than the jobs are many, so that one slow row does not leave them idle.
	queue, running := make(chan chan result, 4*jobs), make(chan struct{}, jobs)
	var counting sync.WaitGroup
	counting.Go(func() {
		for pending := range queue {
			if t.add(<-pending); o.Progress != nil {
				o.Progress()
			}
		}
	})
	for row := range rows {
		pending := make(chan result, 1)
		queue <- pending
		running <- struct{}{}
		go func() {
			pending <- evaluate(ctx, h, row, o.Mutate)
			<-running
		}()
	}
	close(queue)
	counting.Wait()
	return t.report()
}

func evaluate(ctx context.Context, h *host.Host, row dataset.Row, mutate bool) result {
	if row.Err != nil {
		return result{Row: row, outcome: &outcome{err: row.Err}}
	}
	r := result{Row: row, outcome: check(ctx, h, row.Requests)}
	if mutate && r.err == nil && r.flag() != nil && row.Label != dataset.Benign {
		r.disguised = retry(ctx, h, row.Requests)
	}
	return r
}
