package sandbox

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/engine/guest"
)

func TestAFullShareRefusesAtOnceAndPacesNoOtherGuard(t *testing.T) {
	share, release := NewShare(), make(chan struct{})
	admitted := max(1, runtime.GOMAXPROCS(0)/2) + maxSharedOverdue
	call := func(f func(*guest.Call) error) error {
		return share.Run(&guest.Call{Context: t.Context(), Timeout: time.Minute}, f)
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(release)
	for range cap(share.alive) {
		calls.Go(func() {
			// With a second of its minute left, each call is overdue.
			_ = call(func(c *guest.Call) error {
				c.Allow(time.Second)
				share.Pace(c)
				<-release
				return nil
			})
		})
	}
	for len(share.alive) < cap(share.alive) || int(share.ownPaced.Load()) < admitted {
		time.Sleep(time.Millisecond)
	}
	if own, others := int(share.ownPaced.Load()), paced.Load(); own != admitted || others != 0 {
		t.Errorf("%d calls are at work, want %d; %d count against other guards", own, admitted, others)
	}
	if err := call(func(*guest.Call) error { return nil }); !errors.Is(err, errShareFull) {
		t.Errorf("got %v", err)
	}
}
