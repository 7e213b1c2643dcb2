package chain

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

const (
	// A tenant's files are looked at by a check, at most this often.
	tenantLook = 250 * time.Millisecond
	// Files that did not load are read again this often, as one that they name may have appeared.
	tenantReread = time.Second
	// Guards that did not start are tried again this often, as the machine may have been busy.
	tenantRestart = 30 * time.Second
	// tenantStartTime is for all of a tenant's guards, and maxTenantWaiters checks may wait that long.
	tenantStartTime  = 20 * time.Second
	maxTenantWaiters = 256
	// vanishTime lets an editor delete a file and write it anew.
	vanishTime = 100 * time.Millisecond
)

var errTenantStarting = errors.New("its guards are still starting; try again")

// A tenant follows one tenant's files.
type tenant struct {
	tenantKey
	host   *Policies
	quotas sandbox.Quotas
	// used is guarded by the lock of tenants.
	used time.Time

	// looking lets one check at a time replace state, which is nil until the first has done so.
	looking sync.Mutex
	waiters atomic.Int32
	state   atomic.Pointer[tenantState]
}

// A tenantState is what the last look at a tenant's files found.
type tenantState struct {
	// guards is the last good version. If there is none it is nil, or refuses everything after a failure.
	guards *tenantGuards
	// joined is guards after baseline.
	baseline, joined *loaded

	// files and stamp are of the last reading, and digest of the last attempt to start. Those ended in failure.
	files         []string
	stamp, digest string
	failure       error

	looked, read, started time.Time
}

// canRestart is false while the tenant is starting, and while it has a last good version that its files would not give again.
func (t *tenant) canRestart() bool {
	state := t.state.Load()
	return state != nil && (state.failure == nil || !state.guards.isGood())
}

// after returns the baseline with the tenant's guards. While one check reloads them, the others go on with the old.
func (t *tenant) after(baseline *loaded) *loaded {
	state := t.state.Load()
	switch {
	case state == nil:
		defer t.waiters.Add(-1)
		if t.waiters.Add(1) > maxTenantWaiters {
			return baseline.with(refusing(t.name, errTenantStarting))
		}
		t.looking.Lock()
	case state.isFresh(baseline):
		return state.joined
	case !t.looking.TryLock():
		return baseline.with(state.guards)
	}
	defer t.looking.Unlock()
	if state = t.state.Load(); state != nil && state.isFresh(baseline) {
		return state.joined
	}
	var next tenantState
	if state != nil {
		next = *state
	}
	old := next.guards
	t.look(&next, next.baseline != baseline)
	if next.guards != old || next.baseline != baseline {
		next.baseline, next.joined = baseline, baseline.with(next.guards)
	}
	next.looked = time.Now()
	t.state.Store(&next)
	if next.guards != old {
		old.retire()
	}
	return next.joined
}

func (s *tenantState) isFresh(baseline *loaded) bool {
	return s.baseline == baseline && time.Since(s.looked) < tenantLook
}

// look brings s up to date. After a reload of the baseline it does not trust the files' stamps.
func (t *tenant) look(s *tenantState, reloaded bool) {
	stamp := t.Stamp(t.host.files, t.name, s.files)
	retry := s.failure != nil && time.Since(s.read) > tenantReread
	if stamp == s.stamp && !reloaded && !retry {
		return
	}
	before := s.failure
	s.stamp, s.read = stamp, time.Now()
	s.failure = t.reload(s)
	isNews := s.failure != nil && (before == nil || before.Error() != s.failure.Error())
	if isNews {
		t.host.tenantFailed(t.name, s.failure)
	}
	if s.failure != nil && !s.guards.isGood() {
		s.guards = refusing(t.name, s.failure)
	}
}

// reload leaves s.guards alone if it fails. A file that is new to s.files changes the next stamp, and so is read once more.
func (t *tenant) reload(s *tenantState) error {
	has, err := t.Has(t.host.files, t.name)
	if !has && s.guards != nil {
		time.Sleep(vanishTime)
		has, err = t.Has(t.host.files, t.name)
	}
	if err != nil {
		return err
	}
	if !has {
		s.guards, s.files, s.digest = nil, nil, ""
		return nil
	}
	p, err := t.Load(t.host.files, t.name)
	if err != nil {
		return err
	}
	s.files = p.Files
	switch {
	case p.Unfinished != "":
		return fmt.Errorf("%s: a program has it open for writing, so it may be half saved", p.Unfinished)
	case s.guards.isGood() && s.guards.policy.Digest == p.Digest:
		return nil
	case s.failure != nil && s.digest == p.Digest && time.Since(s.started) < tenantRestart:
		return s.failure
	}
	guards, err := t.start(p)
	s.digest, s.started = p.Digest, time.Now()
	if err == nil {
		s.guards = guards
	}
	return err
}

// start does not take a check's context: a caller who gives up must not fail the load for the others.
func (t *tenant) start(p *policy.Policy) (*tenantGuards, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tenantStartTime)
	defer cancel()
	l := &loaded{policy: p, quotas: t.quotas}
	if err := t.host.startAll(ctx, l, 1); err != nil {
		return nil, err
	}
	return adopt(l), nil
}

func (h *Policies) tenantFailed(name string, err error) {
	if h.options.TenantFailed != nil {
		h.options.TenantFailed(name, err)
		return
	}
	h.options.Logger.Warn("a tenant's guards did not load", "tenant", name, "cause", err)
}
