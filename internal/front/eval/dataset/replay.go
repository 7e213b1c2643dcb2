package dataset

import (
	"cmp"
	"iter"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// replay yields the checks that a transcript's run would have met at a stage, as the proxy makes them.
func replay(whole *view.Request, stage abi.Stage, place Place) Checks {
	// Each transcript is a run of its own, or one would spend the limits of the next.
	run, t := whole.Context, whole.History
	run.RunID = cmp.Or(run.RunID, place.String())
	return func(yield func(*view.Request, error) bool) {
		for first, end := range turns(t) {
			entries := t.Entries[t.Start(first):t.Start(end)]
			if stage != abi.Output {
				if !replayTools(run, t.Before(end), entries, stage, yield) {
					return
				}
				continue
			}
			if t.Messages[first].Author != transcript.Assistant {
				continue
			}
			for _, r := range view.OfTexts(run, t.Before(first), entries) {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}

func replayTools(run *view.Context, history *transcript.Transcript, entries []transcript.Entry, stage abi.Stage, yield func(*view.Request, error) bool) bool {
	for _, e := range entries {
		if view.StageOf(e) == stage && !yield(view.OfTool(run, history, e)) {
			return false
		}
	}
	return true
}

// turns yields the range of messages of each of the model's turns, and of each stretch between two.
func turns(t *transcript.Transcript) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		first := 0
		for i, m := range t.Messages {
			if i+1 < len(t.Messages) {
				next := t.Messages[i+1]
				if next.Turn == m.Turn && (next.Author == transcript.Assistant) == (m.Author == transcript.Assistant) {
					continue
				}
			}
			if !yield(first, i+1) {
				return
			}
			first = i + 1
		}
	}
}
