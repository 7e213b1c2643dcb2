package trial

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// Shadow puts the live policy's checks to a candidate, and keeps where they differ. It is safe for concurrent use.
type Shadow struct {
	Ledger

	// file returns the candidate's file as the live policy names it now, or "".
	file  func() string
	live  *chain.Policies
	log   *slog.Logger
	queue *queue
	// stale has the worker reload before its next turn.
	stale atomic.Bool

	reloading sync.Mutex
	candidate atomic.Pointer[candidate]
}

// A candidate is what came of the last attempt to load a file. Its policies are nil unless some attempt succeeded.
type candidate struct {
	file     string
	policies *chain.Policies
	err      error
}

// NewShadow loads the candidate in the background. Close frees it.
func NewShadow(live *chain.Policies, file func() string, log *slog.Logger) *Shadow {
	s := &Shadow{live: live, file: file, log: log, queue: newQueue()}
	s.candidate.Store(&candidate{})
	s.ReloadSoon()
	return s
}

// ReloadSoon has the candidate read again before any later turn is put to it. It does not wait.
func (s *Shadow) ReloadSoon() {
	s.stale.Store(true)
	s.queue.add(0, s.refresh)
}

func (s *Shadow) refresh(ctx context.Context) {
	if s.stale.Swap(false) || s.candidate.Load().file != s.file() {
		_ = s.Reload(ctx, true)
	}
}

// Reload reads the candidate's files again. After an error the last good version of the same file runs on.
func (s *Shadow) Reload(ctx context.Context, repeatError bool) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	old, next := s.candidate.Load(), &candidate{file: s.file()}
	next.err = contained(func() (err error) {
		switch {
		case next.file == old.file && old.policies != nil:
			next.policies = old.policies
			err = next.policies.Reload(ctx)
		case next.file != "":
			next.policies, err = s.live.LoadBeside(ctx, next.file, s.log.With("policy", "shadow"))
		}
		return err
	})
	s.candidate.Store(next)
	if old.policies != nil && old.policies != next.policies {
		_ = old.policies.Close()
	}
	if s.restart(next.digest()) && next.policies != nil {
		s.log.Info("the shadow policy is running", "candidate", next.digest())
	}
	isNews := repeatError || old.err == nil || next.err != nil && old.err.Error() != next.err.Error()
	if next.err != nil && isNews && ctx.Err() == nil {
		s.log.Error("the shadow policy did not load; live answers are not affected", "cause", next.err)
	}
	return next.err
}

func (c *candidate) digest() string {
	if c.policies == nil {
		return ""
	}
	return c.policies.Policy().Digest
}

// Stamps has the files whose change calls for a Reload, as they stood when they were read.
func (s *Shadow) Stamps() map[string]policy.Stamp {
	c, file := s.candidate.Load(), s.file()
	switch {
	case file == "":
		return nil
	case c.file == file && c.policies != nil:
		return c.policies.Stamps()
	}
	return map[string]policy.Stamp{file: {}}
}

// Failed reports whether the last Reload did.
func (s *Shadow) Failed() bool { return s.candidate.Load().err != nil }

// Add queues a turn. abandoned is true if the caller left before the answer.
func (s *Shadow) Add(t *Turn, abandoned bool) {
	checks := len(t.watch.Checks)
	queued := s.queue.add(t.size, func(ctx context.Context) {
		s.refresh(ctx)
		done := 0
		err := contained(func() error {
			for ; done < checks && ctx.Err() == nil; done++ {
				s.try(ctx, t, t.checks()[done], abandoned)
			}
			return nil
		})
		if err != nil {
			s.log.Error("the shadow policy missed a request", "request_id", t.id, "cause", err)
		}
		s.count(t.tenant, Counts{Dropped: checks - done})
	})
	if !queued {
		s.count(t.tenant, Counts{Dropped: checks})
	}
}

func (s *Shadow) try(ctx context.Context, t *Turn, live liveCheck, abandoned bool) {
	if live.ruling.circumstantial || abandoned && live.ruling.Verdict == chain.Error {
		s.count(t.tenant, Counts{Skipped: 1})
		return
	}
	c := s.candidate.Load()
	r, err := live.row.Request()
	if c.policies == nil || err != nil {
		s.count(t.tenant, Counts{Dropped: 1})
		return
	}
	digest := c.digest()
	d := Compare(live.ruling, RulingOf(c.policies.Try(ctx, r, &live.memory), false))
	// The proxy stops at a question before a tenant's guards mask. Masks are compared once the request is approved.
	if d != nil && d.Change == "masking" && live.ruling.waiting {
		d = nil
	}
	switch {
	case ctx.Err() != nil, s.candidate.Load().digest() != digest:
		s.count(t.tenant, Counts{Dropped: 1})
	case d == nil:
		s.count(t.tenant, Counts{Same: 1})
	default:
		s.add(Record{ID: t.id, Time: t.time, Tenant: t.tenant, Stage: r.Stage, Tool: r.ToolName(), Difference: *d})
	}
}

// Status is the state of the candidate.
type Status struct {
	// State is "off", "loading", "running", or "failed" if no version has loaded.
	State string `json:"state"`
	File  string `json:"file,omitempty"`
	Error string `json:"error,omitempty"`
	// Candidate is the digest of the version that runs.
	Candidate string `json:"candidate,omitempty"`
}

// Status returns the state of the candidate.
func (s *Shadow) Status() Status {
	c, file := s.candidate.Load(), s.file()
	switch {
	case file == "":
		return Status{State: "off"}
	case file != c.file:
		return Status{State: "loading", File: file}
	}
	status := Status{State: "running", File: file, Candidate: c.digest()}
	if c.policies == nil {
		status.State = "failed"
	}
	if c.err != nil {
		status.Error = c.err.Error()
	}
	return status
}

// Close drops the turns that are waiting.
func (s *Shadow) Close() {
	stopped := s.queue.close(0)
	if c := s.candidate.Load(); stopped && c.policies != nil {
		_ = c.policies.Close()
	}
}
