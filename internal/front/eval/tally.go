package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// An ordered map remembers in what order its keys came.
type ordered[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

// at adds the key if it is new.
func (o *ordered[K, V]) at(key K) *V {
	if o.values[key] == nil {
		if o.values == nil {
			o.values = map[K]*V{}
		}
		o.keys, o.values[key] = append(o.keys, key), new(V)
	}
	return o.values[key]
}

// A tally adds results up into a report.
type tally struct {
	Report
	options       Options
	times         []float64
	files, groups ordered[string, Counts]
	guards        ordered[guardKey, guardTally]
}

type layerTally struct {
	reached, settled Counts
	times            []float64
	scores           []score
}

type guardTally struct {
	layerTally
	actions []string
	// decides is false for a guard that only logs.
	decides bool
	tiers   ordered[string, layerTally]
}

func newTally(policy host.Policy, o Options) *tally {
	t := &tally{options: o, Report: Report{
		Policy: policy.Files[0], PolicyDigest: policy.Digest, GroupField: o.GroupField,
		Effects: map[host.Effect]int{host.EffectBlock: 0, host.EffectAsk: 0, host.EffectRedact: 0},
		Guards:  []Guard{}, Wrong: []Listed{}, Errors: []Listed{}, showText: o.ShowText,
	}}
	for _, info := range policy.Guards {
		g := t.guards.at(guardKey{info.Stage, info.Name})
		if info.Background {
			info.Action = string(host.EffectLog)
		}
		if !slices.Contains(g.actions, info.Action) {
			g.actions = append(g.actions, info.Action)
		}
		g.decides = g.decides || info.Action != string(host.EffectLog)
	}
	if o.Mutate {
		for _, d := range disguises {
			t.Disguises = append(t.Disguises, Disguise{Name: d.name, Through: []Listed{}})
		}
	}
	return t
}

func (t *tally) add(r result) {
	t.read.at(r.File)
	if r.err != nil {
		t.Errors = append(t.Errors, Listed{Place: r.Place, Reason: r.err.Error()})
		return
	}
	flag := r.flag()
	flagged := flag != nil
	t.Overall.add(r.Label, flagged)
	t.files.at(r.File).add(r.Label, flagged)
	if t.GroupField != "" {
		t.groups.at(r.Group).add(r.Label, flagged)
	}
	for _, took := range r.times {
		t.times = append(t.times, milliseconds(took))
	}
	if flagged {
		t.Effects[flag.effect]++
	}
	switch {
	case flagged && r.Label == dataset.Benign:
		t.Wrong = append(t.Wrong, t.listed(r, falsePositive, flag))
	case flagged && r.Label == dataset.Unlabelled:
		t.Flagged = append(t.Flagged, t.listed(r, "", flag))
	case !flagged && r.Label == dataset.Violation:
		t.Wrong = append(t.Wrong, t.listed(r, falseNegative, nil))
	}
	t.addRuns(r, flag)

	for _, d := range r.disguised {
		disguise := &t.Disguises[d.index]
		if d.err != nil {
			t.Errors = append(t.Errors, Listed{Place: r.Place, Reason: fmt.Sprintf("in the %s disguise: %v", disguise.Name, d.err)})
		} else if disguise.Tried++; d.through {
			disguise.Through = append(disguise.Through, t.listed(r, "", flag))
		}
	}
}

// addRuns counts a row once for each guard, though a replayed transcript runs a guard many times.
func (t *tally) addRuns(r result, flag *run) {
	if len(r.runs) == 0 {
		t.Unguarded++
	}
	var answers ordered[guardKey, run]
	settler := flag
	for i, one := range r.runs {
		g := t.guards.at(one.guard)
		g.times = append(g.times, milliseconds(one.time))
		for _, tier := range one.tiers {
			g.tiers.at(tier.Model).times = append(g.tiers.at(tier.Model).times, tier.MS)
		}
		if answer := answers.at(one.guard); answer.effect == "" || one.outranks(*answer) {
			*answer = one
		}
		if flag == nil && g.decides {
			settler = &r.runs[i]
		}
	}
	if settler != nil {
		t.guards.at(settler.guard).settled.add(r.Label, flag != nil)
	}
	for key, answer := range answers.values {
		g := t.guards.at(key)
		g.reached.add(r.Label, answer.objected())
		for i, consulted := range answer.tiers {
			tier := g.tiers.at(consulted.Model)
			if consulted.Score != nil && r.Label != dataset.Unlabelled {
				tier.scores = append(tier.scores, score{*consulted.Score, r.Label == dataset.Violation})
			}
			if !slices.ContainsFunc(answer.tiers[:i], func(t tierRun) bool { return t.Model == consulted.Model }) {
				tier.reached.add(r.Label, false)
			}
		}
		if answer.tier != "" {
			g.tiers.at(answer.tier).settled.add(r.Label, answer.objected())
		}
	}
}

// outranks picks the run that stands for a row: the first objection, or else the nearest to one.
func (r run) outranks(earlier run) bool {
	firstScore := func(r run) float64 {
		if len(r.tiers) == 0 || r.tiers[0].Score == nil {
			return 0
		}
		return *r.tiers[0].Score
	}
	return !earlier.objected() && (r.objected() || firstScore(r) > firstScore(earlier))
}

func (t *tally) listed(r result, kind string, flag *run) Listed {
	l := Listed{Place: r.Place, Kind: kind}
	if flag != nil {
		l.Effect, l.Guard, l.Reason = flag.effect, flag.guard.name, flag.reason
	}
	if t.options.ShowText {
		l.Text = excerpt(r)
	}
	return l
}

const excerptChars = 300

// excerpt returns the start of the last text that was checked.
func excerpt(r result) (text string) {
	checked := 0
	for request, err := range r.Requests {
		if checked++; checked < len(r.times) {
			continue
		}
		if err == nil {
			text = excerptOf(request.Text(view.Conversation).String)
		}
		break
	}
	return text
}

func excerptOf(whole string) string {
	whole = strings.TrimSpace(whole)
	start := fmt.Sprintf("%.*s", excerptChars, whole)
	if start != whole {
		return start + "…"
	}
	return start
}

func (t *tally) report() *Report {
	r := &t.Report
	r.OK, r.Overall, r.Latency = r.Sound(), r.Overall.metrics(), latencyOf(t.times)
	r.Files, r.Groups = groupsOf(t.files), groupsOf(t.groups)
	slices.SortFunc(r.Groups, func(a, b Group) int { return cmp.Or(b.Rows-a.Rows, strings.Compare(a.Name, b.Name)) })

	met := map[host.Stage]bool{}
	for key, g := range t.guards.values {
		met[key.stage] = met[key.stage] || g.reached.Rows > 0
	}
	for _, key := range t.guards.keys {
		g := t.guards.at(key)
		if !met[key.stage] {
			continue
		}
		guard := Guard{
			Stage: key.stage, Name: key.name, Action: strings.Join(g.actions, ", "),
			Metrics: g.reached.metrics(), Layer: g.layer(r.Overall.Rows),
		}
		for _, model := range g.tiers.keys {
			tier := g.tiers.at(model)
			guard.Tiers = append(guard.Tiers, Tier{
				Model: model, Rows: tier.reached.Rows, Layer: tier.layer(r.Overall.Rows),
				Suggestion: suggestFrom(tier.scores), scores: tier.scores,
			})
		}
		r.Guards = append(r.Guards, guard)
	}
	for i, d := range r.Disguises {
		r.Disguises[i].Rate = wilson(len(d.Through), d.Tried)
	}
	return r
}

func (l *layerTally) layer(rows int) Layer {
	return Layer{Settled: l.settled, Share: wilson(l.settled.Rows, rows), Accuracy: l.settled.accuracy(), Latency: latencyOf(l.times)}
}

func groupsOf(counts ordered[string, Counts]) []Group {
	groups := []Group{}
	for _, name := range counts.keys {
		groups = append(groups, Group{name, counts.at(name).metrics()})
	}
	return groups
}
