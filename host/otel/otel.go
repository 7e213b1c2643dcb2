// Package otel reports each run of a guard to OpenTelemetry, as a span and as metrics.
//
//	observe, err := otel.Observe(tracerProvider, meterProvider)
//	h, err := host.Load(ctx, "guardrail.toml", observe)
//
// Nothing that it reports comes from the checked text, or from a guard's reason, which could quote that.
package otel

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"

	"github.com/guardrail/guardrail/host"
)

const scope = "github.com/guardrail/guardrail/host/otel"

// buckets span a pattern match and a call to a model, in seconds.
var buckets = []float64{0.00001, 0.00005, 0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10}

type observer struct {
	tracer   trace.Tracer
	runs     metric.Int64Counter
	duration metric.Float64Histogram
	// known maps a series to its labels, since building those costs more than recording.
	known sync.Map
}

type series struct {
	stage  host.Stage
	guard  string
	effect host.Effect
}

type labels struct {
	add    []metric.AddOption
	record []metric.RecordOption
}

// Observe returns the option that makes a host report to the providers, either of which may be nil.
// A span is a child of the one in the check's context. The metrics are guardrail.guard.runs and
// guardrail.guard.duration, by stage, guard and effect. Tenants are unbounded, so only spans name them.
func Observe(traces trace.TracerProvider, metrics metric.MeterProvider) (host.Option, error) {
	o := &observer{}
	if traces != nil {
		o.tracer = traces.Tracer(scope)
	}
	if metrics == nil {
		metrics = metricnoop.NewMeterProvider()
	}
	meter := metrics.Meter(scope)
	var errRuns, errDuration error
	o.runs, errRuns = meter.Int64Counter("guardrail.guard.runs", metric.WithUnit("{run}"),
		metric.WithDescription("Runs of a guard, by what the policy made of each."))
	o.duration, errDuration = meter.Float64Histogram("guardrail.guard.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a run of a guard took."), metric.WithExplicitBucketBoundaries(buckets...))
	return host.WithObserver(o.observe), errors.Join(errRuns, errDuration)
}

func (o *observer) observe(ctx context.Context, run host.GuardRun) {
	key := series{run.Stage, run.Guard, run.Effect}
	found, ok := o.known.Load(key)
	if !ok {
		set := metric.WithAttributeSet(attribute.NewSet(
			attribute.String("stage", string(run.Stage)), attribute.String("guard", run.Guard), attribute.String("effect", string(run.Effect))))
		found, _ = o.known.LoadOrStore(key, &labels{[]metric.AddOption{set}, []metric.RecordOption{set}})
	}
	o.runs.Add(ctx, 1, found.(*labels).add...)
	o.duration.Record(ctx, run.Duration.Seconds(), found.(*labels).record...)
	if o.tracer != nil {
		o.trace(ctx, run)
	}
}

func (o *observer) trace(ctx context.Context, run host.GuardRun) {
	_, span := o.tracer.Start(ctx, "guardrail "+string(run.Stage)+" "+run.Guard, trace.WithTimestamp(run.Start))
	if span.IsRecording() {
		span.SetAttributes(
			attribute.String("guardrail.stage", string(run.Stage)),
			attribute.String("guardrail.guard", run.Guard),
			attribute.String("guardrail.verdict", string(run.Verdict)),
			attribute.String("guardrail.effect", string(run.Effect)),
			attribute.Int("guardrail.findings", len(run.Spans)),
			attribute.String("guardrail.tenant", run.Tenant),
			attribute.String("guardrail.run_id", run.RunID),
			attribute.String("guardrail.policy", run.PolicyDigest),
		)
		// A block is the guard doing its job, so only a failure is an error.
		if run.Err != nil {
			span.SetStatus(codes.Error, "the guard failed")
		}
	}
	span.End(trace.WithTimestamp(run.Start.Add(run.Duration)))
}
