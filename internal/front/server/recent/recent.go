// Package recent keeps a server's latest decisions, and the counts and times of its guards, in bounded memory.
// It holds what the audit log may hold, and so no checked text.
package recent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/audit"
)

const (
	// maxRecords bounds the passes, and apart from them the rest, so that a busy server's passes do not push out its blocks.
	maxRecords = 2000

	// Runs are tallied in intervals of one step, which are kept for an hour or until all have maxTallies.
	step       = 10 * time.Second
	kept       = time.Hour
	maxTallies = 1 << 15
	// maxPerInterval bounds what callers can add by naming tenants. Past it, new tenants are tallied as none.
	maxPerInterval = 1 << 12
	maxTenant      = 128
)

// Decisions is safe for concurrent use.
type Decisions struct {
	mu                 sync.Mutex
	passes, objections ring
	// intervals has the oldest first. Only the last one changes.
	intervals []interval
	// since is the time from which the intervals are complete.
	since time.Time
}

type interval struct {
	start   time.Time
	tallies map[series]*tally
}

type series struct {
	tenant string
	stage  host.Stage
	guard  string
	effect host.Effect
}

type tally struct {
	runs           int
	total, slowest time.Duration
}

func (t *tally) add(other tally) {
	t.runs += other.runs
	t.total += other.total
	t.slowest = max(t.slowest, other.slowest)
}

type ring struct {
	records []*audit.Record
	oldest  int
}

func (r *ring) add(record *audit.Record) {
	if len(r.records) < maxRecords {
		r.records = append(r.records, record)
		return
	}
	r.records[r.oldest] = record
	r.oldest = (r.oldest + 1) % maxRecords
}

func (r *ring) inOrder() []*audit.Record {
	return slices.Concat(r.records[r.oldest:], r.records[:r.oldest])
}

// New returns an empty record.
func New() *Decisions { return &Decisions{since: time.Now()} }

// Add keeps a record, which must not change afterwards.
func (d *Decisions) Add(record *audit.Record) {
	if len(record.Tenant) > maxTenant {
		copied := *record
		copied.Tenant = shortened(record.Tenant)
		record = &copied
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if record.Effect == host.EffectPass {
		d.passes.add(record)
	} else {
		d.objections.add(record)
	}
}

// Observe is the observer that tallies each run of a guard.
func (d *Decisions) Observe(_ context.Context, run host.GuardRun) {
	key := series{shortened(run.Tenant), run.Stage, run.Guard, run.Effect}
	d.mu.Lock()
	defer d.mu.Unlock()
	tallies := d.talliesAt(run.Start.Add(run.Duration))
	t := tallies[key]
	if t == nil && len(tallies) >= maxPerInterval {
		key.tenant = ""
		t = tallies[key]
	}
	if t == nil {
		t = &tally{}
		tallies[key] = t
	}
	t.add(tally{runs: 1, total: run.Duration, slowest: run.Duration})
}

// talliesAt returns those of the last interval, after beginning another if it is over.
func (d *Decisions) talliesAt(now time.Time) map[series]*tally {
	last := len(d.intervals) - 1
	if last < 0 || now.Sub(d.intervals[last].start) >= step {
		d.forget(now)
		d.intervals = append(d.intervals, interval{start: now.Truncate(step), tallies: map[series]*tally{}})
	}
	return d.intervals[len(d.intervals)-1].tallies
}

func (d *Decisions) forget(now time.Time) {
	held := 0
	for i, old := range slices.Backward(d.intervals) {
		held += len(old.tallies)
		if held > maxTallies || now.Sub(old.start) > kept {
			d.since = old.start.Add(step)
			d.intervals = slices.Delete(d.intervals, 0, i+1)
			return
		}
	}
}

// shortened bounds a tenant's name, and keeps it apart from others that begin alike.
func shortened(tenant string) string {
	if len(tenant) <= maxTenant {
		return tenant
	}
	digest := sha256.Sum256([]byte(tenant))
	return fmt.Sprintf("%s…%x", strings.ToValidUTF8(tenant[:maxTenant/2], ""), digest[:16])
}
