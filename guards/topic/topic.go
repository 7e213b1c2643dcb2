// Package topic keeps text on allowed topics and off denied ones, by its nearness to their examples.
package topic

import (
	"errors"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/finding"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxAside is how many bytes in a row may be on no allowed topic, so that a greeting or a signature passes.
const maxAside = 500

type topics struct {
	model string
	// opening is the request without its closing brace.
	opening string
	// The denied topics come first in names, so they win a tie.
	names     []string
	denied    int
	threshold float64
}

// Setup reads the keys model, deny, allow and threshold.
func Setup(config guard.Value) (guard.Func, error) {
	t := topics{model: config.Get("model").String(), denied: config.Get("deny").Len(), threshold: finding.TopicThreshold(config)}
	var examples []string
	for _, list := range []string{"deny", "allow"} {
		for v := range config.Get(list).Items() {
			t.names, examples = append(t.names, v.Get("name").String()), append(examples, v.Get("examples").String())
		}
	}
	if len(t.names) == 0 || config.Get("allow").Exists() && len(t.names) == t.denied {
		return nil, errors.New(`config needs a topic under "deny" or "allow", and "allow" cannot be empty`)
	}
	t.opening = `{"topics":[` + strings.Join(examples, ",") + "]"
	guard.Model(t.model, t.opening+"}")
	return t.check, nil
}

type piece struct {
	finding.Finding
	denied bool
}

func (t topics) ask(members string) (pieces []piece) {
	for v := range guard.Model(t.model, t.opening+members+"}").Get("pieces").Items() {
		i := v.Get("topic").Int()
		pieces = append(pieces, piece{finding.Finding{
			Model: t.model, Category: t.names[i], Scored: true, Score: v.Get("score").Float(),
			Range: guard.Match{Start: v.Get("start").Int(), End: v.Get("end").Int()},
		}, i < t.denied})
	}
	return pieces
}

// nearest returns the piece that is nearest to a denied topic, or to an allowed one.
func (t topics) nearest(pieces []piece, denied bool) finding.Finding {
	best := finding.Finding{Model: t.model}
	for _, p := range pieces {
		if p.denied == denied && (!best.Scored || p.Score > best.Score) {
			best = p.Finding
		}
	}
	return best
}

func (t topics) check(req guard.Request) guard.Verdict {
	var pieces []piece
	if t.denied > 0 {
		pieces = t.ask("")
		found := t.nearest(pieces, true)
		if found.Scored && found.Score >= t.threshold {
			found.Report()
			return found.Block("denied topic " + found.Category + " in " + found.Place(req))
		}
		if len(t.names) == t.denied {
			found.Category = ""
			found.Report()
			return guard.Pass
		}
	}
	// Only the newest turn is held to the allowed topics, or an earlier one would excuse it.
	stage := req.Stage()
	if t.denied == 0 || (stage == abi.Input || stage == abi.Trajectory) && req.At("/messages").Len() > 1 {
		pieces = t.ask(`,"scope":"last"`)
	}
	found := t.nearest(pieces, false)
	if aside := t.aside(pieces); aside != nil {
		found = t.nearest(aside, false)
		found.Category = ""
		found.Report()
		return found.Block("text on no allowed topic")
	}
	found.Report()
	return guard.Pass
}

// aside returns a run of pieces on no allowed topic that is long, or is the whole text.
func (t topics) aside(pieces []piece) []piece {
	first := 0
	for i, p := range pieces {
		if !p.denied && p.Score >= t.threshold {
			first = i + 1
		} else if p.Range.End-pieces[first].Range.Start > maxAside {
			return pieces[first : i+1]
		}
	}
	if first == 0 {
		return pieces
	}
	return nil
}
