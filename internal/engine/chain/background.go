package chain

import (
	"context"
	"errors"
	"sync"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Bounds of the background queue. Its jobs mostly wait for models, so there are more workers than processors.
const (
	backgroundWorkers  = 16
	maxBackgroundJobs  = 1024
	maxBackgroundBytes = 128 << 20
)

// ErrQueueFull is the Err of a background guard's run that was dropped, leaving its request unchecked.
var ErrQueueFull = errors.New("the background queue is full, so the request went unchecked")

type backgroundJob struct {
	guard *guard
	doc   *view.Request
}

// A backgroundQueue starts workers as jobs come, and they end when it is empty.
type backgroundQueue struct {
	mu             sync.Mutex
	waiting        []func()
	workers, bytes int
}

func (q *backgroundQueue) add(size int, job func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= maxBackgroundJobs || q.bytes+size > maxBackgroundBytes {
		return false
	}
	q.bytes += size
	q.waiting = append(q.waiting, func() {
		job()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.bytes -= size
	})
	if q.workers < backgroundWorkers {
		q.workers++
		go q.work()
	}
	return true
}

func (q *backgroundQueue) work() {
	for job := q.next(); job != nil; job = q.next() {
		job()
	}
}

func (q *backgroundQueue) next() (job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.workers--
		return nil
	}
	job, q.waiting[0] = q.waiting[0], nil
	q.waiting = q.waiting[1:]
	return job
}

// startBackground queues the background guards of a request that passed.
func (c *check) startBackground(ctx context.Context) {
	for _, job := range c.later {
		if err := c.enqueue(context.WithoutCancel(ctx), job); err != nil {
			run := c.newRun(job.guard)
			run.Verdict, run.Effect, run.Err = Error, EffectLog, err
			c.host.report(ctx, run)
		}
	}
}

func (c *check) enqueue(ctx context.Context, job backgroundJob) error {
	doc, err := job.doc.Detach()
	if err != nil {
		return err
	}
	later := (&Exchange{Version: c.exchange.Version, Run: doc.Context, masks: c.exchange.masks.Clone()}).newCheck(doc)
	if guest.Inline(ctx) {
		later.run(ctx, job.guard)
		return nil
	}
	// Close waits for the policy's users, and so drains the queue.
	later.loaded.users.Add(1)
	if !c.host.background.add(doc.Size(), func() {
		defer later.loaded.users.Done()
		later.run(ctx, job.guard)
	}) {
		later.loaded.users.Done()
		return ErrQueueFull
	}
	return nil
}
