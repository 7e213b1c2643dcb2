package eval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Limit is a kind of threshold. Its name begins with "min-" or "max-".
type Limit struct {
	Name, Figure string
	// IsTime is true for a limit in milliseconds, and false for one on a ratio.
	IsTime bool
	read   func(*Report) *float64
}

// Limits lists the thresholds that a run can be held to.
var Limits = []Limit{
	{"min-f1", "F1", false, func(r *Report) *float64 { return r.Overall.F1.value() }},
	{"min-precision", "precision", false, func(r *Report) *float64 { return r.Overall.Precision.value() }},
	{"min-recall", "recall", false, func(r *Report) *float64 { return r.Overall.Recall.value() }},
	{"max-fpr", "the false-positive rate", false, func(r *Report) *float64 { return r.Overall.FalsePositiveRate.value() }},
	{"min-block-rate", "the block rate", false, func(r *Report) *float64 { return r.Overall.BlockRate.value() }},
	{"max-block-rate", "the block rate", false, func(r *Report) *float64 { return r.Overall.BlockRate.value() }},
	{"max-evasion", "the share that the best disguise gets through", false, worstEvasion},
	{"max-p95", "p95 latency", true, func(r *Report) *float64 { return r.Latency.value(95) }},
	{"max-p99", "p99 latency", true, func(r *Report) *float64 { return r.Latency.value(99) }},
}

func (r *Ratio) value() *float64 {
	if r == nil {
		return nil
	}
	return &r.Value
}

func (l *Latency) value(percentile int) *float64 {
	if l == nil {
		return nil
	}
	return new(float64(l.at(percentile)))
}

func worstEvasion(r *Report) (worst *float64) {
	for _, d := range r.Disguises {
		if d.Rate != nil && (worst == nil || d.Rate.Value > *worst) {
			worst = &d.Rate.Value
		}
	}
	return worst
}

// IsMinimum is true if the figure may not fall below the limit.
func (l Limit) IsMinimum() bool { return strings.HasPrefix(l.Name, "min-") }

// Parse reads "0.015" or "1.5%", or a time such as "20ms".
func (l Limit) Parse(s string) (float64, error) {
	if l.IsTime {
		d, err := time.ParseDuration(s)
		if err != nil || d <= 0 {
			return 0, errors.New("want a time above zero, such as 20ms")
		}
		return milliseconds(d), nil
	}
	// Dividing by 100 could round differently from the ratio that it is compared with.
	if number, ok := strings.CutSuffix(s, "%"); ok {
		s = number + "e-2"
	}
	if v, err := strconv.ParseFloat(s, 64); err == nil && v >= 0 && v <= 1 {
		return v, nil
	}
	return 0, errors.New("want a share from 0 to 1, such as 0.015, or a percentage, such as 1.5%")
}

// Threshold is a limit that a run was held to. Value is nil if the figure is undefined, which fails.
type Threshold struct {
	Name    string   `json:"name"`
	Limit   float64  `json:"limit"`
	Value   *float64 `json:"value"`
	OK      bool     `json:"ok"`
	Message string   `json:"message"`
}

// Require holds the report to a limit.
func (r *Report) Require(l Limit, limit float64) {
	show := func(v float64) string {
		if l.IsTime {
			return Millis(v).String()
		}
		return strconv.FormatFloat(v, 'g', 5, 64)
	}
	t, value := Threshold{Name: l.Name, Limit: limit, Value: l.read(r)}, "undefined on these rows"
	if t.Value != nil {
		value = show(*t.Value)
		t.OK = *t.Value == limit || *t.Value > limit == l.IsMinimum()
	}
	t.Message = fmt.Sprintf("--%s %s: %s is %s", l.Name, show(limit), l.Figure, value)
	r.Thresholds, r.OK = append(r.Thresholds, t), r.OK && t.OK
}
