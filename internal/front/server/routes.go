package server

import (
	_ "embed" // for the OpenAPI file
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// A call is one HTTP request, and the writer of its response.
type call struct {
	http.ResponseWriter
	r *http.Request
	*version
	server *Server
	route  *route
	// key is nil if the server has no keys for callers.
	key  *policy.Key
	body []byte

	// id is the request's, in its response and its audit lines.
	id      string
	status  int
	entered bool
	// uploading is the memory that the call holds until its checks begin, and working what it holds from then on.
	uploading, working share
	// trail is set once an exchange has begun.
	trail *audit.Trail
	watch *chain.Watch
}

// access says who may use a route.
type access int

const (
	anyone access = iota
	callers
	approvers
	anyKey
	// viewers is anyKey, but wants a key also where only reviewers have them. One who is limited to tenants could else send none.
	viewers
)

type route struct {
	pattern string
	access  access
	handle  func(*call)
	// refuse, if set, words a refusal in the route's own protocol.
	refuse func(*call, *wire.Refusal)
}

var routes = []*route{
	{pattern: "POST /v1/check", access: callers, handle: (*call).checkAPI, refuse: refuseAsDecision},
	{pattern: "GET /v1/models", access: callers, handle: (*call).models},
	{pattern: "GET /v1/models/{id...}", access: callers, handle: (*call).models},
	{pattern: "POST /beta/litellm_basic_guardrail_api", access: callers, handle: (*call).liteLLM, refuse: refuseAsLiteLLM},
	{pattern: "POST /confirm/beta/litellm_basic_guardrail_api", access: callers, handle: (*call).confirmLiteLLM, refuse: refuseAsLiteLLM},
	{pattern: "GET /v1/approvals", access: approvers, handle: (*call).approvals},
	{pattern: "GET /v1/approvals/{id}", access: approvers, handle: (*call).approval},
	{pattern: "GET /v1/approvals/{id}/status", access: callers, handle: (*call).poll},
	{pattern: "GET /v1/reviewer", access: approvers, handle: (*call).reviewer},
	{pattern: "POST /v1/approvals/{id}/approve", access: approvers, handle: (*call).approve},
	{pattern: "POST /v1/approvals/{id}/reject", access: approvers, handle: (*call).reject},
	{pattern: "GET /v1/shadow", access: viewers, handle: (*call).shadowReport},
	{pattern: "GET /healthz", handle: (*call).health},
	{pattern: "GET /readyz", handle: (*call).ready},
	{pattern: "GET /metrics", access: anyKey, handle: (*call).metrics},
	{pattern: "GET /openapi.json", handle: (*call).openAPI},
	{pattern: "GET /v1/decisions", access: viewers, handle: (*call).decisions},
	{pattern: "GET /{$}", handle: (*call).console},
	{pattern: "GET /console/{file}", handle: (*call).console},
	{pattern: "POST /playground/check", access: callers, handle: (*call).playground},
	{pattern: "/", handle: (*call).unknown},
}

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range slices.Concat(routes, proxyRoutes()) {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	return mux
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// It is set here so that the redirects of the ServeMux have one too.
	w.Header().Set(audit.RequestHeader, audit.RequestID(r.Header.Get(audit.RequestHeader)))
	s.routes.ServeHTTP(w, r)
}

func (s *Server) serve(route *route, w http.ResponseWriter, r *http.Request) {
	v, err := s.pin()
	if err != nil {
		errStopping.Write(w)
		return
	}
	defer v.pinned.Release()
	if route.pattern == "/" && proxy.PassesThrough(v.Server.Passthrough, r.URL.Path) {
		route = passedThrough
	}
	c := &call{ResponseWriter: w, version: v, server: s, route: route, uploading: share{room: &s.uploads}, working: share{room: &s.work}}
	c.id = w.Header().Get(audit.RequestHeader)
	ctx, finish := s.telemetry.start(c, r)
	defer finish()
	c.r = r
	if ctx != r.Context() {
		c.r = r.WithContext(ctx)
	}
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(v.Server.ClientTimeout))
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")

	refusal := c.admit()
	// Probes and approvers must get through to a server that is full.
	if refusal == nil && route.access == callers {
		defer c.leave()
		defer c.handOver()
		refusal = c.enter()
	}
	if refusal == nil {
		route.handle(c)
		if c.trail != nil {
			c.trail.End()
		}
		return
	}
	if r.ContentLength != 0 {
		// Otherwise net/http would wait for the rest of the body before it answers.
		w.Header().Set("Connection", "close")
	}
	c.refuse(refusal)
}

func (c *call) refuse(r *wire.Refusal) {
	if c.route.refuse != nil {
		c.route.refuse(c, r)
	} else {
		r.Write(c)
	}
}

func refusal(status int, code, format string, args ...any) *wire.Refusal {
	return &wire.Refusal{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (c *call) writeJSON(status int, v any) {
	// An Encoder writes once, and spares a large answer the copies that Marshal would make.
	if json.NewEncoder(wholeJSON{c, status}).Encode(v) != nil {
		refusal(http.StatusInternalServerError, "internal_error", "the answer cannot be written as JSON").Write(c)
	}
}

type wholeJSON struct {
	to     http.ResponseWriter
	status int
}

func (w wholeJSON) Write(body []byte) (int, error) {
	wire.WriteJSON(w.to, w.status, body)
	return len(body), nil
}

func (c *call) unknown() {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := c.server.routes.Handler(&http.Request{Method: method, URL: c.r.URL}); pattern != "/" && pattern != "" && c.r.Header.Get("Upgrade") == "" {
			c.Header().Set("Allow", method)
			c.refuse(refusal(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", method))
			return
		}
	}
	c.refuse(proxy.Unsupported(c.r))
}

//go:embed openapi.json
var openAPI []byte

func (c *call) openAPI() { wire.WriteJSON(c, http.StatusOK, openAPI) }

func (c *call) health() { c.writeJSON(http.StatusOK, map[string]string{"status": "ok"}) }

// ready stays true after a broken edit, since the old policy serves on. Anyone may ask, so only the log has the cause.
func (c *call) ready() {
	status, word := http.StatusOK, "ready"
	auditState := c.server.audit.State()
	switch {
	case c.server.stopping.Load():
		status, word = http.StatusServiceUnavailable, "stopping"
	case auditState == audit.Losing:
		status, word = http.StatusServiceUnavailable, "audit_failed"
	}
	c.writeJSON(status, map[string]any{
		"status": word, "policy": c.Digest, "reload_failed": c.server.reloadErr.Load() != nil, "audit": auditState,
	})
}
