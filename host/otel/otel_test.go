package otel_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/host/otel"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

func load(t *testing.T, observe host.Option, err error) *host.Host {
	if err != nil {
		t.Fatal(err)
	}
	return hosttest.Load(t, "[[input]]\nguard = 'chatty'", nil, observe,
		host.WithGuard("chatty", func(_ context.Context, s host.Subject) (host.Result, error) {
			if s.Text() == "zebra crash" {
				return host.Result{}, errors.New(s.Text())
			}
			return host.Result{Block: true, Reason: s.Text()}, nil
		}))
}

func TestEachRunIsASpanThatQuotesNothing(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	traces := trace.NewTracerProvider(trace.WithSpanProcessor(recorder))
	observe, err := otel.Observe(traces, nil)
	h := load(t, observe, err)
	ctx, parent := traces.Tracer("app").Start(t.Context(), "answer")
	h.Check(ctx, hosttest.Input("zebra"))
	h.Check(ctx, hosttest.Input("zebra crash"))

	for i, want := range []codes.Code{codes.Unset, codes.Error} {
		span := recorder.Ended()[i]
		all := fmt.Sprint(span.Attributes(), span.Status(), span.Events())
		if span.Name() != "guardrail input chatty" || span.Parent().SpanID() != parent.SpanContext().SpanID() || span.Status().Code != want ||
			!strings.Contains(all, h.Policy().Digest) || strings.Contains(all, "zebra") {
			t.Errorf("span %d is %s: %s", i, span.Name(), all)
		}
	}
}

func TestRunsAreCountedByEffect(t *testing.T) {
	reader := metric.NewManualReader()
	observe, err := otel.Observe(nil, metric.NewMeterProvider(metric.WithReader(reader)))
	h := load(t, observe, err)
	for _, text := range []string{"one", "two", "zebra crash"} {
		h.Check(t.Context(), hosttest.Input(text))
	}
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	got := map[string]int64{}
	for _, point := range collected.ScopeMetrics[0].Metrics[0].Data.(metricdata.Sum[int64]).DataPoints {
		effect, _ := point.Attributes.Value("effect")
		got[effect.AsString()] = point.Value
	}
	if want := "map[block:2 error:1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
