package wire

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// The codes of the refusals that the proxy makes.
const (
	CodeBlocked  = "guardrail_blocked"
	CodeApproval = "guardrail_approval_required"
	CodeTaken    = "guardrail_reply_taken"
	CodeFailed   = "guardrail_failed"
	CodeInvalid  = "invalid_request"
	CodeTooLarge = "request_too_large"
	CodeUpstream = "upstream_error"
)

// Refusal is why a request gets no answer.
type Refusal struct {
	Status        int
	Code, Message string
	Stage         abi.Stage
	Guard         string
	ApprovalIDs   []string
	// Reply is what the policy says to show an end user in place of a block.
	Reply string
	// RetryAfter is how long a limit stays full. Final says that the client should not try again by itself.
	RetryAfter time.Duration
	Final      bool
	// Decided is true for the decision of a check, which has been recorded.
	Decided bool
	// Cause is the error that a Go caller gets, if the guards refused.
	Cause error
	// Theirs is set if the upstream refused. It is the upstream's own body or event, checked.
	Theirs []byte
}

func (r *Refusal) Error() string { return r.Message }

// Invalid refuses a faulty request.
func Invalid(err error) *Refusal {
	return &Refusal{Status: http.StatusBadRequest, Code: CodeInvalid, Message: err.Error()}
}

// BadUpstream reports a fault of the upstream's.
func BadUpstream(format string, args ...any) *Refusal {
	return &Refusal{Status: http.StatusBadGateway, Code: CodeUpstream, Message: fmt.Sprintf(format, args...)}
}

// Unreadable refuses a reply that cannot be checked. Another would cost as much, and be no different.
func Unreadable(err error) *Refusal {
	r := BadUpstream("the upstream's reply cannot be checked: %v", err)
	r.Final = true
	return r
}

// Details adds to an error object what guardrail says beyond any API's own fields.
func (r *Refusal) Details(out jsondoc.Object) jsondoc.Object {
	if r.Stage != "" {
		out = out.Text("stage", string(r.Stage))
	}
	if r.Guard != "" {
		out = out.Text("guard", r.Guard)
	}
	if len(r.ApprovalIDs) > 0 {
		out = out.Text("approval_id", r.ApprovalIDs[0]).Add("approval_ids", jsondoc.Encode(r.ApprovalIDs))
	}
	return out
}

// Mark returns the extra field that tells a policy's reply from a model's.
func (r *Refusal) Mark() []byte {
	return jsondoc.Object{}.Text("guard", r.Guard).Text("message", r.Message).Text("stage", string(r.Stage)).Text("verdict", "block").JSON()
}

// OpenAI returns the error body that all of OpenAI's APIs share. The server's own routes use it too.
func (r *Refusal) OpenAI() []byte {
	if r.Theirs != nil {
		return r.Theirs
	}
	kind := "invalid_request_error"
	if r.Status == http.StatusTooManyRequests {
		kind = "rate_limit_error"
	}
	if r.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	failure := jsondoc.Object{}.Text("message", r.Message).Text("type", kind).Add("param", jsondoc.Null).Text("code", r.Code)
	return jsondoc.Object{}.Add("error", r.Details(failure).JSON()).JSON()
}

// Advise tells a client whether and when to try again.
func (r *Refusal) Advise(h http.Header) {
	if r.RetryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
	if r.Final {
		h.Set("X-Should-Retry", "false")
	}
}

// Write sends the refusal as an HTTP error in OpenAI's shape.
func (r *Refusal) Write(w http.ResponseWriter) {
	r.Advise(w.Header())
	WriteJSON(w, r.Status, r.OpenAI())
}

// WriteJSON sends a whole response.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	writeWhole(w, status, body)
}

func writeWhole(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// statuses holds the status that each kind of error has when it is not reported inside a stream.
var statuses = map[string]int{
	"invalid_request_error": 400, "invalid_prompt": 400, "context_length_exceeded": 400, "content_filter": 400,
	"authentication_error": 401, "invalid_api_key": 401, "billing_error": 402, "permission_error": 403,
	"not_found_error": 404, "model_not_found": 404, "request_too_large": 413,
	"rate_limit_error": 429, "rate_limit_exceeded": 429, "insufficient_quota": 429, "too_many_requests": 429,
	"api_error": 500, "server_error": 500, "timeout_error": 504, "overloaded_error": 529,
}

// StatusOf returns the status that an upstream's error object states or implies.
func StatusOf(failure jsondoc.Value) int {
	for _, key := range []string{"status", "status_code", "code", "type"} {
		stated := string(failure.Member(key).Bytes())
		status, err := strconv.Atoi(stated)
		if err != nil {
			status = statuses[stated]
		}
		if status >= 400 && status < 600 {
			return status
		}
	}
	return http.StatusBadGateway
}
