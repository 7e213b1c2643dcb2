package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/host/otel"
	"github.com/guardrail/guardrail/internal/engine/chain"
)

type telemetry struct {
	// traceRuns gives each run of a guard a span, if there is a tracer.
	traceRuns host.Option
	handler   http.Handler
	tracer    trace.Tracer
	requests  *prometheus.HistogramVec
	reloads   *prometheus.CounterVec
	guards    *guardMetrics
	tenants   metricsByTenant
}

func newRequestsMetric() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "guardrail_request_duration_seconds", Help: "Time to answer a request, the upstream's included.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
	}, []string{"route", "status"})
}

func newTelemetry(s *Server) (*telemetry, error) {
	registry := prometheus.NewRegistry()
	t := &telemetry{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: newRequestsMetric(),
		guards:   newGuardMetrics(registry),
		reloads: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "guardrail_reloads_total", Help: "Reloads of the policy.",
		}, []string{"result"}),
	}
	gauge := func(name, help string, read func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	registry.MustRegister(t.requests, t.reloads, &s.trials, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("guardrail_active_requests", "Requests that count toward max_concurrent.", func() float64 { return float64(s.active.Load()) }),
		gauge("guardrail_reload_failed", "1 while an old policy serves because the files on disk do not load.", func() float64 {
			if s.reloadErr.Load() != nil {
				return 1
			}
			return 0
		}))
	registry.MustRegister(
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "guardrail_audit_diverted_total", Help: "Audit lines that standard output did not take.",
		}, func() float64 {
			diverted, _ := s.audit.Missed()
			return float64(diverted)
		}),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "guardrail_audit_lost_total", Help: "Audit lines that standard error did not take either.",
		}, func() float64 {
			_, lost := s.audit.Missed()
			return float64(lost)
		}))
	if s.config.Traces == nil {
		t.traceRuns = func(*chain.Options) {}
		return t, nil
	}
	t.tracer = s.config.Traces.Tracer("github.com/guardrail/guardrail/internal/front/server")
	var err error
	t.traceRuns, err = otel.Observe(s.config.Traces, nil)
	return t, err
}

func (t *telemetry) observe(_ context.Context, run host.GuardRun) {
	t.guards.count(&run)
	if run.Tenant != "" {
		t.tenants.count(&run)
	}
}

// start begins a request's span, under the caller's if it sent a traceparent header.
func (t *telemetry) start(c *call, r *http.Request) (ctx context.Context, finish func()) {
	ctx, began := r.Context(), time.Now()
	var span trace.Span
	if t.tracer != nil && c.route.access == callers {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
		ctx, span = t.tracer.Start(ctx, c.route.pattern, trace.WithSpanKind(trace.SpanKindServer))
	}
	return ctx, func() {
		t.requests.WithLabelValues(c.route.pattern, strconv.Itoa(c.status)).Observe(time.Since(began).Seconds())
		if tenant := c.tenant(); tenant != "" {
			t.tenants.of(tenant).requests.WithLabelValues(c.route.pattern, strconv.Itoa(c.status)).Observe(time.Since(began).Seconds())
		}
		if span != nil {
			span.SetAttributes(attribute.Int("http.response.status_code", c.status))
			span.End()
		}
	}
}
