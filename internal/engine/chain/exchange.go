package chain

import (
	"context"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Version is one version of the policy, kept through reloads. Two are equal if they hold the same version.
type Version struct {
	host   *Policies
	loaded *loaded
}

// Release lets the version go.
func (v Version) Release() { v.loaded.users.Done() }

// Policy describes the version.
func (v Version) Policy() Policy { return v.loaded.describe() }

// Settings returns the policy as it was read. The caller must not change it.
func (v Version) Settings() *policy.Policy { return v.loaded.policy }

// Has reports whether the policy lists a guard at a stage.
func (v Version) Has(stage abi.Stage) bool { return len(v.loaded.chains[stage]) > 0 }

// Check is Version.Check under the version in force.
func (h *Policies) Check(ctx context.Context, r *view.Request) Decision {
	return carrying(h.Decide(ctx, r))
}

// Decide is Check for a caller that needs no JSON of the value to go on with.
func (h *Policies) Decide(ctx context.Context, r *view.Request) Decision {
	v, err := h.Pin()
	if err != nil {
		return Failed(r.Stage, "", err)
	}
	defer v.Release()
	return v.Begin(r.Context).only(ctx, r)
}

// Check is an exchange of one check. A pass carries the value to go on with.
func (v Version) Check(ctx context.Context, r *view.Request) Decision {
	return v.Begin(r.Context).Only(ctx, r)
}

// Exchange spans the checks of one turn. It serves one goroutine.
type Exchange struct {
	Version
	Run *view.Context
	// History is the conversation so far, as the guards have masked it.
	History *transcript.Transcript
	// Decided, if set, hears of each check's decision, after the observers have heard of its guards' runs.
	Decided func(*view.Request, Decision)
	// Caller tells the holders of a server's keys apart. Only one that was given an approval's id can Poll it.
	Caller string
	// Opened, if set, hears at the End of each approval that the exchange put before a person, and Used of each that it spent.
	Opened, Used func(Approval)
	// OnlyMasks leaves out every guard but those that mask. It is for a second look at what has passed.
	OnlyMasks bool

	// tenant is the Sum of the run's tenant, once one is needed.
	tenant memo.Sum
	// held is what the checks that passed have spent.
	held holdings
	// opened holds the new approvals, and repeats counts the calls that were asked about, by binding.
	opened  []usedApproval
	repeats map[string]int
	// keeper is nil unless the exchange's reply may be kept for an approval.
	keeper *Keeper
	// texts keeps a text that a reply repeats from being counted, or asked about, twice.
	texts map[textKey][]jsondoc.Value

	// masks is nil until a value is masked with an id. unspread is true if History may still have one in the clear.
	masks    *mask.Set
	unspread bool
	// sweeping is true while the tool results of History are checked.
	sweeping bool
	// foreseen, if set, has the values that will have been masked once the request has met all its stages.
	foreseen *mask.Set
	given    given
	// learning is true for an exchange that only finds the values of a conversation again, unheard of.
	learning bool
	// scanning is true while only the guards that find things in text run.
	scanning bool
	// trying is true where nothing may be counted or asked about.
	trying bool
	watch  *Watch
	// changed notes the stages at which something was masked or withheld.
	changed struct{ request, reply bool }
}

// Begin starts an exchange, under the version and the guards of the run's tenant. The version must be held until End.
func (v Version) Begin(run *view.Context) *Exchange {
	if run != nil {
		v = v.forTenant(run.Tenant)
	}
	return &Exchange{Version: v, Run: run}
}

// Only makes the exchange's one check, and ends it. A pass carries the value to go on with.
func (x *Exchange) Only(ctx context.Context, r *view.Request) Decision {
	return carrying(x.only(ctx, r))
}

func (x *Exchange) only(ctx context.Context, r *view.Request) Decision {
	if !r.JudgesHistory() && x.loaded.readsGiven {
		if stop := x.learn(ctx, r); stop != nil {
			return x.decided(r, stop.Decision)
		}
	}
	_, d := x.Check(ctx, r)
	x.End(ctx, d.Verdict == Pass)
	return d
}

func carrying(d Decision) Decision {
	if d.Verdict != Pass {
		return d
	}
	switch subject := d.masked.Subject(); d.Stage {
	case abi.Output:
		d.Output = subject
	case abi.ToolCall, abi.ToolResult:
		d.Tool = subject
	default:
		d.Messages = subject
	}
	return d
}

// Check runs the guards of a request's stage, and returns the request as they have masked it.
func (x *Exchange) Check(ctx context.Context, r *view.Request) (*view.Request, Decision) {
	restored, refusal := x.prepare(r)
	if refusal != nil {
		return r, x.decided(r, *refusal)
	}
	x.watch.begin(restored)
	c := x.newCheck(restored)
	d := c.chain(ctx)
	if d.Verdict != Pass {
		c.held.giveBack(ctx, x.host.store)
		return c.doc, x.decided(r, d)
	}
	x.held.add(c.held)
	c.startBackground(ctx)
	if d.Redacted && fromModel(r.Stage) {
		x.changed.reply = true
	} else if d.Redacted {
		x.changed.request = true
	}
	d.Redacted = c.doc != r
	return c.doc, x.decided(r, d)
}

// Step is Check for a caller that applies the stages itself. Later checks look back on the messages that pass.
// A pass carries the value to go on with.
func (x *Exchange) Step(ctx context.Context, r *view.Request) Decision {
	if r.History == nil {
		r.History = x.History
	} else if !r.JudgesHistory() {
		x.given.add(r.History)
	}
	if !r.JudgesHistory() {
		_, d := x.Check(ctx, r)
		return carrying(d)
	}
	x.given.add(r.History)
	x.unspread = true
	masked, d := x.Check(ctx, r)
	if d.Verdict == Pass {
		x.History = masked.History
		x.Keep(ctx)
	}
	return carrying(d)
}

func (x *Exchange) decided(r *view.Request, d Decision) Decision {
	x.watch.decided(r, d)
	return x.told(r, d)
}

func (x *Exchange) told(r *view.Request, d Decision) Decision {
	if x.Decided != nil {
		x.Decided(r, d)
	}
	return d
}

// Masked reports whether a guard has masked or withheld something of the request, and of the reply.
func (x *Exchange) Masked() (request, reply bool) { return x.changed.request, x.changed.reply }

// Keep makes final what the checks so far have counted, and the approvals that they have used.
func (x *Exchange) Keep(ctx context.Context) {
	for _, a := range x.held.approvals {
		x.noteUse(ctx, a)
		x.keeper.noteUse(a)
	}
	x.held.keep(ctx, x.host.store)
}

// End keeps what was spent since Keep if the subject was delivered, and otherwise gives it back.
func (x *Exchange) End(ctx context.Context, delivered bool) {
	if delivered {
		x.Keep(ctx)
	} else {
		x.held.giveBack(ctx, x.host.store)
	}
	x.announce()
}
