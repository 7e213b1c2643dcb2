package proxy

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// Refusal is why a request gets no answer. Its JSON is OpenAI's error object, with a few more fields.
type Refusal struct {
	Status int `json:"-"`
	// Reply is what the policy says to show an end user in place of a block.
	Reply string `json:"-"`
	// Decided is true for the decision of a check, and false for a refusal of the proxy's own.
	Decided bool `json:"-"`

	Message     string     `json:"message"`
	Type        string     `json:"type"`
	Param       *string    `json:"param"`
	Code        string     `json:"code"`
	Stage       host.Stage `json:"stage,omitempty"`
	Guard       string     `json:"guard,omitempty"`
	ApprovalID  string     `json:"approval_id,omitempty"`
	ApprovalIDs []string   `json:"approval_ids,omitempty"`
}

// Invalid refuses a faulty request.
func Invalid(err error) *Refusal {
	return &Refusal{Status: http.StatusBadRequest, Code: "invalid_request", Message: err.Error()}
}

func badUpstream(format string, args ...any) *Refusal {
	return &Refusal{Status: http.StatusBadGateway, Code: "upstream_error", Message: fmt.Sprintf(format, args...)}
}

func unreadable(err error) *Refusal {
	return badUpstream("the upstream's reply cannot be checked: %v", err)
}

func refusalOf(stage host.Stage, d host.Decision) *Refusal {
	r := &Refusal{Status: http.StatusBadRequest, Message: d.Message, Stage: stage, Guard: d.Guard, Decided: true}
	switch {
	case d.Verdict == host.Block:
		r.Code, r.Reply = "guardrail_blocked", d.Reply
	case d.Verdict == host.Ask:
		r.Code, r.ApprovalID, r.ApprovalIDs = "guardrail_approval_required", d.ApprovalID, []string{d.ApprovalID}
		r.Message += " (approval " + d.ApprovalID + ")"
	case d.Guard != "":
		r.Status, r.Code = http.StatusServiceUnavailable, "guardrail_failed"
	case errors.Is(d.Err(), document.ErrTooLarge):
		r.Status, r.Code = http.StatusRequestEntityTooLarge, "request_too_large"
	case stage == host.StageOutput || stage == host.StageToolCall:
		r.Status, r.Code = http.StatusBadGateway, "upstream_error"
	default:
		r.Code = "invalid_request"
	}
	return r
}

// withAsk gathers all the approvals that a retry needs. Each serves once, so one at a time they would never add up.
func (r *Refusal) withAsk(stage host.Stage, d host.Decision) *Refusal {
	next := refusalOf(stage, d)
	if r == nil {
		return next
	}
	if !slices.Contains(r.ApprovalIDs, d.ApprovalID) {
		r.ApprovalIDs, r.Message = append(r.ApprovalIDs, d.ApprovalID), r.Message+"; "+next.Message
	}
	return r
}

func (r *Refusal) json() []byte {
	if r.Type = "invalid_request_error"; r.Status >= 500 {
		r.Type = "server_error"
	}
	body, _ := json.Marshal(map[string]*Refusal{"error": r})
	return body
}

// Write sends the refusal as an HTTP error.
func (r *Refusal) Write(w http.ResponseWriter) { WriteJSON(w, r.Status, r.json()) }

// WriteJSON sends a whole response.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// A standIn is the completion that carries a policy's reply in place of a model's.
type standIn struct {
	refusal *Refusal
	// envelope is the upstream's completion or chunk, or for want of one the caller's request.
	envelope, usage document.Value
	id              string
}

const maxChoices = 128

func (s *standIn) open(object string) []byte {
	id, created := s.envelope.Member("id").JSON(), s.envelope.Member("created").JSON()
	if id == nil || created == nil {
		s.id = cmp.Or(s.id, "chatcmpl-"+rand.Text())
		id, created = quote(s.id), strconv.AppendInt(nil, time.Now().Unix(), 10)
	}
	out := member(member(member([]byte{'{'}, "id", id), "object", quote(object)), "created", created)
	mark, _ := json.Marshal(map[string]any{
		"verdict": host.Block, "stage": s.refusal.Stage, "guard": s.refusal.Guard, "message": s.refusal.Message,
	})
	return member(member(out, "model", s.envelope.Member("model").JSON()), "guardrail", mark)
}

func (s *standIn) usageJSON() []byte {
	if s.usage.IsSet() {
		return s.usage.JSON()
	}
	return []byte(`{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}`)
}

func (s *standIn) completion(choices int) []byte {
	all := make([]string, choices)
	for i := range all {
		all[i] = fmt.Sprintf(`{"index":%d,"message":{"role":"assistant","content":%s,"refusal":null},"logprobs":null,"finish_reason":"stop"}`,
			i, quote(s.refusal.Reply))
	}
	out := member(s.open("chat.completion"), "choices", []byte("["+strings.Join(all, ",")+"]"))
	return append(member(out, "usage", s.usageJSON()), '}')
}

func (s *standIn) chunk(choices string, usage []byte) []byte {
	return append(member(member(s.open("chat.completion.chunk"), "choices", []byte("["+choices+"]")), "usage", usage), '}')
}
