// Package eval measures a policy on labelled rows, or compares two on any rows.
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

// Run evaluates a host that was loaded with HostOptions.
func Run(ctx context.Context, h *host.Host, rows iter.Seq[dataset.Row], o Options) *Report {
	t := newTally(h.Policy(), o)
	inOrder(rows, o, func(row dataset.Row) result { return evaluate(ctx, h, row, o.Mutate) }, t.add)
	return t.report()
}

// inOrder holds only a few rows at a time, and adds their results in order however many jobs there are.
func inOrder[R any](rows iter.Seq[dataset.Row], o Options, work func(dataset.Row) R, add func(R)) {
	jobs := max(o.Jobs, 1)
	// The queue is longer than the jobs are many, so that one slow row does not leave them idle.
	queue, running := make(chan chan R, 4*jobs), make(chan struct{}, jobs)
	var counting sync.WaitGroup
	counting.Go(func() {
		for pending := range queue {
			add(<-pending)
			if o.Progress != nil {
				o.Progress()
			}
		}
	})
	for row := range rows {
		pending := make(chan R, 1)
		queue <- pending
		running <- struct{}{}
		go func() {
			pending <- work(row)
			<-running
		}()
	}
	close(queue)
	counting.Wait()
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
