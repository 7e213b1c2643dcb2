package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/audit"
)

// Relay guards one server.
type Relay struct {
	// Policy must be held until the relay has ended.
	Policy chain.Version
	// Name is what the server's tool definitions are pinned under.
	Name   string
	Tenant string
	// Timeout is how long a request may wait for an answer while the server reports no progress.
	Timeout time.Duration
	// AcceptCommand is what a person runs, with an id after it, to approve something.
	AcceptCommand string
	Log           *slog.Logger
	// Audit needs a policy that has audit.Observe as an observer.
	Audit *audit.Log
}

// A sender takes a message to the server. For a request it returns the response.
type sender interface {
	send(ctx context.Context, m message, via route) (message, error)
}

// A notSent error is one after which the server has surely not acted.
type notSent struct{ error }

// A route is the way that one of the client's messages came, and goes on.
type route struct {
	// toClient takes what must reach the client ahead of the response.
	toClient func([]byte)
	// release lets the client's next message go on. It may be called more than once.
	release func()
	// hear takes the server's requests and notifications.
	hear func(message)

	// header goes to an HTTP server, and answered, if set, sees the head of its response.
	header   http.Header
	answered func(*http.Response)
}

type session struct {
	*Relay
	server sender

	// mu is held for each check, and guards the four below.
	mu         sync.Mutex
	connection chain.Connection
	history    *history
	tools      catalogue
	ended      bool

	parked *lru.Cache[string, *call]
	// questions holds a channel for each of our elicitations that is open.
	questions sync.Map
	// elicits is true if the client said at the start that it can show a form.
	elicits atomic.Bool
	// progressed is when the server last showed that it is at work.
	progressed atomic.Pointer[time.Time]
}

func (r *Relay) newSession(server sender) *session {
	id := rand.Text()
	s := &session{Relay: r, server: server, history: newHistory(r.Policy.Settings())}
	s.connection = chain.Connection{Version: r.Policy, Run: &view.Context{RunID: id, SessionID: id, Tenant: r.Tenant}}
	s.parked, _ = lru.New[string, *call](maxParked)
	s.progressed.Store(new(time.Time))
	return s
}

// end waits for the check under way, and lets no other run.
func (s *session) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
}

// routed completes a route.
func (s *session) routed(ctx context.Context, via route) route {
	if via.release == nil {
		via.release = func() {}
	}
	via.hear = func(m message) { s.fromServer(ctx, m, via) }
	return via
}

// answer returns the response to a client's request.
func (s *session) answer(ctx context.Context, m message, via route) []byte {
	ctx = audit.WithRequest(ctx, cmp.Or(m.id.Str(), string(m.id.JSON())))
	if m.method == methodCall {
		return s.callTool(ctx, m, via)
	}
	if m.method == methodInitialize {
		s.elicits.Store(showsForms(m.params.Member("capabilities")))
		// Nothing may overtake it, since its answer names the session.
		via.release = func() {}
	}
	checked, err := s.outbound(ctx, m)
	if err != nil {
		return s.failure(m.id, err)
	}
	response, err := s.forward(ctx, checked, via)
	if err == nil {
		response, err = s.inbound(ctx, m.method, response)
	}
	if err != nil {
		return s.failure(m.id, err)
	}
	return response.JSON()
}

// pass takes a client's notification or response to the server.
func (s *session) pass(ctx context.Context, m message, via route) error {
	if m.method == methodCall {
		return errors.New("a tool call needs an id")
	}
	if m.isResponse() && s.answersQuestion(m) {
		return nil
	}
	checked, err := s.outbound(ctx, m)
	if err != nil && m.isResponse() {
		checked, err = messageOf(jsondoc.Assembled(s.failure(m.id, err))), nil
	}
	if err == nil {
		_, err = s.forward(ctx, checked, via)
	}
	return err
}

// fromServer takes a server's request or notification to the client.
func (s *session) fromServer(ctx context.Context, m message, via route) {
	switch m.method {
	case "notifications/tools/list_changed":
		s.mu.Lock()
		s.tools = catalogue{}
		s.mu.Unlock()
	case "notifications/progress", "sampling/createMessage", methodElicit:
		s.progressed.Store(new(time.Now()))
	}
	checked, err := s.inbound(ctx, m.method, m)
	if err == nil && isOurs(m.id) {
		// The client's answer would be taken for one to a question of ours.
		err = errors.New("the request's id is of the kind that guardrail uses")
	}
	if err == nil {
		via.toClient(checked.JSON())
		return
	}
	s.Log.Warn("a message of the server's was refused", "cause", err)
	if m.isRequest() {
		via.answered, via.release = nil, func() {}
		_, _ = s.forward(ctx, messageOf(jsondoc.Assembled(s.failure(m.id, err))), via)
	}
}

func (s *session) failure(id jsondoc.Value, err error) []byte {
	code := int64(codeFailed)
	if errors.As(err, new(*refusal)) || errors.Is(err, errWithheld) {
		code = codeRefused
	}
	return errorResponse(id, code, s.explain(err))
}

// explain words an error for the model.
func (s *session) explain(err error) string {
	r, isRefusal := errors.AsType[*refusal](err)
	switch {
	case errors.Is(err, errWithheld):
		return err.Error()
	case !isRefusal:
		return "guardrail: " + err.Error()
	case r.Verdict == chain.Ask:
		return fmt.Sprintf("%s. Ask the user to approve it by running `%s %s`, and then make the same request again.",
			r.Message, s.AcceptCommand, r.ApprovalID)
	case r.Reply != "":
		return r.Message + "\n" + r.Reply
	}
	return r.Message
}

var errSilent = errors.New("the MCP server did not answer")

// cancelTime bounds telling a server that hangs to stop.
const cancelTime = time.Second

// forward gives up on a server that is silent for too long.
func (s *session) forward(ctx context.Context, m message, via route) (message, error) {
	if m.method == methodListen {
		return s.server.send(ctx, m, via)
	}
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go s.watch(watched, cancel)
	response, err := s.server.send(watched, m, via)
	if err == nil || !errors.Is(context.Cause(watched), errSilent) {
		return response, err
	}
	if m.isRequest() {
		briefly, stop := context.WithTimeout(ctx, cancelTime)
		defer stop()
		via.answered = nil
		_, _ = s.server.send(briefly, cancellation(m.id), via)
	}
	return message{}, fmt.Errorf("%w within %s; --timeout allows it longer", errSilent, s.Timeout)
}

func (s *session) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	for left := s.Timeout; left > 0; left = s.Timeout - time.Since(*s.progressed.Load()) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
	cancel(errSilent)
}
