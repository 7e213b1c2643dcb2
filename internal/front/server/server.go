// Package server is guardrail serve: the check API, the guarding proxy, and what it takes to operate them.
package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/front/server/recent"
	"github.com/guardrail/guardrail/internal/front/server/webhook"
)

// DefaultListen is where the server listens unless told otherwise.
const DefaultListen = "127.0.0.1:8787"

// Config holds what does not come from the policy. Its zero value is usable.
type Config struct {
	// These take the place of the keys of [server].
	Listen, Upstream, AnthropicUpstream string
	// Audit receives the audit log, and Log what an operator should know. Nil discards.
	Audit io.Writer
	Log   *slog.Logger
	// SpareAudit receives the lines that Audit does not take.
	SpareAudit io.Writer
	// Traces, if set, receives a span for each request and each guard.
	Traces trace.TracerProvider
	// KeepAlive replaces the 15 seconds that a stream may stay silent.
	KeepAlive time.Duration
	// StopTimeout replaces the 25 seconds that requests get to finish in a stop.
	StopTimeout time.Duration
}

// Server is an http.Handler that serves one policy.
type Server struct {
	config    Config
	host      *chain.Policies
	audit     *audit.Log
	recent    *recent.Decisions
	telemetry *telemetry
	routes    *http.ServeMux
	transport *http.Transport
	webhooks  *webhook.Sender
	trials    trials
	// listen is settled by the first policy.
	listen string

	latest           atomic.Pointer[version]
	active, arriving atomic.Int64
	uploads, work    room
	stopping         atomic.Bool

	reloading sync.Mutex
	reloadErr atomic.Pointer[error]
}

// A version is what the server works out once for each policy.
type version struct {
	pinned chain.Version
	*policy.Policy
	upstreams upstreams
	keyed     bool
}

// New calls load, which must pass the options on to host.Load or host.LoadFS.
func New(config Config, load func(...host.Option) (*host.Host, error)) (*Server, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{config: config, audit: audit.New(config.Audit, config.SpareAudit), transport: proxy.NewTransport()}
	if err := checkUpstreams("--upstream", config.Upstream, "--anthropic-upstream", config.AnthropicUpstream); err != nil {
		return nil, err
	}
	s.recent = recent.New()
	s.audit.Heard = s.recent.Add
	var err error
	if s.telemetry, err = newTelemetry(s); err != nil {
		return nil, err
	}
	// The host's own log would repeat the audit log.
	h, err := load(s.telemetry.traceRuns, host.WithObserver(audit.Observe), host.WithObserver(showRun),
		host.WithObserver(s.telemetry.observe), host.WithObserver(s.recent.Observe),
		host.WithLogger(slog.New(slog.DiscardHandler)), func(o *chain.Options) { o.Validate, o.TenantFailed = s.validate, s.tenantFailed })
	if err != nil {
		return nil, err
	}
	s.host = (*chain.Policies)(h)
	s.startTrials()
	s.routes = s.newRoutes()
	s.webhooks = webhook.NewSender(s.transport, s.webhookFailed)
	return s, nil
}

// validate refuses a policy that the server could not serve safely, at the start or in a reload.
func (s *Server) validate(_ host.Policy, p *policy.Policy) error {
	if p.Server.Unset != nil {
		return fmt.Errorf("[server]: %w", p.Server.Unset)
	}
	if err := checkUpstreams("[server]", p.Server.Upstream, "[server]: anthropic_upstream", p.Server.AnthropicUpstream); err != nil {
		return err
	}
	listen := cmp.Or(s.config.Listen, p.Server.Listen, DefaultListen)
	name, _, err := net.SplitHostPort(listen)
	switch {
	case err != nil:
		return fmt.Errorf("cannot listen on %q; give a host and a port, such as %s", listen, DefaultListen)
	case s.listen != "" && listen != s.listen:
		return errors.New(`[server]: another "listen" needs a restart`)
	case !isLoopback(name) && !hasCallerKeys(p):
		return fmt.Errorf("other machines could reach %s, so it needs keys; add [[server.keys]], or listen on 127.0.0.1", listen)
	case s.listen == "":
		s.listen = listen
	}
	return verifyCapture(p.Server)
}

func hasCallerKeys(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Server.Keys, func(k policy.Key) bool { return !k.Approver })
}

// pin returns the policy in force. The caller must release it.
func (s *Server) pin() (*version, error) {
	pinned, err := s.host.Pin()
	if err != nil {
		return nil, err
	}
	if v := s.latest.Load(); v != nil && v.pinned == pinned {
		return v, nil
	}
	v := &version{pinned: pinned, Policy: pinned.Settings()}
	v.keyed = hasCallerKeys(v.Policy)
	v.upstreams = s.newUpstreams(v.Server)
	s.latest.Store(v)
	return v, nil
}

// Close waits for the requests under way and for background guards, and frees the policy. It fails if audit lines were lost.
func (s *Server) Close() error {
	defer s.transport.CloseIdleConnections()
	s.trials.close()
	err := s.host.Close()
	s.webhooks.Close()
	s.audit.Close()
	if _, lost := s.audit.Missed(); lost > 0 {
		err = errors.Join(err, fmt.Errorf("%d lines of the audit log could not be written; keep its reader running", lost))
	}
	return err
}
