package audit_test

import (
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

// A reader is the far end of an output.
type reader struct {
	servertest.Buffer
	// resume, if set, holds each write until it is closed.
	resume chan struct{}
	gone   atomic.Bool
}

func (r *reader) Write(p []byte) (int, error) {
	if r.resume != nil {
		<-r.resume
	}
	if r.gone.Load() {
		return 0, io.ErrClosedPipe
	}
	return r.Buffer.Write(p)
}

func (r *reader) events() string { return gjson.Get(r.String(), "..#.event").Raw }

func (r *reader) count(event string) int { return strings.Count(r.String(), `"event":"`+event+`"`) }

func wantState(t *testing.T, log *audit.Log, want audit.State) {
	t.Helper()
	if got := log.State(); got != want {
		t.Errorf("the state is %s, want %s", got, want)
	}
}

func TestALineHasItsVersionAndIsWrittenBeforeItsCallerGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out reader
		audit.New(&out, nil).Event("reload", "policy", "a\n\"b", "run_id", strings.Repeat("长", 1<<20))
		line := out.String()
		if got := gjson.Get(line, "[version,event,policy]").Raw; got != `[2,"reload","a\n\"b"]` {
			t.Errorf("got %s", got)
		}
		if len(line) > 2<<10 || !strings.HasSuffix(line, "长…\"}\n") {
			t.Errorf("a long value gave %d bytes", len(line))
		}
	})
}

func TestAStalledReaderHoldsNobodyUpAndGetsItsLinesLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := reader{resume: make(chan struct{})}
		log := audit.New(&out, nil)
		log.Event("first")
		log.Event("second")
		wantState(t, log, audit.Stalled)
		close(out.resume)
		log.Close()
		wantState(t, log, audit.OK)
		if got := out.events(); got != `["first","second"]` {
			t.Errorf("got %s", got)
		}
	})
}

func TestEveryLinePastAFullQueueIsDivertedAndTheGapIsMarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, spare := reader{resume: make(chan struct{})}, reader{}
		log := audit.New(&out, &spare)
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				for range 1000 {
					log.Event("block", "run_id", strings.Repeat("x", 1000))
				}
			})
		}
		callers.Wait()
		wantState(t, log, audit.Diverted)
		close(out.resume)
		log.Close()
		written, diverted := out.count("block"), spare.count("block")
		gap := gjson.Get(out.String(), `..#(event=="audit_gap").lines`).Int()
		if written+diverted != 10_000 || diverted == 0 || int(gap) != diverted {
			t.Errorf("%d written, %d diverted, and a gap of %d", written, diverted, gap)
		}
	})
}

func TestLinesThatWaitAtTheCloseAreDiverted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, spare := reader{resume: make(chan struct{})}, reader{}
		defer close(out.resume)
		log := audit.New(&out, &spare)
		log.Event("first")
		log.Event("second")
		log.Close()
		if got := spare.events(); got != `["first","second"]` {
			t.Errorf("got %s", got)
		}
	})
}

func TestLinesThatNoOutputTakesAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out, spare reader
		log := audit.New(&out, &spare)
		out.gone.Store(true)
		log.Event("diverted")
		wantState(t, log, audit.Diverted)
		spare.gone.Store(true)
		log.Event("lost")
		wantState(t, log, audit.Losing)
		out.gone.Store(false)
		log.Event("written")
		wantState(t, log, audit.OK)
		if diverted, lost := log.Missed(); diverted != 2 || lost != 1 {
			t.Errorf("%d diverted and %d lost", diverted, lost)
		}
		if got := out.events() + spare.events(); got != `["written","audit_gap"]["diverted"]` {
			t.Errorf("got %s", got)
		}
	})
}

// A fullDisk takes half of its first line.
type fullDisk struct{ strings.Builder }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.Len() > 0 {
		return d.Builder.Write(p)
	}
	n, _ := d.Builder.Write(p[:len(p)/2])
	return n, errors.New("no space left")
}

func TestHalfALineDoesNotSpoilTheNext(t *testing.T) {
	var disk fullDisk
	log := audit.New(&disk, nil)
	log.Event("torn")
	log.Event("whole")
	log.Close()
	if line := strings.Split(disk.String(), "\n")[1]; !gjson.Valid(line) || !strings.Contains(line, "whole") {
		t.Errorf("got %s", disk.String())
	}
}
