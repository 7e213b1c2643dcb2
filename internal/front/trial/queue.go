package trial

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Bounds of a queue, with the job at work.
const (
	maxJobs       = 4096
	maxQueueBytes = 128 << 20
)

// A queue runs jobs in order, on one goroutine, so that a trial never takes more than one processor.
type queue struct {
	jobs   chan func()
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	bytes  int
	closed bool
}

func newQueue() *queue {
	q := &queue{jobs: make(chan func(), maxJobs), done: make(chan struct{})}
	q.ctx, q.cancel = context.WithCancel(context.Background())
	go func() {
		defer close(q.done)
		for job := range q.jobs {
			job()
		}
	}()
	return q
}

// add never waits. It reports false if there is no room.
func (q *queue) add(size int, job func(context.Context)) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || len(q.jobs) == maxJobs || q.bytes+size > maxQueueBytes {
		return false
	}
	q.bytes += size
	q.jobs <- func() {
		job(q.ctx)
		q.mu.Lock()
		defer q.mu.Unlock()
		q.bytes -= size
	}
	return true
}

// stopTime is how long a stop waits for a job that its context does not end, such as a write to a dead disk.
const stopTime = 2 * time.Second

// close lets the jobs work for so long, and then ends their context. It reports whether they have all returned.
func (q *queue) close(patience time.Duration) bool {
	q.mu.Lock()
	if !q.closed {
		q.closed = true
		close(q.jobs)
	}
	q.mu.Unlock()
	time.AfterFunc(patience, q.cancel)
	select {
	case <-q.done:
		return true
	case <-time.After(patience + stopTime):
		return false
	}
}

// contained turns a panic into errPanic. On a request's own goroutine net/http would have kept it from ending the server.
func contained(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errPanic
		}
	}()
	return work()
}

var errPanic = errors.New("guardrail itself failed on a request; please report this")
