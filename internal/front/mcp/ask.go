package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

const (
	// questionKey names our question among a result's inputRequests.
	questionKey = "guardrail-approval"
	maxParked   = 128
	maxShown    = 4 << 10
)

// ourPrefix marks the ids and request states that we make. It differs in each process, so that one relay can stand behind another.
var ourPrefix = "guardrail-" + rand.Text()[:8] + "-"

func newID() string { return ourPrefix + rand.Text() }

func isOurs(id jsondoc.Value) bool { return strings.HasPrefix(id.Str(), ourPrefix) }

// showsForms reads a client's capabilities. Elicitation that names no mode means forms.
func showsForms(capabilities jsondoc.Value) bool {
	elicitation := capabilities.Member("elicitation")
	return elicitation.Count() == 0 || elicitation.Member("form").IsSet()
}

// A question is an ask that goes to the client as a result, which the client answers by making the request again.
type question struct{ *refusal }

func (r *refusal) elicitation() []byte {
	what, subject := "this call of", transcript.ArgumentsJSON(r.subject.Arguments)
	if r.Stage == abi.ToolResult {
		what, subject = "the model to read this result of", r.subject.Result.JSON()
	}
	shown := string(subject)
	if len(shown) > maxShown {
		shown = fmt.Sprintf("%s… and %d more bytes", strings.ToValidUTF8(shown[:maxShown], ""), len(shown)-maxShown)
	}
	text := fmt.Sprintf("%s\n\nAllow %s %q?\n%s", r.Message, what, r.subject.Name, shown)
	return jsondoc.Object{}.Text("mode", "form").Text("message", text).
		Add("requestedSchema", []byte(`{"type":"object","properties":{}}`)).JSON()
}

// asking runs a check again each time that a person has answered its ask. With nobody to answer, the ask stays in the store.
func (s *session) asking(ctx context.Context, c *call, m message, via route, check func() error) error {
	for {
		err := check()
		r, refused := errors.AsType[*refusal](err)
		if !refused || r.Verdict != chain.Ask || c.dismissed {
			return err
		}
		if m.version() != "" && showsForms(m.params.Member("_meta").Member(metaCapabilities)) {
			return &question{r}
		}
		if m.version() != "" || !s.elicits.Load() {
			return err
		}
		via.release()
		c.dismissed = !s.settle(ctx, r.ApprovalID, s.elicit(ctx, r, via))
	}
}

// settle reports whether the client's answer has settled an approval.
func (s *session) settle(ctx context.Context, id string, answer jsondoc.Value) bool {
	switch answer.Member("action").Str() {
	case "accept":
		return s.Policy.Policies().Approve(ctx, id) == nil
	case "decline":
		return s.Policy.Policies().Reject(ctx, id) == nil
	}
	return false
}

// elicit asks by a request of its own, as the earlier revisions do. It returns the result, if one comes in time.
func (s *session) elicit(ctx context.Context, r *refusal, via route) jsondoc.Value {
	id, answered := newID(), make(chan message, 1)
	s.questions.Store(id, answered)
	defer s.questions.Delete(id)
	m := request(jsondoc.Quote(id), methodElicit, r.elicitation())
	via.toClient(m.JSON())
	select {
	case response := <-answered:
		return response.Member("result")
	case <-ctx.Done():
	case <-time.After(s.Policy.Settings().Store.ApprovalTTL):
	}
	via.toClient(cancellation(m.id).JSON())
	return jsondoc.Value{}
}

// answersQuestion takes a response that is meant for us.
func (s *session) answersQuestion(m message) bool {
	if waiting, ok := s.questions.LoadAndDelete(m.id.Str()); ok {
		waiting.(chan message) <- m
	}
	return isOurs(m.id)
}

// park keeps a call until the client comes back, and returns the requestState that names it.
func (s *session) park(c *call) []byte {
	state := newID()
	c.parkedAt = time.Now()
	s.parked.Add(state, c)
	return jsondoc.Quote(state)
}

func (s *session) parkForAnswer(c *call, m message, q *question) []byte {
	c.approval = q.ApprovalID
	ask := jsondoc.Object{}.Text("method", methodElicit).Add("params", q.elicitation())
	result := jsondoc.Object{}.Text("resultType", "input_required").
		Add("inputRequests", jsondoc.Object{}.Add(questionKey, ask.JSON()).JSON()).
		Add("requestState", s.park(c))
	return rpc(m.id.JSON()).Add("result", result.JSON()).JSON()
}

// resume returns the parked call that a request names, once, and the request as the server expects it.
func (s *session) resume(ctx context.Context, again *call, m message) (*call, message, error) {
	state := m.params.Member("requestState").Str()
	c, known := s.parked.Peek(state)
	if !known || !s.parked.Remove(state) || time.Since(c.parkedAt) > s.Policy.Settings().Store.ApprovalTTL {
		return nil, m, errors.New("this call waited too long for input; make it again")
	}
	if c.name != again.name || digestOf(c.given) != digestOf(again.given) {
		return nil, m, errors.New("a call that goes on after input must keep its name and arguments")
	}
	params := set(m.params, "requestState", c.state.JSON())
	if c.approval != "" {
		c.dismissed = !s.settle(ctx, c.approval, params.Member("inputResponses").Member(questionKey))
		c.approval = ""
		params = set(params, "inputResponses", nil)
	}
	return c, m.with("params", params), nil
}
