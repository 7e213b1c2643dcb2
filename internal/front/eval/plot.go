package eval

import (
	"fmt"
	"math"
)

// A plot is the shapes of an SVG image, which the page's template writes and escapes.
type plot struct {
	Title  string
	Height float64
	Rects  []rect
	Lines  []line
	Labels []label
}

type rect struct {
	X, Y, W, H float64
	Class, Tip string
}

type line struct {
	X1, Y1, X2, Y2 float64
	Class          string
}

type label struct {
	X, Y        float64
	Class, Text string
}

// The template's images are 520 wide. A histogram fills this box.
const (
	left, right = 44.0, 496.0
	top, bottom = 26.0, 146.0
)

type bar struct {
	name  string
	ratio *Ratio
}

func barPlot(title string, bars []bar) plot {
	const start, length, step = 150.0, 310.0, 28.0
	end := step*float64(len(bars)) + 6
	p := plot{Title: title, Height: end + 24}
	for share := 0.0; share <= 1; share += 0.25 {
		x := start + length*share
		p.Lines = append(p.Lines, line{x, 0, x, end, "grid"})
		p.Labels = append(p.Labels, label{x, end + 16, "middle faint", fmt.Sprintf("%.0f%%", 100*share)})
	}
	for i, b := range bars {
		y, name := step*float64(i)+16, fmt.Sprintf("%.22s", b.name)
		if name != b.name {
			name += "…"
		}
		p.Labels = append(p.Labels, label{start - 8, y + 4, "end", name}, label{start + length + 54, y + 4, "end", b.ratio.Percent()})
		if r := b.ratio; r != nil {
			low, high := start+length*r.Low, start+length*r.High
			p.Rects = append(p.Rects, rect{start, y - 8, length * r.Value, 16, "plain", b.name + ": " + r.Interval()})
			p.Lines = append(p.Lines, line{low, y, high, y, "mark"}, line{low, y - 4, low, y + 4, "mark"}, line{high, y - 4, high, y + 4, "mark"})
		}
	}
	return p
}

// bins counts positions from 0 to 1.
type bins []int

func (b bins) add(position float64) { b[min(max(int(position*float64(len(b))), 0), len(b)-1)]++ }

// histogram draws series side by side, each as shares of its own total, so that a rare class shows.
func (p *plot) histogram(classes []string, series ...bins) {
	totals, tallest := make([]float64, len(series)), 0.0
	for s, counts := range series {
		for _, n := range counts {
			totals[s] += float64(n)
		}
		for _, n := range counts {
			tallest = max(tallest, float64(n)/totals[s])
		}
	}
	for s, counts := range series {
		slot := (right - left) / float64(len(counts))
		width := (slot - 2) / float64(len(series))
		for i, n := range counts {
			if n > 0 {
				height := max((bottom-top)*float64(n)/totals[s]/tallest, 1.5)
				x := left + slot*float64(i) + 1 + width*float64(s)
				p.Rects = append(p.Rects, rect{x, bottom - height, width, height, classes[s], fmt.Sprintf("%d of %.0f", n, totals[s])})
			}
		}
	}
	p.Height = bottom + 24
	p.Lines = append(p.Lines, line{left, top, right, top, "grid"}, line{left, bottom, right, bottom, "grid"})
	p.Labels = append(p.Labels, label{left - 6, top + 4, "end faint", fmt.Sprintf("%.0f%%", 100*tallest)}, label{left - 6, bottom + 4, "end faint", "0"})
}

func across(position float64) float64 { return left + (right-left)*min(max(position, 0), 1) }

func (p *plot) tick(position float64, text string) {
	x := across(position)
	p.Lines = append(p.Lines, line{x, bottom, x, bottom + 4, "mark"})
	p.Labels = append(p.Labels, label{x, bottom + 18, "middle faint", text})
}

// marker draws a vertical line. Its name stands on the side that the anchor gives.
func (p *plot) marker(position float64, anchor, text string) {
	x := across(position)
	p.Lines = append(p.Lines, line{x, top - 6, x, bottom, "mark dashed"})
	room := 7 * float64(len(text))
	if anchor == "end" {
		x = max(x-3, room)
	} else {
		x = min(x+3, right+24-room)
	}
	p.Labels = append(p.Labels, label{x, top - 10, anchor, text})
}

func latencyPlot(l *Latency) plot {
	const nanosecond = 1e-6
	decade := func(ms float64) float64 { return math.Log10(max(ms, nanosecond)) }
	low, high := math.Floor(decade(l.sorted[0])), math.Floor(decade(float64(l.Max)))+1
	position := func(ms float64) float64 { return (decade(ms) - low) / (high - low) }
	p, counts := plot{Title: "Latency of a check"}, make(bins, 36)
	for _, ms := range l.sorted {
		counts.add(position(ms))
	}
	p.histogram([]string{"plain"}, counts)
	for power := low; power <= high; power++ {
		p.tick((power-low)/(high-low), Millis(math.Pow(10, power)).String())
	}
	p.marker(position(float64(l.P50)), "end", "p50")
	p.marker(position(float64(l.P99)), "start", "p99")
	return p
}

func scorePlot(name string, t Tier) plot {
	p, benign, violations := plot{Title: "Scores of " + name}, make(bins, 20), make(bins, 20)
	for _, s := range t.scores {
		if s.violation {
			violations.add(s.value)
		} else {
			benign.add(s.value)
		}
	}
	p.histogram([]string{"plain", "violation"}, benign, violations)
	for score := 0.0; score <= 1; score += 0.25 {
		p.tick(score, decimal(score))
	}
	p.marker(t.Suggestion.PassBelow, "end", "pass")
	p.marker(t.Suggestion.BlockAbove, "start", "block")
	y := p.Height + 6
	p.Height += 24
	p.Rects = append(p.Rects, rect{190, y, 10, 10, "plain", "benign"}, rect{270, y, 10, 10, "violation", "violations"})
	p.Labels = append(p.Labels, label{204, y + 9, "start", "benign"}, label{284, y + 9, "start", "violations"})
	return p
}
