package chain

import (
	"context"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Stop is why a request or a reply may not go on.
type Stop struct {
	Decision
	// Asks holds every check that waits for a person. Each approval serves once, so one at a time they would never add up.
	Asks []Decision
	// Unchecked is true if no check gave the decision, and so no observer has heard of it.
	Unchecked bool
}

// A sweep gathers the outcomes of several checks.
type sweep struct {
	edits []jsondoc.Replacement
	asks  []Decision
	end   *Stop
}

// note reports whether the sweep goes on. An ask does not end it, so that a later block wins.
func (s *sweep) note(d Decision) bool {
	switch d.Verdict {
	case Pass:
	case Ask:
		if !slices.ContainsFunc(s.asks, func(other Decision) bool { return other.ApprovalID == d.ApprovalID }) {
			s.asks = append(s.asks, d)
		}
	default:
		s.end = &Stop{Decision: d}
	}
	return s.end == nil
}

func (s *sweep) stop() *Stop {
	if s.end == nil && len(s.asks) > 0 {
		return &Stop{Decision: s.asks[0], Asks: s.asks}
	}
	return s.end
}

func faulty(stage abi.Stage, err error) *Stop {
	return &Stop{Decision: Failed(stage, "", err), Unchecked: true}
}

// Request applies the tool_result stage, and then the given ones, to what is about to go to a model.
// It leaves what may go on in History.
func (x *Exchange) Request(ctx context.Context, history *transcript.Transcript, stages ...abi.Stage) *Stop {
	x.History = history
	x.given.add(history)
	if stop := x.recallUsage(ctx); stop != nil {
		return stop
	}
	if stop := x.unseal(ctx); stop != nil {
		return stop
	}
	if stop := x.foresee(ctx); stop != nil {
		return stop
	}
	return x.inLayers(ctx, stages...)
}

func (x *Exchange) toModel(ctx context.Context, stages ...abi.Stage) *Stop {
	if stop := x.results(ctx); stop != nil {
		return stop
	}
	for _, stage := range stages {
		if !x.Has(stage) && !x.unspread {
			x.watch.unguardedHistory(stage)
			continue
		}
		masked, d := x.Check(ctx, &view.Request{Stage: stage, Context: x.Run, History: x.History})
		var s sweep
		s.note(d)
		if stop := s.stop(); stop != nil {
			return stop
		}
		x.History = masked.History
	}
	return nil
}

// results checks old results too, since a client sends them again as it has them: unmasked.
func (x *Exchange) results(ctx context.Context) *Stop {
	var s sweep
	t, newest := x.History, x.History.Newest()
	x.sweeping = true
	for i := t.Start(t.Kept); i < len(t.Entries); i++ {
		e := &t.Entries[i]
		describe := func(r *view.Request) { r.Again, r.ResultSum = e.Message < newest, t.Sum(i) }
		if e.Kind == transcript.ToolResult && !x.tool(ctx, &s, t, *e, describe) {
			break
		}
	}
	x.sweeping = false
	if stop := s.stop(); stop != nil {
		return stop
	}
	return x.edit(abi.ToolResult, s.edits)
}

func (x *Exchange) edit(stage abi.Stage, edits []jsondoc.Replacement) *Stop {
	edited, err := x.History.Edited(edits)
	if err != nil {
		return faulty(stage, err)
	}
	x.History = edited
	return nil
}

// judges reports whether there is anything to do at a stage: a guard to run, or a mask to restore.
func (x *Exchange) judges(stage abi.Stage) bool {
	return x.Has(stage) || fromModel(stage) && len(x.loaded.shapes) > 0
}

// tool checks a call or a result, which describe may say more of. It reports whether the sweep goes on.
func (x *Exchange) tool(ctx context.Context, s *sweep, history *transcript.Transcript, e transcript.Entry, describe func(*view.Request)) bool {
	stage := view.StageOf(e)
	if !x.judges(stage) || e.Tool.Fault != nil && !x.Has(stage) {
		x.watch.unguardedTool(history, e, describe)
		return true
	}
	r, err := view.OfTool(x.Run, history, e)
	if err != nil {
		s.end = faulty(stage, err)
		return false
	}
	describe(r)
	masked, d := x.Check(ctx, r)
	s.edits = append(s.edits, r.Changes(masked)...)
	return s.note(d)
}
