package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/front/trial"
)

// trials are what helps with changing the policy. They lie idle unless [server] sets shadow or capture.
type trials struct {
	shadow  *trial.Shadow
	capture *trial.Capture
}

func (s *Server) startTrials() {
	s.trials = trials{trial.NewShadow(s.host, s.shadowFile, s.config.Log), trial.NewCapture(s.config.Log)}
}

func (t trials) close() {
	t.shadow.Close()
	t.capture.Close()
}

func (s *Server) shadowFile() string {
	v, err := s.host.Pin()
	if err != nil {
		return ""
	}
	defer v.Release()
	return v.Settings().Server.Shadow
}

func captureFile(settings policy.Server) trial.File {
	return trial.File{Name: settings.Capture, Size: settings.CaptureSize}
}

func verifyCapture(settings policy.Server) error {
	if settings.Capture == "" {
		return nil
	}
	if err := captureFile(settings).Verify(); err != nil {
		return fmt.Errorf(`[server]: "capture": %w`, err)
	}
	return nil
}

// watchChecks keeps the exchange's checks for handOver, if anything wants them.
func (c *call) watchChecks(x *chain.Exchange) {
	if c.Server.Shadow != "" || c.Server.Capture != "" {
		c.watch = x.Watch()
	}
}

// handOver comes once the request is answered and nothing else will read its checks.
func (c *call) handOver() {
	if c.watch == nil || len(c.watch.Checks) == 0 {
		return
	}
	turn := trial.NewTurn(c.id, len(c.body), c.watch)
	if c.Server.Capture != "" {
		c.server.trials.capture.Add(turn, captureFile(c.Server))
	}
	if c.Server.Shadow != "" {
		c.server.trials.shadow.Add(turn, c.r.Context().Err() != nil)
	}
}

// watchShadow is Watch for the candidate, whose slow load must not hold up a reload of the live policy.
func (s *Server) watchShadow(ctx context.Context) {
	shadow := s.trials.shadow
	watched{asRead: shadow.Stamps, reload: shadow.Reload, failed: shadow.Failed}.watch(ctx)
}

func (c *call) shadowReport() {
	status, only := c.server.trials.shadow.Status(), c.r.URL.Query().Get("tenant")
	own := c.visibleTenants()
	var sees func(string) bool
	if own != nil || only != "" {
		sees = func(tenant string) bool {
			return (own == nil || slices.Contains(own, tenant)) && (only == "" || tenant == only)
		}
	}
	if own != nil {
		status.File, status.Error = "", ""
	}
	c.Header().Set("Cache-Control", "no-store")
	c.writeJSON(http.StatusOK, struct {
		trial.Status
		Live string `json:"live"`
		trial.Findings
	}{status, c.Digest, c.server.trials.shadow.Findings(sees)})
}

var (
	shadowChecks = prometheus.NewDesc("guardrail_shadow_checks_total", "Checks meant for the shadow policy, by how it compared.", []string{"result"}, nil)
	shadowFailed = prometheus.NewDesc("guardrail_shadow_failed", "1 while the shadow policy's files do not load.", nil, nil)
	capturedRows = prometheus.NewDesc("guardrail_capture_rows_total", "Rows meant for the capture.", []string{"result"}, nil)
)

// Describe implements prometheus.Collector.
func (*trials) Describe(all chan<- *prometheus.Desc) {
	all <- shadowChecks
	all <- shadowFailed
	all <- capturedRows
}

// Collect implements prometheus.Collector.
func (t *trials) Collect(all chan<- prometheus.Metric) {
	count := func(desc *prometheus.Desc, result string, n int64) {
		all <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), result)
	}
	total := t.shadow.Total()
	count(shadowChecks, "same", int64(total.Same))
	count(shadowChecks, "different", int64(total.Different))
	count(shadowChecks, "skipped", int64(total.Skipped))
	count(shadowChecks, "dropped", int64(total.Dropped))
	count(capturedRows, "written", t.capture.Written.Load())
	count(capturedRows, "dropped", t.capture.Dropped.Load())
	failed := 0.0
	if t.shadow.Failed() {
		failed = 1
	}
	all <- prometheus.MustNewConstMetric(shadowFailed, prometheus.GaugeValue, failed)
}
