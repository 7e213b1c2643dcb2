package mcp

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"
)

// relistenAfter is the wait before a server's stream is opened again.
const relistenAfter = time.Second

// A remoteSession does for a stdio client what an HTTP client does for itself: it keeps the session and its stream.
type remoteSession struct {
	remote *Remote
	via    route
	// life ends the stream.
	life context.Context
	end  context.CancelFunc

	listening sync.Once
	mu        sync.Mutex
	header    http.Header
}

// Session returns the server for one stdio client.
func (r *Remote) Session() Server {
	life, end := context.WithCancel(context.Background())
	return &remoteSession{remote: r, life: life, end: end, header: http.Header{}}
}

func (s *remoteSession) open(via route) <-chan struct{} {
	s.via = via
	return nil
}

func (s *remoteSession) note(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value == "" {
		s.header.Del(name)
	} else {
		s.header.Set(name, value)
	}
}

func (s *remoteSession) within(via route) route {
	s.mu.Lock()
	defer s.mu.Unlock()
	header := s.header.Clone()
	maps.Copy(header, via.header)
	via.header = header
	return via
}

func (s *remoteSession) send(ctx context.Context, m message, via route) (message, error) {
	if m.method == methodInitialize {
		s.note(headerSession, "")
		s.note(headerVersion, "")
		via.answered = func(resp *http.Response) { s.note(headerSession, resp.Header.Get(headerSession)) }
	} else if m.version() != "" {
		// A notification does not say its revision.
		s.note(headerVersion, m.version())
	}
	response, err := s.remote.send(ctx, m, s.within(via))
	switch {
	case err != nil:
	case m.method == methodInitialize:
		s.note(headerVersion, response.At("/result/protocolVersion").Str())
	case m.method == "notifications/initialized":
		s.listening.Do(func() { go s.listen() })
	}
	return response, err
}

func (s *remoteSession) listen() {
	for s.remote.listen(s.life, s.within(s.via), func() {}) {
		time.Sleep(relistenAfter)
	}
}

func (s *remoteSession) close() error {
	s.end()
	if via := s.within(s.via); via.header.Get(headerSession) != "" {
		ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
		defer cancel()
		s.remote.endSession(ctx, via)
	}
	s.remote.client.CloseIdleConnections()
	return nil
}
