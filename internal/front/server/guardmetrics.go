package server

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/guardrail/guardrail/host"
)

var guardLabels = []string{"stage", "guard", "effect"}

// guardMetrics counts and times the runs of guards. Through OpenTelemetry's meters, that costs more than most guards do.
type guardMetrics struct {
	runs      *prometheus.CounterVec
	durations *prometheus.HistogramVec
	// known maps a guardKey to its *guardSeries, since finding those by their labels costs more than recording.
	known sync.Map
}

type guardKey struct {
	stage  host.Stage
	guard  string
	effect host.Effect
}

type guardSeries struct {
	runs     prometheus.Counter
	duration prometheus.Observer
}

func newRunsMetric() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "guardrail_guard_runs_total", Help: "Runs of a guard, by what the policy made of each.",
	}, guardLabels)
}

func newGuardMetrics(registry *prometheus.Registry) *guardMetrics {
	m := &guardMetrics{
		runs: newRunsMetric(),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "guardrail_guard_duration_seconds", Help: "Time that a run of a guard took.",
			Buckets: []float64{0.00001, 0.00005, 0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10},
		}, guardLabels),
	}
	registry.MustRegister(m.runs, m.durations)
	return m
}

func (m *guardMetrics) count(run *host.GuardRun) {
	key := guardKey{run.Stage, run.Guard, run.Effect}
	known, ok := m.known.Load(key)
	if !ok {
		labels := []string{string(run.Stage), run.Guard, string(run.Effect)}
		known, _ = m.known.LoadOrStore(key, &guardSeries{m.runs.WithLabelValues(labels...), m.durations.WithLabelValues(labels...)})
	}
	series := known.(*guardSeries)
	series.runs.Inc()
	series.duration.Observe(run.Duration.Seconds())
}
