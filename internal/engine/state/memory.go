package state

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// Bounds of the memory store. When it is full it refuses, since evicting a counter would lift its limit.
const (
	maxEvents  = 1 << 20
	sweepEvery = 10 * time.Second
)

var errFull = errors.New("the memory store is full of counters; use a shorter window or a store on disk or Redis")

// Memory is a Store for one process. Its zero value is ready.
type Memory struct {
	mu    sync.Mutex
	swept time.Time

	counters map[string][]event
	totals   map[string]sum
	events   int

	// approvals is keyed by binding.
	approvals     map[string]*record
	perTenant     map[string]int
	approvalBytes int

	values     map[string]value
	valueBytes int
}

type event struct {
	id      string
	expires time.Time
}

type sum struct {
	Totals
	expires time.Time
}

type record struct {
	Approval
	status Status
}

// lock also drops what has expired, now and then, so that the store needs no goroutine.
func (m *Memory) lock() (now time.Time) {
	m.mu.Lock()
	if m.counters == nil {
		m.counters, m.approvals, m.perTenant = map[string][]event{}, map[string]*record{}, map[string]int{}
		m.totals, m.values = map[string]sum{}, map[string]value{}
	}
	if now = time.Now(); now.Sub(m.swept) > sweepEvery {
		m.swept = now
		for key := range m.counters {
			m.expire(key, now)
		}
		maps.DeleteFunc(m.totals, func(_ string, s sum) bool { return !now.Before(s.expires) })
		for key := range m.values {
			m.live(key, now)
		}
		for binding, r := range m.approvals {
			if !now.Before(r.Expires) {
				m.remove(binding)
			}
		}
	}
	return now
}

func (m *Memory) expire(key string, now time.Time) []event {
	events := m.counters[key]
	for len(events) > 0 && !now.Before(events[0].expires) {
		events = events[1:]
	}
	m.set(key, events)
	return events
}

func (m *Memory) set(key string, events []event) {
	m.events += len(events) - len(m.counters[key])
	if m.counters[key] = events; len(events) == 0 {
		delete(m.counters, key)
	}
}

// Take implements Store.
func (m *Memory) Take(_ context.Context, key, id string, limit int, window time.Duration) (bool, error) {
	now := m.lock()
	defer m.mu.Unlock()
	events := m.expire(key, now)
	if len(events) >= limit {
		return false, nil
	}
	if m.events >= maxEvents {
		return false, errFull
	}
	m.set(key, append(events, event{id, now.Add(window)}))
	return true, nil
}

// Release implements Store.
func (m *Memory) Release(_ context.Context, key, id string) error {
	m.lock()
	defer m.mu.Unlock()
	for i, e := range slices.Backward(m.counters[key]) {
		if e.id == id {
			m.set(key, slices.Delete(m.counters[key], i, i+1))
			break
		}
	}
	return nil
}

// Wait implements Store.
func (m *Memory) Wait(_ context.Context, key string, limit int, window time.Duration) (time.Duration, error) {
	now := m.lock()
	defer m.mu.Unlock()
	switch events := m.expire(key, now); {
	case len(events) < limit:
		return 0, nil
	case limit == 0:
		return window, nil
	default:
		return events[len(events)-limit].expires.Sub(now), nil
	}
}

// Add implements Store.
func (m *Memory) Add(_ context.Context, key string, amounts Totals, lifetime time.Duration) (Totals, error) {
	now := m.lock()
	defer m.mu.Unlock()
	s, known := m.totals[key]
	if !now.Before(s.expires) {
		s = sum{}
	}
	if amounts == (Totals{}) {
		return s.Totals, nil
	}
	if !known && len(m.totals) >= maxEvents {
		return Totals{}, errFull
	}
	for i, n := range amounts {
		s.Totals[i] += n
	}
	m.totals[key] = sum{s.Totals, now.Add(lifetime)}
	return s.Totals, nil
}

func (m *Memory) remove(binding string) {
	r := m.approvals[binding]
	delete(m.approvals, binding)
	m.approvalBytes -= Size(r.Approval)
	if m.perTenant[r.Tenant]--; m.perTenant[r.Tenant] == 0 {
		delete(m.perTenant, r.Tenant)
	}
}

// Claim implements Store.
func (m *Memory) Claim(_ context.Context, binding string, candidate Approval) (Approval, Status, error) {
	now := m.lock()
	defer m.mu.Unlock()
	if r := m.approvals[binding]; r != nil {
		live := now.Before(r.Expires)
		if !live || r.status == Approved {
			m.remove(binding)
		}
		if live {
			return r.Approval, r.status, nil
		}
	}
	r := &record{candidate, Pending}
	if m.perTenant[r.Tenant] >= MaxApprovalsPerTenant || m.approvalBytes+Size(r.Approval) > MaxApprovalBytes {
		return Approval{}, "", ErrTooManyApprovals
	}
	m.insert(binding, r)
	return candidate, Pending, nil
}

func (m *Memory) insert(binding string, r *record) {
	m.approvals[binding] = r
	m.perTenant[r.Tenant]++
	m.approvalBytes += Size(r.Approval)
}

// Return implements Store.
func (m *Memory) Return(_ context.Context, binding string, approval Approval) error {
	now := m.lock()
	defer m.mu.Unlock()
	if !now.Before(approval.Expires) {
		return nil
	}
	if r := m.approvals[binding]; r != nil {
		if r.status != Pending && now.Before(r.Expires) {
			return nil
		}
		m.remove(binding)
	}
	m.insert(binding, &record{approval, Approved})
	return nil
}

// byID returns nil unless an unexpired approval has the id.
func (m *Memory) byID(id string, now time.Time) *record {
	for _, r := range m.approvals {
		if r.ID == id && now.Before(r.Expires) {
			return r
		}
	}
	return nil
}

// Find implements Store.
func (m *Memory) Find(_ context.Context, id string) (Approval, Status, error) {
	now := m.lock()
	defer m.mu.Unlock()
	r := m.byID(id, now)
	if r == nil {
		return Approval{}, "", ErrNoApproval
	}
	return r.Approval, r.status, nil
}

// Resolve implements Store.
func (m *Memory) Resolve(_ context.Context, reviewed Approval, status Status) error {
	now := m.lock()
	defer m.mu.Unlock()
	r := m.byID(reviewed.ID, now)
	if r == nil || r.status != Pending {
		return ErrNoApproval
	}
	r.status, r.Review = status, reviewed.Review
	return nil
}

// Withdraw implements Store.
func (m *Memory) Withdraw(_ context.Context, binding string, approval Approval) error {
	m.lock()
	defer m.mu.Unlock()
	if r := m.approvals[binding]; r != nil && r.ID == approval.ID && r.status == Pending {
		m.remove(binding)
	}
	return nil
}

// Pending implements Store.
func (m *Memory) Pending(context.Context) ([]Approval, error) {
	now := m.lock()
	defer m.mu.Unlock()
	var pending []Approval
	for _, r := range m.approvals {
		if r.status == Pending && now.Before(r.Expires) {
			pending = append(pending, r.Approval)
		}
	}
	slices.SortFunc(pending, func(a, b Approval) int { return a.Expires.Compare(b.Expires) })
	return pending, nil
}

// Verify implements Store.
func (m *Memory) Verify(context.Context) error { return nil }

// Close implements Store.
func (m *Memory) Close() error { return nil }
