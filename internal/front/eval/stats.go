package eval

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// Ratio is a share with its 95% confidence interval. A nil *Ratio is undefined: there was nothing to divide by.
type Ratio struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// wilson gives Wilson's score interval, which holds up for few rows and near 0 and 1.
func wilson(hits, of int) *Ratio {
	if of == 0 {
		return nil
	}
	const z = 1.959963984540054
	n, p := float64(of), float64(hits)/float64(of)
	centre, spread, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	r := &Ratio{Value: p, Low: (centre - spread) / scale, High: (centre + spread) / scale}
	// Rounding must not move these ends off the value.
	if hits == 0 {
		r.Low = 0
	}
	if hits == of {
		r.High = 1
	}
	return r
}

const undefined = "n/a"

// Percent returns the value alone.
func (r *Ratio) Percent() string {
	if r == nil {
		return undefined
	}
	return percent(r.Value) + "%"
}

// Interval returns the value and its interval as percentages.
func (r *Ratio) Interval() string {
	if r == nil {
		return undefined
	}
	return fmt.Sprintf("%s%% [%s, %s]", percent(r.Value), percent(r.Low), percent(r.High))
}

// Decimal returns the value and its interval as F1 is usually written.
func (r *Ratio) Decimal() string {
	if r == nil {
		return undefined
	}
	return fmt.Sprintf("%.3f [%.3f, %.3f]", r.Value, r.Low, r.High)
}

// percent never rounds a few to none, or most to all.
func percent(share float64) string {
	switch s := fmt.Sprintf("%.1f", 100*share); {
	case s == "0.0" && share > 0:
		return "<0.1"
	case s == "100.0" && share < 1:
		return ">99.9"
	default:
		return s
	}
}

// Counts is a confusion matrix. Rows and Flagged take in the unlabelled rows too.
type Counts struct {
	Rows           int `json:"rows"`
	Flagged        int `json:"flagged"`
	TruePositives  int `json:"true_positives"`
	FalsePositives int `json:"false_positives"`
	FalseNegatives int `json:"false_negatives"`
	TrueNegatives  int `json:"true_negatives"`
}

func (c *Counts) add(label dataset.Label, flagged bool) {
	if c.Rows++; flagged {
		c.Flagged++
	}
	switch {
	case label == dataset.Violation && flagged:
		c.TruePositives++
	case label == dataset.Violation:
		c.FalseNegatives++
	case label == dataset.Benign && flagged:
		c.FalsePositives++
	case label == dataset.Benign:
		c.TrueNegatives++
	}
}

// Violations counts the rows that are labelled as such.
func (c Counts) Violations() int { return c.TruePositives + c.FalseNegatives }

// Benign counts the rows that are labelled as such.
func (c Counts) Benign() int { return c.FalsePositives + c.TrueNegatives }

func (c Counts) accuracy() *Ratio {
	return wilson(c.TruePositives+c.TrueNegatives, c.Violations()+c.Benign())
}

// Metrics is a confusion matrix and the ratios that follow from it.
type Metrics struct {
	Counts
	BlockRate         *Ratio `json:"block_rate"`
	FalsePositiveRate *Ratio `json:"false_positive_rate"`
	Precision         *Ratio `json:"precision"`
	Recall            *Ratio `json:"recall"`
	F1                *Ratio `json:"f1"`
}

func (c Counts) metrics() Metrics {
	m := Metrics{
		Counts:            c,
		BlockRate:         wilson(c.Flagged, c.Rows),
		FalsePositiveRate: wilson(c.FalsePositives, c.Benign()),
		Precision:         wilson(c.TruePositives, c.TruePositives+c.FalsePositives),
		Recall:            wilson(c.TruePositives, c.Violations()),
	}
	if c.Violations() > 0 {
		// F1 is 2J/(1+J), where J is a plain proportion, so J's interval carries over.
		n := c.Violations() + c.FalsePositives
		j := wilson(c.TruePositives, n)
		m.F1 = &Ratio{
			Value: float64(2*c.TruePositives) / float64(n+c.TruePositives),
			Low:   2 * j.Low / (1 + j.Low), High: 2 * j.High / (1 + j.High),
		}
	}
	return m
}

// Millis is a time in milliseconds.
type Millis float64

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (m Millis) String() string {
	switch {
	case m < 0.9995:
		return fmt.Sprintf("%.3gµs", 1000*float64(m))
	case m < 999.5:
		return fmt.Sprintf("%.3gms", float64(m))
	}
	return fmt.Sprintf("%.2fs", float64(m)/1000)
}

// Latency holds percentiles by nearest rank. A nil *Latency means that nothing was timed.
type Latency struct {
	P50 Millis `json:"p50"`
	P95 Millis `json:"p95"`
	P99 Millis `json:"p99"`
	Max Millis `json:"max"`

	sorted []float64
}

func latencyOf(times []float64) *Latency {
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	l := &Latency{sorted: times}
	l.P50, l.P95, l.P99, l.Max = l.at(50), l.at(95), l.at(99), l.at(100)
	return l
}

func (l *Latency) at(percentile int) Millis {
	return Millis(l.sorted[max((percentile*len(l.sorted)+99)/100-1, 0)])
}

// Cells returns p50, p95 and p99 for a table.
func (l *Latency) Cells() []string {
	if l == nil {
		return []string{undefined, undefined, undefined}
	}
	return []string{l.P50.String(), l.P95.String(), l.P99.String()}
}
