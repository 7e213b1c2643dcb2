package main

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

type report struct {
	File    string  `json:"file"`
	Texts   int     `json:"texts"`
	Empty   int     `json:"empty_texts_left_out"`
	KiB     float64 `json:"kib"`
	Machine string  `json:"machine"`
	Pinned  bool    `json:"pinned"`
	// Results has a second entry for a row of ours, with fewer texts, for each prefix that a peer ran on.
	Results []result  `json:"results"`
	Failed  []failure `json:"failed"`
}

type failure struct {
	Row     string `json:"row"`
	Release string `json:"release,omitempty"`
	Error   string `json:"error"`
}

type result struct {
	Row     string `json:"row"`
	Task    string `json:"task"`
	Release string `json:"release,omitempty"`
	Runtime string `json:"runtime,omitempty"`
	Texts   int    `json:"texts"`
	Passes  int    `json:"passes"`
	// Median is the median pass in microseconds per KiB, and Best the fastest.
	Median float64 `json:"us_per_kib"`
	Best   float64 `json:"best_us_per_kib"`
	// Ratios divides Median by other rows' on the same texts.
	Ratios  []ratio `json:"ratios,omitempty"`
	Flagged int     `json:"flagged"`
	// Differs counts the texts on which our row for the same task gives the other verdict.
	Differs  *int      `json:"differs,omitempty"`
	Accuracy *accuracy `json:"accuracy,omitempty"`
}

type ratio struct {
	To    string  `json:"to"`
	Times float64 `json:"times"`
}

type accuracy struct {
	// Precision is nil if no labelled text was flagged.
	Precision *float64 `json:"precision"`
	Recall    float64  `json:"recall"`
	F1        float64  `json:"f1"`
}

func newReport(b *bench, c corpus, trials []*trial) report {
	r := report{
		File: filepath.Base(b.file), Texts: len(c.texts), Empty: c.empty, KiB: kibibytes(c.texts),
		Machine: fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH), Pinned: b.pin != nil,
		Results: []result{}, Failed: []failure{},
	}
	measured := map[string]*trial{}
	for _, t := range trials {
		if t.err != nil {
			r.Failed = append(r.Failed, failure{t.name, t.release, t.err.Error()})
			continue
		}
		measured[t.name] = t
		for _, count := range t.counts(trials) {
			r.Results = append(r.Results, t.result(c, count, measured))
		}
	}
	return r
}

func (t *trial) result(c corpus, count int, measured map[string]*trial) result {
	seconds, flagged, scale := t.seconds[count], t.flagged[:count], 1e6/kibibytes(c.texts[:count])
	r := result{
		Row: t.name, Task: t.task.title, Release: t.release, Runtime: t.runtime, Texts: count, Passes: len(seconds),
		Median: median(seconds) * scale, Best: slices.Min(seconds) * scale,
		Flagged: differences(flagged, make([]bool, count)),
	}
	if t.kind != floor {
		r.Accuracy = score(flagged, c.labels)
	}
	for i, name := range t.against {
		other := measured[name]
		if other == nil || len(other.seconds[count]) == 0 {
			continue
		}
		r.Ratios = append(r.Ratios, ratio{name, median(seconds) / median(other.seconds[count])})
		if i == 0 && other.kind != floor {
			r.Differs = new(differences(flagged, other.flagged))
		}
	}
	return r
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func differences(prefix, other []bool) (count int) {
	for i, flagged := range prefix {
		if flagged != other[i] {
			count++
		}
	}
	return count
}

// score is nil unless some text is labelled a violation. Unlabelled texts do not count.
func score(flagged []bool, labels []dataset.Label) *accuracy {
	var found, missed, falseAlarms float64
	for i, flag := range flagged {
		switch {
		case labels[i] == dataset.Violation && flag:
			found++
		case labels[i] == dataset.Violation:
			missed++
		case labels[i] == dataset.Benign && flag:
			falseAlarms++
		}
	}
	if found+missed == 0 {
		return nil
	}
	a := &accuracy{Recall: found / (found + missed), F1: 2 * found / (2*found + missed + falseAlarms)}
	if found+falseAlarms > 0 {
		a.Precision = new(found / (found + falseAlarms))
	}
	return a
}

func (r report) incomplete() error {
	if len(r.Failed) > 0 {
		return fmt.Errorf("%d of the rows could not be measured; --skip leaves a row out", len(r.Failed))
	}
	return nil
}

func (r report) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	pinned := "each row pinned to one core"
	if !r.Pinned {
		pinned = "NOT pinned to a core, since taskset is missing"
	}
	fmt.Fprintf(w, "%s: %d texts, %.1f KiB; %s; %s\n", r.File, r.Texts, r.KiB, r.Machine, pinned)
	if r.Empty > 0 {
		fmt.Fprintf(w, "empty texts left out: %d\n", r.Empty)
	}
	fmt.Fprintln(w, "\ntask\trow\ttexts\tµs/KiB\tbest\tflagged\tdiffers\tprecision\trecall\tF1\ttime against")
	var task, releases string
	for _, m := range r.Results {
		title := m.Task
		if title == task {
			title = ""
		}
		task = m.Task
		fmt.Fprintf(w, "%s\t%s\n", title, strings.Join(m.cells(r.Texts), "\t"))
		if m.Release != "" {
			releases += fmt.Sprintf("%s: %s on %s\n", m.Row, m.Release, m.Runtime)
		}
	}
	if releases != "" {
		fmt.Fprint(w, "\n", releases)
	}
	for _, f := range r.Failed {
		fmt.Fprintf(w, "\nNOT MEASURED: %s: %s\n", strings.TrimSpace(f.Row+" "+f.Release), f.Error)
	}
	return w.Flush()
}

func (m result) cells(all int) []string {
	texts, differs, precision, recall, f1 := "all", "-", "-", "-", "-"
	if m.Texts < all {
		texts = fmt.Sprintf("first %d", m.Texts)
	}
	if m.Differs != nil {
		differs = fmt.Sprint(*m.Differs)
	}
	if a := m.Accuracy; a != nil {
		recall, f1 = fmt.Sprintf("%.3f", a.Recall), fmt.Sprintf("%.3f", a.F1)
		if a.Precision != nil {
			precision = fmt.Sprintf("%.3f", *a.Precision)
		}
	}
	var ratios []string
	for _, r := range m.Ratios {
		ratios = append(ratios, fmt.Sprintf("%.1f× %s", r.Times, r.To))
	}
	if ratios == nil {
		ratios = []string{"-"}
	}
	return []string{
		m.Row, texts, fmt.Sprintf("%.1f", m.Median), fmt.Sprintf("%.1f", m.Best),
		fmt.Sprintf("%d (%.1f%%)", m.Flagged, 100*float64(m.Flagged)/float64(m.Texts)),
		differs, precision, recall, f1, strings.Join(ratios, ", "),
	}
}
