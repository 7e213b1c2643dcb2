package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A trial is a row and what was measured of it.
type trial struct {
	row
	runner  runner
	runtime string
	// flagged has the verdicts on the texts that the row is timed on: all, or a slow peer's prefix.
	flagged []bool
	// seconds has the time of each pass, by its number of texts. Our rows are also timed on their peers' prefixes.
	seconds map[int][]float64
	// pace is the seconds for one text in the latest pass.
	pace float64
	err  error
}

// warmUp is how many samples' time a row runs for untimed, which lets Node's compiler settle.
const warmUp = 4

const maxLaps = 1000

// measure gives the rows turns, one at a time, so that a slow spell of the machine falls on all of them.
func (b *bench) measure(ctx context.Context, chosen []row, texts []string) (trials []*trial) {
	for _, r := range chosen {
		fmt.Fprintln(b.progress, "warming up", r.name)
		t := &trial{row: r, seconds: map[int][]float64{}}
		trials = append(trials, t)
		if t.runner, t.err = b.start(ctx, t); t.err != nil {
			continue
		}
		defer t.runner.stop()
		if t.err = t.probe(); t.err == nil {
			t.err = b.warm(t, texts)
		}
		if ctx.Err() != nil {
			return nil
		}
	}
	for round := range b.rounds {
		fmt.Fprintf(b.progress, "round %d of %d\n", round+1, b.rounds)
		for _, t := range trials {
			for _, count := range t.counts(trials) {
				if t.err == nil {
					var seconds []float64
					seconds, t.err = t.repeat(count, b.sample.Seconds())
					t.seconds[count] = append(t.seconds[count], seconds...)
				}
			}
		}
	}
	for _, t := range trials {
		if b.profile != "" && t.kind == library && t.err == nil {
			t.err = t.profile(b.profile)
		}
	}
	return trials
}

// profile runs a row once more, untimed, for long enough to give the profiler some hundred samples.
func (t *trial) profile(dir string) error {
	const seconds = 5
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	count := len(t.flagged)
	laps := 1 + int(seconds/(t.pace*float64(count)))
	_, err := t.runner.run(order{Count: count, Laps: laps, Profile: filepath.Join(dir, t.name+".prof")})
	return err
}

// probe keeps a row that is set up wrongly, and so does less work or refuses everything, out of the table.
func (t *trial) probe() error {
	texts := append([]string{cleanProbe}, t.task.probes...)
	p, err := t.runner.run(order{Texts: texts, Count: len(texts), Laps: 1})
	if err != nil {
		return fmt.Errorf("would not run: %w", err)
	}
	for i, text := range texts {
		if i >= len(p.Flagged) || p.Flagged[i] != (i > 0) {
			return fmt.Errorf("gave the wrong verdict on the probe %q", text)
		}
	}
	return nil
}

func (b *bench) warm(t *trial, texts []string) error {
	first := order{Texts: texts, Count: len(texts), Laps: 1}
	if t.isPeer() {
		first.Budget = b.budget.Seconds()
	}
	p, err := t.runner.run(first)
	if err != nil {
		return err
	}
	t.flagged = p.Flagged
	t.pace = p.Seconds / float64(len(t.flagged))
	_, err = t.repeat(len(t.flagged), warmUp*b.sample.Seconds()-p.Seconds)
	return err
}

// repeat runs whole passes over the first count texts until they have taken that long.
func (t *trial) repeat(count int, least float64) (seconds []float64, err error) {
	for left := least; left > 0; {
		// A small file is gone over several times in one order, so that the cost of waking up does not count.
		laps := int(min(max(least/5/(t.pace*float64(count)), 1), maxLaps))
		p, err := t.runner.run(order{Count: count, Laps: laps})
		if err != nil {
			return nil, err
		}
		if !slices.Equal(p.Flagged, slices.Repeat(t.flagged[:count], laps)) {
			return nil, fmt.Errorf("changed a verdict between two passes over the same %d texts", count)
		}
		seconds, left = append(seconds, p.Seconds/float64(laps)), left-p.Seconds
		t.pace = p.Seconds / float64(laps*count)
	}
	return seconds, nil
}

// counts lists the prefixes that a row is timed on: its own, and those of the rows compared with it.
func (t *trial) counts(trials []*trial) (counts []int) {
	for _, other := range trials {
		if other.err == nil && (other == t || slices.Contains(other.against, t.name)) {
			counts = append(counts, len(other.flagged))
		}
	}
	slices.Sort(counts)
	counts = slices.Compact(counts)
	slices.Reverse(counts)
	return counts
}
