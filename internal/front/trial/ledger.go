package trial

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/guardrail/guardrail/abi"
)

const (
	maxRecords = 1000
	// maxTenants bounds the tenants that are counted apart, since a caller may name any. Names are cut to maxName.
	maxTenants = 10000
	maxName    = 256
)

// Counts says what came of the checks that were meant for the candidate.
type Counts struct {
	Same      int `json:"same"`
	Different int `json:"different"`
	// Skipped checks got their live verdict from a limit or a mask, or were abandoned. Dropped ones found no room or no candidate.
	Skipped int `json:"skipped"`
	Dropped int `json:"dropped"`
}

func (c Counts) plus(more Counts) Counts {
	return Counts{c.Same + more.Same, c.Different + more.Different, c.Skipped + more.Skipped, c.Dropped + more.Dropped}
}

// Record is a check on which the candidate differed. It holds no checked text.
type Record struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Tenant string    `json:"tenant,omitempty"`
	Stage  abi.Stage `json:"stage"`
	Tool   string    `json:"tool,omitempty"`
	Difference
}

// Ledger keeps a shadow's findings in bounded memory.
type Ledger struct {
	mu    sync.Mutex
	total Counts

	// The rest starts again with each version of the candidate.
	candidate string
	since     time.Time
	current   Counts
	tenants   map[string]Counts
	records   []Record
}

// restart reports whether the candidate is another than before.
func (l *Ledger) restart(candidate string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if candidate == l.candidate {
		return false
	}
	l.candidate, l.since = candidate, time.Now().UTC()
	l.current, l.tenants, l.records = Counts{}, nil, nil
	return true
}

// keptName copies a name, which may lie in a large request. A cut one has a mark, so that it is nobody else's.
func keptName(name string) string {
	kept := fmt.Sprintf("%.*s", maxName, name)
	if len(kept) < len(name) {
		return kept + "…"
	}
	return kept
}

func (l *Ledger) count(tenant string, more Counts) {
	tenant = keptName(tenant)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total, l.current = l.total.plus(more), l.current.plus(more)
	if l.tenants == nil {
		l.tenants = map[string]Counts{}
	}
	if counts, known := l.tenants[tenant]; known || len(l.tenants) < maxTenants {
		l.tenants[tenant] = counts.plus(more)
	}
}

func (l *Ledger) add(r Record) {
	r.Tenant, r.Tool = keptName(r.Tenant), keptName(r.Tool)
	l.mu.Lock()
	l.records = append(l.records[max(0, len(l.records)+1-maxRecords):], r)
	l.mu.Unlock()
	l.count(r.Tenant, Counts{Different: 1})
}

// Total counts the checks of all candidates so far.
func (l *Ledger) Total() Counts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// Findings are those of one version of the candidate.
type Findings struct {
	Since  time.Time `json:"since,omitzero"`
	Counts Counts    `json:"counts"`
	// Differences holds the latest, newest first.
	Differences []Record `json:"differences"`
}

// Findings returns those of the tenants that sees picks, or with nil those of all.
func (l *Ledger) Findings(sees func(tenant string) bool) Findings {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := Findings{Since: l.since, Counts: l.current, Differences: []Record{}}
	for _, r := range slices.Backward(l.records) {
		if sees == nil || sees(r.Tenant) {
			f.Differences = append(f.Differences, r)
		}
	}
	if sees == nil {
		return f
	}
	f.Counts = Counts{}
	for tenant, counts := range l.tenants {
		if sees(tenant) {
			f.Counts = f.Counts.plus(counts)
		}
	}
	return f
}
