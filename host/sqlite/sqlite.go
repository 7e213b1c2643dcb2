// Package sqlite lets a policy keep its counters and approvals in a file, which outlives the process and can be
// shared by the processes of one machine. Importing it is all that an application does:
//
//	import _ "github.com/guardrail/guardrail/host/sqlite"
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/state"
)

func init() {
	optin.SQLite = func(locate func() (string, error), prefix string) state.Store {
		return &store{locate: locate, prefix: prefix, turn: make(chan struct{}, 1)}
	}
}

const (
	// patience bounds the wait for the file's lock, so that a stuck process refuses requests instead of holding them.
	patience = 5 * time.Second
	// sweepRows keeps a sweep short. One that is not done goes on in the next transaction.
	sweepRows  = 1000
	sweepEvery = 10 * time.Second
)

// store implements state.Store. An operation is on the disk before it returns. Those that arrive during
// one transaction share the next, so that the disk's speed does not limit their rate.
type store struct {
	locate func() (string, error)
	prefix string

	mu      sync.Mutex
	waiting []*operation

	// turn is held by the caller that runs a transaction, and guards the fields below.
	turn   chan struct{}
	db     *sql.DB
	swept  time.Time
	closed bool
}

type operation struct {
	run  func(*tx)
	done chan error
}

// do runs an operation atomically. Once it is queued it is waited for, so that its caller knows what it did.
func (s *store) do(ctx context.Context, run func(*tx)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	op := &operation{run, make(chan error, 1)}
	s.mu.Lock()
	s.waiting = append(s.waiting, op)
	s.mu.Unlock()
	select {
	case err := <-op.done:
		return err
	case s.turn <- struct{}{}:
	}
	defer func() { <-s.turn }()
	if len(op.done) == 0 {
		s.runWaiting()
	}
	return <-op.done
}

func (s *store) runWaiting() {
	s.mu.Lock()
	batch := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	err := s.connect()
	if err == nil {
		err = s.commit(batch)
	}
	for _, op := range batch {
		op.done <- err
	}
}

// connect keeps no failure, so the store works as soon as its place is mended.
func (s *store) connect() error {
	if s.closed {
		return errors.New("the SQLite store is closed")
	}
	if s.db != nil {
		return nil
	}
	path, err := s.locate()
	if err == nil {
		s.db, err = open(path)
	}
	if err != nil {
		return fmt.Errorf(`cannot keep counters and approvals: %w; set GUARDRAIL_STATE to a folder that this user can write to, `+
			`or set [store] url to "sqlite:PATH", a Redis server or "memory"`, err)
	}
	return nil
}

func (s *store) commit(batch []*operation) error {
	err := transact(s.db, func(t *tx) {
		s.sweep(t)
		for _, op := range batch {
			op.run(t)
		}
	})
	if err != nil {
		return fmt.Errorf("the SQLite store is unavailable: %w", err)
	}
	return nil
}

func (s *store) sweep(t *tx) {
	if time.Since(s.swept) < sweepEvery {
		return
	}
	most := max(
		t.exec(`DELETE FROM events WHERE (key, id) IN (SELECT key, id FROM events WHERE expires <= ? LIMIT ?)`, t.now, sweepRows),
		t.exec(`DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE expires <= ? LIMIT ?)`, t.now, sweepRows),
		t.exec(`DELETE FROM approvals WHERE rowid IN (SELECT rowid FROM approvals WHERE expires <= ? LIMIT ?)`, t.now, sweepRows),
	)
	if most < sweepRows {
		s.swept = time.Now()
	}
}

func (s *store) Verify(ctx context.Context) error { return s.do(ctx, func(*tx) {}) }

func (s *store) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.closed = true
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}
