package anthropic

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Format implements wire.Format and wire.Stateful.
type Format struct {
	// Vocabulary knows the other formats' blocks too.
	Vocabulary *transcript.Vocabulary
}

// Request implements wire.Format.
func (f Format) Request(body jsondoc.Value) (*transcript.Transcript, error) {
	return f.RequestAfter(body, jsondoc.Value{}, transcript.NoGap)
}

// RequestAfter implements wire.Stateful.
func (f Format) RequestAfter(body, earlier jsondoc.Value, gap transcript.Gap) (*transcript.Transcript, error) {
	if gap == transcript.Gone {
		return nil, threadNotFound()
	}
	if err := body.CheckCase("", "messages", "system", "stream", "model", "thread"); err != nil {
		return nil, err
	}
	if body.Member("messages").Kind() != abi.Array {
		return nil, errors.New(`the request needs "messages", a list`)
	}
	return f.Vocabulary.ReadAfter(body, earlier, gap, readRequest)
}

func readRequest(r *transcript.Reader, body jsondoc.Value) {
	request := r.Open(body)
	r.Bare("system", request.Take("system"))
	r.List(request.Take("messages"))
	r.Definitions(request.Take("tools"))
	r.Data(request.Take("metadata"))
	// MCP servers come with credentials that are meant for the upstream.
	request.Skip("tool_choice", "mcp_servers", "container", "thread")
	request.Close()
}

// Reply implements wire.Format.
func (f Format) Reply(body jsondoc.Value) (*transcript.Reply, error) {
	if err := body.CheckCase("", "content"); err != nil {
		return nil, err
	}
	if body.Member("content").Kind() != abi.Array {
		return nil, fmt.Errorf(`%w: it has no "content"`, wire.ErrNoReply)
	}
	t, err := f.Vocabulary.Read(body, (*transcript.Reader).Answer)
	reply := &transcript.Reply{Body: body, Choices: []transcript.Choice{{Transcript: t}}}
	if usage := body.Member("usage"); usage.Kind() == abi.Object {
		reply.Usage = new(Usage(usage))
	}
	return reply, err
}

// Failure implements wire.Format.
func (Format) Failure(body jsondoc.Value) jsondoc.Value { return body.Member("error") }

var errorTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
}

// Refusal implements wire.Format.
func (Format) Refusal(r *wire.Refusal) []byte {
	if r.Theirs != nil {
		return r.Theirs
	}
	kind := cmp.Or(errorTypes[r.Status], "invalid_request_error")
	if r.Status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	failure := r.Details(jsondoc.Object{}.Text("type", kind).Text("message", r.Message).Text("code", r.Code))
	return jsondoc.Object{}.Text("type", "error").Add("error", failure.JSON()).JSON()
}

// StandIn implements wire.Format.
func (Format) StandIn(r *wire.Refusal, request, reply jsondoc.Value) []byte {
	return standIn(r, request, reply).
		Add("content", jsondoc.Array(textBlock(r.Reply))).
		Text("stop_reason", "end_turn").
		JSON()
}

// standIn returns a message that lacks its content and its reason to stop.
func standIn(r *wire.Refusal, request, reply jsondoc.Value) jsondoc.Object {
	usage := reply.Member("usage").JSON()
	if usage == nil {
		usage = []byte(`{"input_tokens":0,"output_tokens":0}`)
	}
	return jsondoc.Object{}.
		Text("id", cmp.Or(reply.Member("id").Str(), "msg_"+rand.Text())).
		Text("type", "message").
		Text("role", "assistant").
		Text("model", cmp.Or(reply.Member("model").Str(), request.Member("model").Str())).
		Add("stop_sequence", jsondoc.Null).
		Add("usage", usage).
		Add("guardrail", r.Mark())
}

func textBlock(text string) []byte {
	return jsondoc.Object{}.Text("type", "text").Text("text", text).JSON()
}
