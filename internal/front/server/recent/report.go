package recent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// The bounds of a report.
const (
	points     = 30
	maxListed  = 200
	maxChoices = 500
)

// Query picks what to report. An empty filter takes all.
type Query struct {
	// Visible lists the tenants that the asker may know of. Nil is all.
	Visible []string
	// Minutes is how far back the plots go: a multiple of 5.
	Minutes       int
	Tenant, Guard string
	Effect        host.Effect
	// RequestID filters the decisions only.
	RequestID string
}

// Report is the answer to a Query.
type Report struct {
	// Decisions has the newest first.
	Decisions []*audit.Record `json:"decisions"`
	// Tenants and Guards are the values that the filters can take.
	Tenants []string `json:"tenants"`
	Guards  []string `json:"guards"`

	// The plots' first point begins at Start, and their last is under way. Nothing is known of the time before Since.
	Start       time.Time `json:"start"`
	Since       time.Time `json:"since"`
	StepSeconds int       `json:"step_seconds"`
	Plots       []*Plot   `json:"plots"`
}

// Plot is one guard's runs over time.
type Plot struct {
	Stage  host.Stage    `json:"stage"`
	Guard  string        `json:"guard"`
	Points [points]Point `json:"points"`
}

// Point is one guard's runs in one step.
type Point struct {
	Runs      map[host.Effect]int `json:"runs,omitempty"`
	TotalMS   float64             `json:"total_ms,omitempty"`
	SlowestMS float64             `json:"slowest_ms,omitempty"`
}

func (p *Point) add(effect host.Effect, t *tally) {
	if p.Runs == nil {
		p.Runs = map[host.Effect]int{}
	}
	p.Runs[effect] += t.runs
	p.TotalMS += t.total.Seconds() * 1000
	p.SlowestMS = max(p.SlowestMS, t.slowest.Seconds()*1000)
}

// Report answers a query. It holds up no request while it works.
func (d *Decisions) Report(q Query) Report {
	records, intervals, since := d.snapshot()
	s := newSelection(q)
	now, width := time.Now(), time.Duration(q.Minutes)*time.Minute/points
	r := Report{Start: now.Truncate(width).Add(-(points - 1) * width), Since: since, StepSeconds: int(width.Seconds())}
	r.Decisions = s.list(records)
	r.Plots = s.plot(intervals, r.Start, width)
	r.Tenants, r.Guards = choices(s.tenants), choices(s.guards)
	return r
}

func (d *Decisions) snapshot() (records []*audit.Record, intervals []interval, since time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	intervals = slices.Clone(d.intervals)
	if len(intervals) > 0 {
		last := &intervals[len(intervals)-1]
		last.tallies = maps.Clone(last.tallies)
		for key, t := range last.tallies {
			last.tallies[key] = new(*t)
		}
	}
	return append(d.passes.inOrder(), d.objections.inOrder()...), intervals, d.since
}

// A selection applies a query, and notes the tenants and guards that its asker may see.
type selection struct {
	Query
	// visible is nil if all are.
	visible         map[string]bool
	tenants, guards map[string]bool
}

func newSelection(q Query) *selection {
	s := &selection{Query: q, tenants: map[string]bool{}, guards: map[string]bool{}}
	s.Tenant = shortened(q.Tenant)
	if q.Visible != nil {
		s.visible = map[string]bool{}
	}
	for _, tenant := range q.Visible {
		s.visible[shortened(tenant)] = true
	}
	return s
}

func (s *selection) takes(tenant, guard string, effect host.Effect) bool {
	if s.visible != nil && !s.visible[tenant] {
		return false
	}
	s.tenants[tenant], s.guards[guard] = true, true
	return fits(s.Tenant, tenant) && fits(s.Guard, guard) && fits(s.Effect, effect)
}

func fits[T ~string](filter, value T) bool { return filter == "" || filter == value }

func (s *selection) list(records []*audit.Record) []*audit.Record {
	listed := []*audit.Record{}
	for _, r := range slices.Backward(records) {
		if s.takes(r.Tenant, r.Guard, r.Effect) && fits(s.RequestID, r.RequestID) {
			listed = append(listed, r)
		}
	}
	slices.SortStableFunc(listed, func(a, b *audit.Record) int { return b.Time.Compare(a.Time) })
	return listed[:min(len(listed), maxListed)]
}

func (s *selection) plot(intervals []interval, start time.Time, width time.Duration) []*Plot {
	plots, byGuard := []*Plot{}, map[series]*Plot{}
	for _, in := range intervals {
		at := int(in.start.Sub(start) / width)
		if in.start.Before(start) || at >= points {
			continue
		}
		for key, t := range in.tallies {
			if !s.takes(key.tenant, key.guard, key.effect) {
				continue
			}
			guard := series{stage: key.stage, guard: key.guard}
			if byGuard[guard] == nil {
				byGuard[guard] = &Plot{Stage: key.stage, Guard: key.guard}
				plots = append(plots, byGuard[guard])
			}
			byGuard[guard].Points[at].add(key.effect, t)
		}
	}
	slices.SortFunc(plots, byStageAndGuard)
	return plots
}

func byStageAndGuard(a, b *Plot) int {
	stages := abi.Stages()
	return cmp.Or(slices.Index(stages, a.Stage)-slices.Index(stages, b.Stage), cmp.Compare(a.Guard, b.Guard))
}

func choices(seen map[string]bool) []string {
	delete(seen, "")
	all := slices.AppendSeq([]string{}, maps.Keys(seen))
	slices.Sort(all)
	return all[:min(len(all), maxChoices)]
}
