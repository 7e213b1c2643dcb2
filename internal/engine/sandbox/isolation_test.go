package sandbox_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// remembering holds guests that trap if they find a mark that an earlier call left.
var remembering = map[string]struct{ declarations, seen, mark string }{
	"memory":               {"", "(i32.load (i32.const 9000))", "(i32.store (i32.const 9000) (i32.const 1))"},
	"initialised memory":   {"", "(i32.load8_u (i32.const 5))", "(i32.store8 (i32.const 5) (i32.const 1))"},
	"an unexported global": {"(global $g (mut i32) (i32.const 0))", "(global.get $g)", "(global.set $g (i32.const 1))"},
	"a vector global":      {"(global $g (mut v128) (v128.const i64x2 0 0))", "(v128.any_true (global.get $g))", "(global.set $g (v128.const i64x2 0 1))"},
	"the size of memory":   {"", "(i32.ne (memory.size) (i32.const 1))", "(drop (memory.grow (i32.const 3)))"},
	"grown memory":         {"", "(drop (memory.grow (i32.const 3))) (i32.load (i32.const 200000))", "(i32.store (i32.const 200000) (i32.const 1))"},
	"a table": {"(table $t 1 funcref) (func $f) (elem declare func $f)",
		"(i32.eqz (ref.is_null (table.get $t (i32.const 0))))", "(table.set $t (i32.const 0) (ref.func $f))"},
	"a dropped segment": {`(data $d "x")`, "(memory.init $d (i32.const 99) (i32.const 0) (i32.const 1)) (i32.const 0)", "(data.drop $d)"},
}

func TestNothingSurvivesACallUnlessThePolicySaysReuse(t *testing.T) {
	for name, g := range remembering {
		t.Run(name, func(t *testing.T) {
			files := watGuest(t, g.declarations, g.seen+"(if (then unreachable))"+g.mark)
			h := hosttest.Load(t, policy, files)
			var wg sync.WaitGroup
			for range 12 {
				wg.Go(func() {
					for range 4 {
						if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Pass {
							t.Error(d.Message)
						}
					}
				})
			}
			wg.Wait()

			reused := hosttest.Load(t, policy+"reuse = true", files)
			mustPass(t, reused, "x")
			if reused.Check(t.Context(), hosttest.Input("x")).Verdict != host.Error {
				t.Error("a reused instance forgot its state, so this guest cannot tell")
			}
			// The trap above cost the guard its instance.
			mustPass(t, reused, "x")
		})
	}
}

func TestEveryInstanceStartsFromWhatConfigureLeft(t *testing.T) {
	h := hosttest.Load(t, policy, watGuest(t, `
		(global $g (mut i32) (i32.const 0))
		(func (export "_initialize") (global.set $g (i32.const 3)))
		(func (export "configure") (result i32)
			(drop (memory.grow (i32.const 1))) (i32.store (i32.const 70000) (global.get $g)) (i32.const 0))`, `
		(if (i32.ne (i32.add (global.get $g) (i32.load (i32.const 70000))) (i32.const 6)) (then (return (i32.const 1))))
		(global.set $g (i32.const 0))
		(if (i32.gt_u (call $size (i32.const 0) (i32.const 5)) (i32.const 1)) (then unreachable))`))
	for range 3 {
		mustPass(t, h, "x")
		mustPass(t, h, "x")
		if d := h.Check(t.Context(), hosttest.Input("trap")); d.Verdict != host.Error {
			t.Fatalf("got %+v", d)
		}
	}
}

func TestSlotsBoundRunningCallsButNotWaitingOnes(t *testing.T) {
	slots, bound := sandbox.NewSlots(), max(4, 2*runtime.GOMAXPROCS(0))
	var running, yielded atomic.Int32
	hold, yield := make(chan struct{}), make(chan struct{})
	var wg sync.WaitGroup
	for range bound {
		wg.Go(func() {
			err := slots.Run(&guest.Call{Context: t.Context()}, func(c *guest.Call) error {
				running.Add(1)
				<-yield
				return c.Slots.Aside(c, func() error {
					yielded.Add(1)
					<-hold
					return nil
				})
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	another := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		return slots.Run(&guest.Call{Context: ctx}, func(*guest.Call) error { return nil })
	}
	for int(running.Load()) < bound {
		runtime.Gosched()
	}
	if err := another(); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with every slot taken: %v", err)
	}
	for close(yield); int(yielded.Load()) < bound; {
		runtime.Gosched()
	}
	if err := another(); err != nil {
		t.Errorf("with every call waiting: %v", err)
	}
	close(hold)
	wg.Wait()
}

// occupy starts calls that do f and then stay until the test ends. It returns when they have all done f.
func occupy(t *testing.T, slots *sandbox.Slots, calls int, f func(*guest.Call)) {
	var arrived, ended sync.WaitGroup
	t.Cleanup(ended.Wait)
	arrived.Add(calls)
	for range calls {
		ended.Go(func() {
			_ = slots.Run(&guest.Call{Context: t.Context(), Timeout: time.Hour}, func(c *guest.Call) error {
				c.Start()
				f(c)
				arrived.Done()
				<-t.Context().Done()
				return nil
			})
		})
	}
	arrived.Wait()
}

func runQuickCall(t *testing.T, slots *sandbox.Slots) error {
	return slots.Run(&guest.Call{Context: t.Context(), Timeout: time.Millisecond}, func(*guest.Call) error { return nil })
}

func TestOverdueCallsMakeWayUnlessTheyHoldTooMuch(t *testing.T) {
	for held, wantWay := range map[int64]bool{1 << 20: true, 1 << 30: false} {
		slots := sandbox.NewSlots()
		occupy(t, slots, max(4, 2*runtime.GOMAXPROCS(0)), func(c *guest.Call) {
			c.Memory = &guest.Memory{Limit: held}
			time.Sleep(2 * guest.Overdue)
			if err := errors.Join(c.Grow(held), c.Proceed()); err != nil {
				t.Error(err)
			}
		})
		err := runQuickCall(t, slots)
		if wantWay != (err == nil) || err != nil && !strings.Contains(err.Error(), "timed out waiting for an instance") {
			t.Errorf("behind calls that hold %d bytes each: %v", held, err)
		}
	}
}

func TestHangingCallsDoNotKeepOutAGoodOne(t *testing.T) {
	for name, body := range map[string]string{
		"spinning": "(loop $l (br $l))",
		"sleeping": `(i64.store (i32.const 124) (i64.const 3600000000000))
			(drop (call $poll (i32.const 100) (i32.const 200) (i32.const 1) (i32.const 300)))`,
		"calling the host": "(loop $l (drop (call $size (i32.const 0) (i32.const 5))) (br $l))",
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Load(t, policy+"timeout = '1h'", watGuest(t, "", body))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			var hanging sync.WaitGroup
			defer hanging.Wait()
			defer cancel()
			for range max(4, 2*runtime.GOMAXPROCS(0)) + 4 {
				hanging.Go(func() { h.Check(ctx, hosttest.Input("hang")) })
			}
			time.Sleep(100 * time.Millisecond)
			if d := h.Check(ctx, hosttest.Input("")); d.Verdict != host.Pass {
				t.Errorf("got %+v", d)
			}
		})
	}
}

func TestTakingTurnsLeavesACallItsShare(t *testing.T) {
	const timeout = 8 * time.Minute
	makeOverdue := func(c *guest.Call) {
		c.Timeout = time.Second
		c.Start()
		c.Timeout = timeout
		c.Slots.Pace(c)
	}
	for range 2 {
		occupy(t, sandbox.NewSlots(), runtime.GOMAXPROCS(0), makeOverdue)
	}
	occupy(t, sandbox.NewSlots(), 1, func(c *guest.Call) {
		makeOverdue(c)
		time.Sleep(2 * time.Millisecond)
		c.Slots.Pace(c)
		if left := c.Remaining(); left < timeout/16 || left > timeout/8 {
			t.Errorf("it has %s left", left)
		}
	})
}

func cacheFiles(t *testing.T, dir string) (files []string) {
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && filepath.Dir(path) != dir {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestADamagedOrSwappedCacheEntryIsRebuilt(t *testing.T) {
	t.Run("copied", func(t *testing.T) { damageCache(t, false) })
	t.Run("mapped", func(t *testing.T) { damageCache(t, true) })
}

func damageCache(t *testing.T, brief bool) {
	blocking, passing := watGuest(t, "", "(return (i32.const 1))"), watGuest(t, "", "")
	dir, other := t.TempDir(), t.TempDir()
	mustBlock := func(when string) {
		t.Helper()
		h := hosttest.Load(t, policy, blocking, host.WithCacheDir(dir), func(o *chain.Options) { o.Brief = brief })
		defer h.Close()
		if d := h.Check(t.Context(), hosttest.Input("x")); d.Verdict != host.Block {
			t.Fatalf("%s: %+v", when, d)
		}
	}
	mustBlock("cold")
	mustPass(t, hosttest.Load(t, policy, passing, host.WithCacheDir(other)), "x")
	files, others := cacheFiles(t, dir), cacheFiles(t, other)
	if len(files) < 2 || len(files) != len(others) {
		t.Fatalf("the caches hold %q and %q", files, others)
	}
	before, _ := os.Stat(files[0])
	mustBlock("warm")
	if after, _ := os.Stat(files[0]); !os.SameFile(before, after) {
		t.Error("a sound entry was rebuilt")
	}

	swap := func(i int) {
		data, _ := os.ReadFile(others[i])
		if err := os.WriteFile(files[i], data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for i, file := range files {
		if err := os.Truncate(file, 20); err != nil {
			t.Fatal(err)
		}
		mustBlock("after truncating " + file)
		if info, err := os.Stat(file); err != nil || info.Size() <= 20 {
			t.Errorf("%s was not rebuilt", file)
		}
		swap(i)
		mustBlock("after swapping " + file)
		data, _ := os.ReadFile(file)
		data[len(data)/2] ^= 1
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
		mustBlock("after changing a bit of " + file)
		if now, _ := os.ReadFile(file); bytes.Equal(now, data) {
			t.Errorf("%s keeps its changed bit", file)
		}
	}
	for i := range files {
		swap(i)
	}
	mustBlock("after swapping the whole entry")
}

func TestACacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	mustPass(t, hosttest.Load(t, policy, watGuest(t, "", ""), host.WithCacheDir(dir)), "x")
	if files := cacheFiles(t, dir); len(files) > 0 {
		t.Errorf("wrote %q", files)
	}
}
