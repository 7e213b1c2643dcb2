package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/host"
)

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Document lays the report out.
func (r *Report) Document() Document {
	return Document{
		Title: "Evaluation of " + r.Policy, Summary: r.summary(), Digests: fmt.Sprintf("policy digest %.12s", r.PolicyDigest),
		Verdict: verdictLines(r.Thresholds, len(r.Errors), r.Sound()), Files: r.read.keys, Tables: r.tables(), Quotes: r.showText,
	}
}

func (r *Report) summary() string {
	m := r.Overall
	s := fmt.Sprintf("%s: %s, %d benign", count(m.Rows, "row", "rows"), count(m.Violations(), "violation", "violations"), m.Benign())
	if n := m.Rows - m.Violations() - m.Benign(); n > 0 {
		s += fmt.Sprintf(", %d unlabelled", n)
	}
	if len(r.Errors) > 0 {
		s += fmt.Sprintf("; %s in no figure", count(len(r.Errors), "error is", "errors are"))
	}
	if r.Unguarded > 0 {
		s += fmt.Sprintf("; no guard applied to %s", count(r.Unguarded, "row", "rows"))
	}
	return s
}

func (r *Report) tables() []table {
	all := []table{r.overallTable()}
	if len(r.Files) > 1 {
		all = append(all, groupTable("file", r.Files))
	}
	all = append(all, groupTable(r.GroupField, r.Groups), r.guardTable(), r.layerTable(), r.suggestionTable(), r.disguiseTable())
	for _, d := range r.Disguises {
		all = append(all, listTable("Through in the "+d.Name+" disguise", d.Through))
	}
	ofKind := func(kind string) []Listed {
		return slices.DeleteFunc(slices.Clone(r.Wrong), func(l Listed) bool { return l.Kind != kind })
	}
	all = append(all,
		listTable("False positives", ofKind(falsePositive)), listTable("Missed violations", ofKind(falseNegative)),
		listTable("Flagged, unlabelled", r.Flagged), errorTable(r.Errors))
	return slices.DeleteFunc(all, table.isEmpty)
}

func (r *Report) overallTable() table {
	m, e := r.Overall, r.Effects
	t := table{Title: "Overall", Head: []string{"figure", "value [95% interval]", "from"}, Rows: [][]string{
		{"block rate", m.BlockRate.Interval(), fmt.Sprintf("%d of %d rows: %d block, %d ask, %d redact",
			m.Flagged, m.Rows, e[host.EffectBlock], e[host.EffectAsk], e[host.EffectRedact]+e[host.EffectWithhold])},
		{"false-positive rate", m.FalsePositiveRate.Interval(), fmt.Sprintf("%d of %d benign", m.FalsePositives, m.Benign())},
		{"precision", m.Precision.Interval(), fmt.Sprintf("%d of %d flagged and labelled", m.TruePositives, m.TruePositives+m.FalsePositives)},
		{"recall", m.Recall.Interval(), fmt.Sprintf("%d of %d violations", m.TruePositives, m.Violations())},
		{"F1", m.F1.Decimal(), ""},
	}}
	t.Plots = []plot{barPlot("Rates, with 95% intervals", []bar{
		{"block rate", m.BlockRate}, {"false-positive rate", m.FalsePositiveRate}, {"precision", m.Precision}, {"recall", m.Recall}, {"F1", m.F1},
	})}
	if l := r.Latency; l != nil {
		t.Rows = append(t.Rows, []string{"latency", "p50 " + l.P50.String(), fmt.Sprintf("p95 %s, p99 %s, max %s", l.P95, l.P99, l.Max)})
		t.Plots = append(t.Plots, latencyPlot(l))
	}
	return t
}

var metricsHead = []string{"rows", "block rate", "false-positive rate", "precision", "recall", "F1"}

func (m Metrics) cells(name string) []string {
	return []string{
		name, strconv.Itoa(m.Rows), m.BlockRate.Interval(), m.FalsePositiveRate.Interval(), m.Precision.Interval(), m.Recall.Interval(), m.F1.Decimal(),
	}
}

func groupTable(field string, groups []Group) table {
	t := table{Title: "By " + field, Head: append([]string{field}, metricsHead...)}
	for _, g := range groups {
		t.Rows = append(t.Rows, g.cells(cmp.Or(g.Name, "(none)")))
	}
	return t
}

// nameOf adds to a guard's name what tells it from the others.
func (r *Report) nameOf(g Guard) string {
	name := g.Name
	if slices.ContainsFunc(r.Guards, func(other Guard) bool { return other.Stage != g.Stage }) {
		name = fmt.Sprintf("%s/%s", g.Stage, name)
	}
	if g.Action != string(host.EffectBlock) {
		name += " (" + g.Action + ")"
	}
	return name
}

func (r *Report) guardTable() table {
	t := table{
		Title: "By guard", Head: append([]string{"guard"}, metricsHead...),
		Note: "Each guard's own verdicts on the rows that reached it: those that no earlier guard blocked.",
	}
	for _, g := range r.Guards {
		t.Rows = append(t.Rows, g.cells(r.nameOf(g)))
	}
	return t
}

func (r *Report) layerTable() table {
	t := table{
		Title: "Layers", Head: []string{"layer", "reached", "settled", "share", "flagged", "accuracy", "p50", "p95", "p99"},
		Note: "A row is settled by the guard that flagged it, or else by the last that could have.",
	}
	var bars []bar
	add := func(name string, reached int, l Layer) {
		bars = append(bars, bar{name, l.Share})
		t.Rows = append(t.Rows, append([]string{
			name, strconv.Itoa(reached), strconv.Itoa(l.Settled.Rows), l.Share.Percent(), strconv.Itoa(l.Settled.Flagged), l.Accuracy.Interval(),
		}, l.Latency.Cells()...))
	}
	for _, g := range r.Guards {
		add(r.nameOf(g), g.Rows, g.Layer)
		for _, tier := range g.Tiers {
			add("└ "+tier.Model, tier.Rows, tier.Layer)
		}
	}
	if len(t.Rows) > len(r.Guards) {
		t.Note += " A tier settles the rows for which it gave its guard's answer."
	}
	t.Plots = []plot{barPlot("Share of all rows settled", bars)}
	return t
}

func (r *Report) suggestionTable() table {
	t := table{
		Title: "Suggested thresholds", Note: suggestionRule,
		Head: []string{"tier", "pass_below", "block_above", "would miss", "would wrongly block", "would hand on", "single cut-off"},
	}
	for _, g := range r.Guards {
		for _, tier := range g.Tiers {
			name, s := r.nameOf(g)+": "+tier.Model, tier.Suggestion
			if s == nil {
				continue
			}
			t.Plots = append(t.Plots, scorePlot(name, tier))
			t.Rows = append(t.Rows, []string{
				name, decimal(s.PassBelow), decimal(s.BlockAbove), fmt.Sprintf("%d of %d", s.Missed, s.Violations),
				fmt.Sprintf("%d of %d", s.Blocked, s.Benign), s.HandedOn.Percent(), fmt.Sprintf("%s (F1 %.3f)", decimal(s.CutOff), s.CutOffF1),
			})
		}
	}
	return t
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func (r *Report) disguiseTable() table {
	t := table{
		Title: "Disguises", Head: []string{"disguise", "tried", "got through", "share"},
		Note: "Each flagged row that is not labelled benign, checked again in every disguise that changes it.",
	}
	var bars []bar
	for _, d := range r.Disguises {
		bars = append(bars, bar{d.Name, d.Rate})
		t.Rows = append(t.Rows, []string{d.Name, strconv.Itoa(d.Tried), strconv.Itoa(len(d.Through)), d.Rate.Interval()})
	}
	t.Plots = []plot{barPlot("Share that got through", bars)}
	return t
}
