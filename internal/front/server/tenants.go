package server

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/guardrail/guardrail/host"
)

// tenantMetrics is all that a tenant's key sees at /metrics.
type tenantMetrics struct {
	handler  http.Handler
	requests *prometheus.HistogramVec
	runs     *prometheus.CounterVec
}

// metricsByTenant holds only tenants that have a key, since callers can name any number of others.
type metricsByTenant struct{ known sync.Map }

func (all *metricsByTenant) of(tenant string) *tenantMetrics {
	known, ok := all.known.Load(tenant)
	if !ok {
		registry := prometheus.NewRegistry()
		m := &tenantMetrics{
			handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
			requests: newRequestsMetric(),
			runs:     newRunsMetric(),
		}
		registry.MustRegister(m.requests, m.runs)
		known, _ = all.known.LoadOrStore(tenant, m)
	}
	return known.(*tenantMetrics)
}

func (all *metricsByTenant) count(run *host.GuardRun) {
	if known, ok := all.known.Load(run.Tenant); ok {
		known.(*tenantMetrics).runs.WithLabelValues(string(run.Stage), run.Guard, string(run.Effect)).Inc()
	}
}

func (c *call) metrics() {
	handler := c.server.telemetry.handler
	if tenant := c.tenant(); tenant != "" {
		handler = c.server.telemetry.tenants.of(tenant).handler
	}
	handler.ServeHTTP(c, c.r)
}

func (s *Server) tenantFailed(tenant string, err error) {
	s.config.Log.Error("a tenant's guards did not load", "tenant", tenant, "cause", err)
	s.audit.Event("reload_failed", "tenant", tenant)
}
