package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	maxHeader     = 64 << 10
	// spareConnections leaves room for idle connections, and for those that are about to get a 429.
	spareConnections = 8192
	// A stop ends within the 30 seconds that Kubernetes allows by default.
	stopTimeout = 25 * time.Second
	// lastWords is how long a request that is cut off gets to tell its client so.
	lastWords = 2 * time.Second
)

// errStopping is the cause with which a stop cancels the requests that are left. The proxy answers with it.
var errStopping = refusal(http.StatusServiceUnavailable, "stopping", "the server is stopping")

// Listen opens the address from the Config or the policy.
func (s *Server) Listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	v, err := s.pin()
	if err != nil {
		return err
	}
	settings := v.Server
	v.pinned.Release()
	requests, cutOff := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cutOff(errStopping)
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return requests },
		Handler:     s, ReadHeaderTimeout: min(headerTimeout, settings.ClientTimeout), IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(netutil.LimitListener(listener, settings.MaxConcurrent+spareConnections))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	s.config.Log.Info("stopping", "requests", s.active.Load())
	grace := cmp.Or(s.config.StopTimeout, stopTimeout)
	timer := time.AfterFunc(grace, func() {
		s.config.Log.Warn("cutting off requests that did not finish in time", "requests", s.active.Load())
		cutOff(errStopping)
	})
	defer timer.Stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace+lastWords)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
