package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Run is the lifecycle around an application's own model function: the input guards once, then Model,
// then the output guards on its typed result. Nothing is retried, and after a block Model is not called.
type Run[T any] struct {
	Messages []Message
	Context  RunContext
	// Model makes the model calls, as many as it needs, and returns the parsed result.
	Model func(ctx context.Context, turn *Turn) (T, error)
	// Checkpoints, if set, keeps the result of a completed run under its tenant, Context.RunID and messages.
	// Replaying that run returns the result and calls nothing. A run that failed is not kept, so it is checked again.
	Checkpoints Checkpoints
}

// Turn is what a Run's Model works with.
type Turn struct {
	// Messages is what the input guards let through.
	Messages []Message
	// Context is live: the output guards see the usage and transcript that Model leaves here.
	Context RunContext

	emit func(progress any)
}

// Emit sends progress to the reader of Run.Events. It is not checked, so keep model text out of it.
// Call it from Model's own goroutine.
func (t *Turn) Emit(progress any) { t.emit(progress) }

// Checkpoints stores the results of completed runs. It must be safe for concurrent use.
type Checkpoints interface {
	Load(ctx context.Context, key string) (result []byte, found bool, err error)
	Save(ctx context.Context, key string, result []byte) error
}

// EventType says what an Event reports.
type EventType string

// The event types. The last event of every run is RunCompleted or RunFailed.
const (
	RunStarted   EventType = "started"
	RunProgress  EventType = "progress"
	RunCompleted EventType = "completed"
	RunFailed    EventType = "failed"
)

// Event is one step of a Run.
type Event[T any] struct {
	Type EventType
	// Progress is what Model gave to Turn.Emit.
	Progress any
	// Result is set by RunCompleted, and Replayed if it came from the checkpoints.
	Result   T
	Replayed bool
	// Err is set by RunFailed. For a block it is a *Tripped.
	Err error
}

// Do runs the lifecycle and returns the result to go on with.
func (r Run[T]) Do(ctx context.Context, h *Host) (T, error) {
	result, _, err := r.do(ctx, h, func(any) {})
	return result, err
}

// Events runs the lifecycle as it is read. Leaving the loop early cancels the run.
func (r Run[T]) Events(ctx context.Context, h *Host) iter.Seq[Event[T]] {
	return func(yield func(Event[T]) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		reading := true
		send := func(e Event[T]) {
			if reading = reading && yield(e); !reading {
				cancel()
			}
		}
		send(Event[T]{Type: RunStarted})
		result, replayed, err := r.do(ctx, h, func(progress any) { send(Event[T]{Type: RunProgress, Progress: progress}) })
		if err != nil {
			send(Event[T]{Type: RunFailed, Err: err})
			return
		}
		send(Event[T]{Type: RunCompleted, Result: result, Replayed: replayed})
	}
}

func (r Run[T]) do(ctx context.Context, h *Host, emit func(any)) (none T, replayed bool, err error) {
	key, err := r.checkpointKey()
	if err != nil {
		return none, false, err
	}
	if r.Checkpoints != nil {
		if result, found, err := r.replay(ctx, key); found || err != nil {
			return result, found, err
		}
	}
	turn := &Turn{Context: r.Context, emit: emit}
	if turn.Messages, err = h.Input(ctx, r.Messages, r.Context); err != nil {
		return none, false, err
	}
	turn.Context.Messages = turn.Messages
	chain.SetOriginals(&turn.Context, r.Messages)
	result, err := r.Model(ctx, turn)
	if err == nil {
		result, err = OutputAs(ctx, h, result, turn.Context)
	}
	if err == nil && r.Checkpoints != nil {
		err = r.save(ctx, key, result)
	}
	if err != nil {
		return none, false, err
	}
	return result, false, nil
}

// checkpointKey covers the tenant and the messages, so a run id that is guessed or reused replays nothing.
func (r Run[T]) checkpointKey() (string, error) {
	if r.Checkpoints == nil {
		return "", nil
	}
	if r.Context.RunID == "" {
		return "", errors.New("a run with Checkpoints needs Context.RunID")
	}
	identity, err := encode([]any{r.Context.Tenant, r.Context.RunID, r.Messages})
	return fmt.Sprintf("%x", sha256.Sum256(identity)), err
}

func (r Run[T]) replay(ctx context.Context, key string) (none T, found bool, err error) {
	stored, found, err := r.Checkpoints.Load(ctx, key)
	var result T
	if found && err == nil {
		err = decode(stored, &result)
	}
	if err != nil {
		return none, false, fmt.Errorf("loading the checkpoint: %w", err)
	}
	return result, found, nil
}

func (r Run[T]) save(ctx context.Context, key string, result T) error {
	stored, err := json.Marshal(result)
	if err == nil {
		err = r.Checkpoints.Save(ctx, key, stored)
	}
	if err != nil {
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	return nil
}
