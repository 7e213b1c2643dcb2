package mcp

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/guardrail/guardrail/internal/front/audit"
)

const maxSessions = 256

// A handler serves Streamable HTTP to this machine's clients.
type handler struct {
	relay  *Relay
	remote *Remote
	// sessions go by the server's ids. A client whose session was dropped is told to start again.
	sessions *lru.Cache[string, *session]
	// shared serves the requests that name no session, since nothing tells their clients apart.
	shared *session
}

// Handler stands in for a remote server. It has no keys, so it must listen on loopback.
func (r *Relay) Handler(remote *Remote) http.Handler {
	h := &handler{relay: r, remote: remote, shared: r.newSession(remote)}
	h.sessions, _ = lru.New[string, *session](maxSessions)
	return h
}

// IsLoopback reports whether a host, with or without a port, is this machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// isLocal keeps web pages out, also those whose name has been pointed at this machine.
func isLocal(r *http.Request) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	return IsLoopback(r.Host) && err == nil && (origin.String() == "" || IsLoopback(origin.Host))
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	requestID := audit.RequestID(r.Header.Get(audit.RequestHeader))
	w.Header().Set(audit.RequestHeader, requestID)
	r = r.WithContext(audit.WithRequest(r.Context(), requestID))
	if !isLocal(r) {
		http.Error(w, "guardrail: only this machine's clients are served", http.StatusForbidden)
		return
	}
	s, id := h.shared, r.Header.Get(headerSession)
	if id != "" {
		s, _ = h.sessions.Get(id)
	}
	if s == nil {
		http.Error(w, "guardrail: the session is unknown; start a new one", http.StatusNotFound)
		return
	}
	out := &reply{ResponseWriter: w}
	via := route{toClient: out.event, answered: out.copyHead, header: http.Header{}}
	copyHeaders(via.header, r.Header, "Authorization", headerSession, headerVersion)
	switch r.Method {
	case http.MethodPost:
		h.post(s, out, r, via)
	case http.MethodGet:
		if !h.remote.listen(r.Context(), s.routed(r.Context(), via), out.stream) {
			out.finish(nil, http.StatusMethodNotAllowed)
		}
	case http.MethodDelete:
		h.remote.endSession(r.Context(), via)
		h.sessions.Remove(id)
		out.finish(nil, http.StatusNoContent)
	default:
		out.finish(nil, http.StatusMethodNotAllowed)
	}
}

func (h *handler) post(s *session, out *reply, r *http.Request, via route) {
	ctx := r.Context()
	m, err := readBody(r.Body)
	if err != nil {
		out.finish(errorResponse(m.id, codeInvalid, "guardrail: "+err.Error()), http.StatusBadRequest)
		return
	}
	if m.method == methodInitialize {
		via.answered = func(resp *http.Response) {
			out.copyHead(resp)
			if id := resp.Header.Get(headerSession); id != "" {
				begun := h.relay.newSession(h.remote)
				begun.elicits.Store(showsForms(m.params.Member("capabilities")))
				h.sessions.Add(id, begun)
			}
		}
	}
	via = s.routed(ctx, via)
	if m.isRequest() {
		out.finish(s.answer(ctx, m, via), http.StatusOK)
	} else if err := s.pass(ctx, m, via); err != nil {
		out.finish(s.failure(m.id, err), http.StatusBadRequest)
	} else {
		out.finish(nil, http.StatusAccepted)
	}
}

func copyHeaders(to, from http.Header, names ...string) {
	for _, name := range names {
		if value := from.Get(name); value != "" {
			to.Set(name, value)
		}
	}
}

// A reply is JSON, unless something has to go ahead of the response. It serves one goroutine.
type reply struct {
	http.ResponseWriter
	// failure is the server's own status, if that was one.
	failure   int
	streaming bool
}

func (r *reply) copyHead(resp *http.Response) {
	r.failure = 0
	if resp.StatusCode >= http.StatusBadRequest {
		r.failure = resp.StatusCode
	}
	copyHeaders(r.Header(), resp.Header, headerSession, "WWW-Authenticate", "Retry-After")
}

func (r *reply) stream() {
	if !r.streaming {
		r.streaming = true
		r.Header().Set("Content-Type", eventStream)
		r.Header().Set("Cache-Control", "no-cache")
	}
	_ = http.NewResponseController(r.ResponseWriter).Flush()
}

func (r *reply) event(raw []byte) {
	r.stream()
	_, _ = r.Write(slices.Concat([]byte("event: message\ndata: "), oneLine(raw), []byte("\n")))
	r.stream()
}

func (r *reply) finish(body []byte, status int) {
	if r.streaming {
		r.event(body)
		return
	}
	if r.failure != 0 {
		status = r.failure
	}
	if body != nil {
		r.Header().Set("Content-Type", "application/json")
	}
	r.WriteHeader(status)
	_, _ = r.Write(body)
}
