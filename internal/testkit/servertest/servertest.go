// Package servertest runs guardrail serve, and a model server for it to guard, inside a test.
package servertest

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// Server is a running server.
type Server struct {
	*server.Server
	URL, PolicyFile string
	Audit, Log      Buffer
	t               testing.TB
}

// Start serves the text of a guardrail.toml until the test ends. With an upstream, the proxy is on.
func Start(t testing.TB, policy string, upstream http.HandlerFunc, opts ...host.Option) *Server {
	t.Helper()
	var config server.Config
	if upstream != nil {
		model := httptest.NewServer(upstream)
		t.Cleanup(model.Close)
		config.Upstream = model.URL + "/v1"
	}
	s, err := TryStart(t, policy, config, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// TryStart is Start with a Config of the caller's own.
func TryStart(t testing.TB, policy string, config server.Config, opts ...host.Option) (_ *Server, err error) {
	s := &Server{PolicyFile: filepath.Join(t.TempDir(), "guardrail.toml"), t: t}
	s.Edit(policy)
	config.Audit, config.Log = &s.Audit, slog.New(slog.NewTextHandler(&s.Log, nil))
	s.Server, err = server.New(config, func(own ...host.Option) (*host.Host, error) {
		return host.Load(t.Context(), s.PolicyFile, append(append(own, host.WithCacheDir(testenv.CacheDir())), opts...)...)
	})
	if err != nil {
		return nil, err
	}
	front := httptest.NewServer(s.Server)
	t.Cleanup(func() {
		front.Close()
		_ = s.Close()
	})
	s.URL = front.URL
	return s, nil
}

// Edit writes the policy's file.
func (s *Server) Edit(policy string) {
	if err := os.WriteFile(s.PolicyFile, []byte(policy), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// Response is a response that has been read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Open sends a request, such as "POST /v1/check", with headers given as "Name: value".
func (s *Server) Open(route, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Add(name, value); name == "Host" {
			req.Host = value
		}
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	return res
}

// Do is Open, and reads the response.
func (s *Server) Do(route, body string, headers ...string) Response {
	s.t.Helper()
	res := s.Open(route, body, headers...)
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return Response{res.StatusCode, res.Header, string(answer)}
}

// Want fails the test unless the response has the status and holds each of the parts.
func (r Response) Want(t testing.TB, status int, parts ...string) Response {
	t.Helper()
	if r.Status != status {
		t.Fatalf("status %d, want %d: %s", r.Status, status, r.Body)
	}
	for _, part := range parts {
		if !strings.Contains(r.Body, part) {
			t.Fatalf("the response lacks %s: %s", part, r.Body)
		}
	}
	return r
}

// Lacks fails the test if the response holds any of the parts.
func (r Response) Lacks(t testing.TB, parts ...string) Response {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Body, part) {
			t.Fatalf("the response holds %s: %s", part, r.Body)
		}
	}
	return r
}

// Buffer is a log that a test can read while the server writes it.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
