// Package statetest holds the tests that every state.Store must pass.
package statetest

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
)

type checker struct {
	*testing.T
	store state.Store
}

// Run tests the stores that open returns, each of which must be empty.
func Run(t *testing.T, open func(*testing.T) state.Store) {
	for name, test := range map[string]func(checker){
		"counters keep their limit and take events back":   checker.counters,
		"a full counter tells when it has room":            checker.waiting,
		"totals add up and expire":                         checker.totals,
		"values are kept, replaced, taken once and expire": checker.values,
		"an approval serves once":                          checker.approvals,
		"an unused approval is given back":                 checker.returning,
		"an approval is found with its review":             checker.finding,
		"only a pending approval is withdrawn":             checker.withdrawing,
		"events and approvals expire":                      checker.expiry,
		"one tenant cannot fill the store":                 checker.bounds,
	} {
		t.Run(name, func(t *testing.T) {
			store := open(t)
			if err := store.Verify(t.Context()); err != nil {
				t.Fatal(err)
			}
			test(checker{t, store})
			if err := store.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func (c checker) take(key, id string, window time.Duration, want bool) {
	c.Helper()
	if got, err := c.store.Take(c.Context(), key, id, 2, window); got != want || err != nil {
		c.Fatalf("Take(%s, %s) = %v, %v", key, id, got, err)
	}
}

func (c checker) claim(binding, id string, lifetime time.Duration, wantID string, want state.Status) {
	c.Helper()
	got, status, err := c.store.Claim(c.Context(), binding, state.Approval{ID: id, Subject: []byte(`{"a":1}`), Expires: time.Now().Add(lifetime)})
	if got.ID != wantID || status != want || err != nil || string(got.Subject) != `{"a":1}` {
		c.Fatalf("Claim(%s, %s) = %+v, %s, %v", binding, id, got, status, err)
	}
}

func (c checker) resolve(id string, status state.Status, want error) {
	c.Helper()
	reviewed := state.Approval{ID: id, Subject: []byte(`{"a":1}`), Expires: time.Now().Add(time.Hour), Review: state.Review{Reviewer: "ada"}}
	if err := c.store.Resolve(c.Context(), reviewed, status); !errors.Is(err, want) {
		c.Fatalf("Resolve(%s) = %v", id, err)
	}
}

func (c checker) pending(want string) {
	c.Helper()
	all, err := c.store.Pending(c.Context())
	got := ""
	for _, a := range all {
		got += a.ID
	}
	if got != want || err != nil {
		c.Fatalf("Pending() = %q, %v, want %q", got, err, want)
	}
}

func (c checker) counters() {
	c.take("k", "1", time.Hour, true)
	c.take("k", "2", time.Hour, true)
	c.take("k", "3", time.Hour, false)
	c.take("other", "4", time.Hour, true)
	if err := errors.Join(c.store.Release(c.Context(), "k", "1"), c.store.Release(c.Context(), "k", "3")); err != nil {
		c.Fatal(err)
	}
	c.take("k", "5", time.Hour, true)
	c.take("k", "6", time.Hour, false)
}

func (c checker) approvals() {
	c.claim("x", "1", time.Hour, "1", state.Pending)
	c.claim("x", "2", time.Hour, "1", state.Pending)
	c.claim("y", "3", 2*time.Hour, "3", state.Pending)
	c.pending("13")
	c.resolve("2", state.Approved, state.ErrNoApproval)
	c.resolve("1", state.Approved, nil)
	c.resolve("3", state.Rejected, nil)
	c.resolve("3", state.Approved, state.ErrNoApproval)
	c.pending("")
	c.claim("y", "4", time.Hour, "3", state.Rejected)
	c.claim("x", "5", time.Hour, "1", state.Approved)
	c.claim("x", "6", time.Hour, "6", state.Pending)
	c.resolve("1", state.Approved, state.ErrNoApproval)
}

func (c checker) find(id string, want state.Status, wantReviewer string) {
	c.Helper()
	got, status, err := c.store.Find(c.Context(), id)
	if status != want || got.Reviewer != wantReviewer || errors.Is(err, state.ErrNoApproval) != (want == "") {
		c.Fatalf("Find(%s) = %+v, %s, %v", id, got, status, err)
	}
}

func (c checker) finding() {
	c.find("1", "", "")
	c.claim("x", "1", time.Hour, "1", state.Pending)
	c.find("1", state.Pending, "")
	c.resolve("1", state.Approved, nil)
	c.find("1", state.Approved, "ada")
	c.claim("x", "2", time.Hour, "1", state.Approved)
	c.claim("x", "3", time.Hour, "3", state.Pending)
	c.find("1", "", "")
}

func (c checker) withdrawing() {
	withdraw := func(binding, id string) {
		if err := c.store.Withdraw(c.Context(), binding, state.Approval{ID: id}); err != nil {
			c.Fatal(err)
		}
	}
	c.claim("x", "1", time.Hour, "1", state.Pending)
	c.claim("y", "2", time.Hour, "2", state.Pending)
	c.resolve("2", state.Rejected, nil)
	withdraw("x", "another")
	withdraw("y", "2")
	c.pending("1")
	c.find("2", state.Rejected, "ada")
	withdraw("x", "1")
	c.pending("")
	c.find("1", "", "")
}

func (c checker) returning() {
	giveBack := func(binding string, lifetime time.Duration) {
		c.Helper()
		used := state.Approval{ID: "used", Subject: []byte(`{"a":1}`), Expires: time.Now().Add(lifetime)}
		if err := c.store.Return(c.Context(), binding, used); err != nil {
			c.Fatal(err)
		}
	}
	giveBack("free", time.Hour)
	c.claim("asked again", "1", time.Hour, "1", state.Pending)
	giveBack("asked again", time.Hour)
	c.claim("rejected", "2", time.Hour, "2", state.Pending)
	c.resolve("2", state.Rejected, nil)
	giveBack("rejected", time.Hour)
	giveBack("expired", -time.Second)
	c.pending("")

	c.claim("free", "3", time.Hour, "used", state.Approved)
	c.claim("free", "4", time.Hour, "4", state.Pending)
	c.resolve("1", state.Approved, state.ErrNoApproval)
	c.claim("asked again", "5", time.Hour, "used", state.Approved)
	c.claim("rejected", "6", time.Hour, "2", state.Rejected)
	c.claim("expired", "7", time.Hour, "7", state.Pending)
}

func (c checker) expiry() {
	const short = 20 * time.Millisecond
	c.take("k", "1", short, true)
	c.take("k", "2", short, true)
	c.claim("x", "1", short, "1", state.Pending)
	time.Sleep(3 * short)
	c.take("k", "3", short, true)
	c.pending("")
	c.resolve("1", state.Approved, state.ErrNoApproval)
	c.claim("x", "2", time.Hour, "2", state.Pending)
}

func (c checker) bounds() {
	for i := range state.MaxApprovalsPerTenant {
		id := strconv.Itoa(i)
		c.claim(id, id, time.Hour, id, state.Pending)
	}
	next := state.Approval{ID: "next", Subject: []byte("{}"), Expires: time.Now().Add(time.Hour)}
	if _, _, err := c.store.Claim(c.Context(), "next", next); !errors.Is(err, state.ErrTooManyApprovals) {
		c.Errorf("one too many: %v", err)
	}
	next.Tenant = "another"
	if _, _, err := c.store.Claim(c.Context(), "next", next); err != nil {
		c.Errorf("another tenant: %v", err)
	}
}

func (c checker) waiting() {
	wait := func(limit int) time.Duration {
		wait, err := c.store.Wait(c.Context(), "k", limit, time.Hour)
		if err != nil {
			c.Fatal(err)
		}
		return wait
	}
	c.take("k", "1", time.Hour, true)
	if room, full, never := wait(2), wait(1), wait(0); room != 0 || full < 59*time.Minute || full > time.Hour || never != time.Hour {
		c.Errorf("with room %s, when full %s, with a limit of zero %s", room, full, never)
	}
}

func (c checker) totals() {
	add := func(key string, amounts state.Totals, lifetime time.Duration, want state.Totals) {
		c.Helper()
		if got, err := c.store.Add(c.Context(), key, amounts, lifetime); got != want || err != nil {
			c.Fatalf("Add(%s, %v) = %v, %v", key, amounts, got, err)
		}
	}
	add("a", state.Totals{}, time.Hour, state.Totals{})
	add("a", state.Totals{1, 2, 0, 4}, time.Hour, state.Totals{1, 2, 0, 4})
	add("b", state.Totals{9}, time.Millisecond, state.Totals{9})
	add("a", state.Totals{1, 1, 1, 1}, time.Hour, state.Totals{2, 3, 1, 5})
	time.Sleep(20 * time.Millisecond)
	add("b", state.Totals{}, time.Hour, state.Totals{})
}

func (c checker) values() {
	ctx := c.Context()
	want := func(want string) func([]byte, error) {
		return func(got []byte, err error) {
			c.Helper()
			if string(got) != want || (got == nil) != (want == "") || err != nil {
				c.Fatalf("got %q, %v, want %q", got, err, want)
			}
		}
	}
	want("")(c.store.Get(ctx, "k"))
	want("first")(c.store.PutNew(ctx, "k", []byte("first"), 0))
	want("first")(c.store.PutNew(ctx, "k", []byte("second"), 0))
	want("")(nil, c.store.Put(ctx, "k", []byte("\x00third"), time.Hour))
	want("\x00third")(c.store.Get(ctx, "k"))
	want("\x00third")(c.store.Pop(ctx, "k"))
	want("")(c.store.Pop(ctx, "k"))
	want("")(nil, c.store.Put(ctx, "brief", []byte("x"), time.Millisecond))
	time.Sleep(20 * time.Millisecond)
	want("new")(c.store.PutNew(ctx, "brief", []byte("new"), 0))
}
