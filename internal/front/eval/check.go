package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// A guardKey identifies a guard in a report. Guards of one stage that share a name count as one.
type guardKey struct {
	stage host.Stage
	name  string
}

// A run is what an evaluation keeps of a host.GuardRun.
type run struct {
	guard  guardKey
	effect host.Effect
	reason string
	time   time.Duration
	// background is true if a caller would not have waited for the guard.
	background bool
	// tier names the model that gave the guard's answer, of the tiers that it consulted.
	tier  string
	tiers []tierRun
}

type tierRun struct {
	Model string   `json:"model"`
	Score *float64 `json:"score"`
	MS    float64  `json:"ms"`
}

func (r run) objected() bool { return r.effect != host.EffectPass }

// An outcome is what the policy made of one row.
type outcome struct {
	runs []run
	// times has one item for each request of the row.
	times []time.Duration
	// err is set if the row is faulty or a guard failed, even one that lets requests through when it fails.
	err error
}

// strength orders the effects that flag a row. The others are zero.
var strength = map[host.Effect]int{host.EffectRedact: 1, host.EffectWithhold: 2, host.EffectAsk: 3, host.EffectBlock: 4}

// flag returns the first run with the strongest effect, or nil if the row passed untouched.
func (o *outcome) flag() (flag *run) {
	strongest := 0
	for i, r := range o.runs {
		if strength[r.effect] > strongest {
			flag, strongest = &o.runs[i], strength[r.effect]
		}
	}
	return flag
}

type outcomeKey struct{}

// HostOptions returns what a host needs to be evaluated.
func HostOptions() []host.Option {
	return []host.Option{
		host.WithMemoryStore(),
		// Refusing at once keeps approvals from piling up. The guard's run still shows that it asked.
		host.WithApprover(func(context.Context, host.Approval) (bool, error) { return false, nil }),
		host.WithObserver(func(ctx context.Context, g host.GuardRun) {
			if o, ok := ctx.Value(outcomeKey{}).(*outcome); ok {
				o.observe(g)
			}
		}),
	}
}

func (o *outcome) observe(g host.GuardRun) {
	if g.Err != nil {
		o.err = cmp.Or(o.err, fmt.Errorf("guard %s failed: %w", g.Guard, g.Err))
		return
	}
	r := run{guard: guardKey{g.Stage, g.Guard}, effect: g.Effect, reason: g.Reason, time: g.Duration, background: g.Background}
	// Any guard may use these keys for details of its own, so another shape only means that it has no tiers.
	if json.Unmarshal(g.Details["tier"], &r.tier) != nil || json.Unmarshal(g.Details["tiers"], &r.tiers) != nil {
		r.tiers = nil
	}
	if r.tier != "" && len(r.tiers) == 0 {
		r.tiers = []tierRun{{Model: r.tier, MS: milliseconds(g.Duration)}}
	}
	o.runs = append(o.runs, r)
}

// check puts a row's requests to the host, up to the first that is blocked.
func check(ctx context.Context, h *host.Host, requests dataset.Checks) *outcome {
	o := &outcome{}
	ctx = context.WithValue(guest.WithInline(ctx), outcomeKey{}, o)
	for request, err := range requests {
		if err != nil {
			o.err = err
			break
		}
		first, start := len(o.runs), time.Now()
		d := (*chain.Policies)(h).Decide(ctx, request)
		took, blocked := time.Since(start), false
		for _, r := range o.runs[first:] {
			if blocked = blocked || r.effect == host.EffectBlock; r.background {
				took -= r.time
			}
		}
		if o.times = append(o.times, took); d.Verdict == host.Error {
			o.err = cmp.Or(o.err, errors.New(d.Reason))
		}
		if blocked || o.err != nil {
			break
		}
	}
	return o
}
