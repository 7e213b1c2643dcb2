package trial

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const (
	// drainTime is how long a stop waits for the rows that are not written yet.
	drainTime = 3 * time.Second
	// complaintGap keeps a fault that every request meets from filling the log.
	complaintGap = time.Minute
)

// Capture writes masked rows. It is safe for concurrent use.
type Capture struct {
	// Written and Dropped count rows.
	Written, Dropped atomic.Int64

	queue      *queue
	log        *slog.Logger
	complained time.Time
}

// NewCapture starts the worker, which Close ends.
func NewCapture(log *slog.Logger) *Capture { return &Capture{queue: newQueue(), log: log} }

// Add queues a turn for a file. The turn's version of the policy must still be pinned.
func (c *Capture) Add(t *Turn, file File) {
	release, rows := t.watch.Hold(), len(t.watch.Checks)
	queued := c.queue.add(t.size, func(ctx context.Context) {
		written := 0
		err := contained(func() error { return c.write(ctx, t, release, file, &written) })
		c.Written.Add(int64(written))
		c.Dropped.Add(int64(rows - written))
		if err != nil && time.Since(c.complained) > complaintGap {
			c.complained = time.Now()
			c.log.Error("a request was not captured", "request_id", t.id, "cause", err)
		}
	})
	if !queued {
		release()
		c.Dropped.Add(int64(rows))
	}
}

func (c *Capture) write(ctx context.Context, t *Turn, release func(), file File, written *int) error {
	rows, err := func() ([]Row, error) {
		// The policy can close while the disk is slow.
		defer release()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return censored(ctx, t.watch.Censor(), t.checks())
	}()
	if err != nil {
		return fmt.Errorf("it could not be masked: %w", err)
	}
	for _, row := range rows {
		if err := file.add(append(jsondoc.Encode(row), '\n')); err != nil {
			return err
		}
		*written++
	}
	return nil
}

// Close writes what is waiting, if that takes no more than a few seconds.
func (c *Capture) Close() { c.queue.close(drainTime) }
