package recent

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/audit"
)

func run(tenant string, effect host.Effect, took time.Duration) host.GuardRun {
	return host.GuardRun{Tenant: tenant, Stage: "input", Guard: "pii", Effect: effect, Start: time.Now().Add(-took), Duration: took}
}

func TestPassesDoNotPushOutABlock(t *testing.T) {
	d := New()
	d.Add(&audit.Record{Effect: host.EffectBlock})
	for i := range 3*maxRecords + 1 {
		d.Add(&audit.Record{Effect: host.EffectPass, RequestID: strconv.Itoa(i), Time: time.Now()})
	}
	all, blocks := d.Report(Query{Minutes: 5}).Decisions, d.Report(Query{Minutes: 5, Effect: host.EffectBlock}).Decisions
	if len(all) != maxListed || all[0].RequestID != strconv.Itoa(3*maxRecords) || len(blocks) != 1 || len(d.passes.records) != maxRecords {
		t.Errorf("%d listed from %s on, %d blocks, and %d passes held", len(all), all[0].RequestID, len(blocks), len(d.passes.records))
	}
}

func TestARunIsPlottedAtItsTimeUntilItIsTooOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New()
		d.Observe(t.Context(), run("a", host.EffectPass, time.Millisecond))
		d.Observe(t.Context(), run("b", host.EffectBlock, 3*time.Millisecond))
		time.Sleep(time.Minute)
		for minutes, at := range map[int]int{5: points - 7, 15: points - 3, 60: points - 1} {
			p := d.Report(Query{Minutes: minutes}).Plots[0].Points[at]
			if p.Runs[host.EffectPass] != 1 || p.Runs[host.EffectBlock] != 1 || p.TotalMS != 4 || p.SlowestMS != 3 {
				t.Errorf("over %d minutes, point %d is %+v", minutes, at, p)
			}
		}
		time.Sleep(4 * time.Minute)
		if plots := d.Report(Query{Minutes: 5}).Plots; len(plots) > 0 {
			t.Errorf("after five minutes there is still %+v", plots[0])
		}
		time.Sleep(kept)
		d.Observe(t.Context(), run("a", host.EffectPass, time.Millisecond))
		if len(d.intervals) != 1 {
			t.Errorf("after an hour there are %d intervals", len(d.intervals))
		}
	})
}

func TestEndlessTenantsTakeBoundedMemoryAndAreStillCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, began := New(), time.Now()
		for range 12 {
			time.Sleep(step)
			for i := range 2 * maxPerInterval {
				d.Observe(t.Context(), run(strconv.Itoa(i), host.EffectPass, 0))
			}
		}
		held := 0
		for _, in := range d.intervals {
			held += len(in.tallies)
		}
		r := d.Report(Query{Minutes: 5})
		runs := r.Plots[0].Points[points-1].Runs[host.EffectPass]
		if held > maxTallies+maxPerInterval+1 || runs != 2*maxPerInterval || !r.Since.After(began) {
			t.Errorf("%d tallies since %s, and %d runs in the last step", held, r.Since, runs)
		}
	})
}

func TestLongNamesThatBeginAlikeAreDifferentTenants(t *testing.T) {
	d, long := New(), strings.Repeat("长", 1<<16)
	d.Add(&audit.Record{Tenant: long + "a", RequestID: "own"})
	d.Add(&audit.Record{Tenant: long + "b", RequestID: "other"})
	got := d.Report(Query{Minutes: 5, Visible: []string{long + "a"}}).Decisions
	if len(got) != 1 || got[0].RequestID != "own" || len(got[0].Tenant) > maxTenant {
		t.Errorf("got %d decisions", len(got))
	}
}
