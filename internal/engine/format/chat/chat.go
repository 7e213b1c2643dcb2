package chat

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Format implements wire.Format.
type Format struct {
	// Vocabulary knows the other formats' blocks too.
	Vocabulary *transcript.Vocabulary
}

// Request implements wire.Format.
func (f Format) Request(body jsondoc.Value) (*transcript.Transcript, error) {
	if err := body.CheckCase("", "messages", "stream", "model"); err != nil {
		return nil, err
	}
	if body.Member("messages").Kind() != abi.Array {
		return nil, errors.New(`the request needs "messages", a list`)
	}
	return f.Vocabulary.Read(body, readRequest)
}

func readRequest(r *transcript.Reader, body jsondoc.Value) {
	request := r.Open(body)
	r.List(request.Take("messages"))
	r.Definitions(request.Take("tools"))
	r.Definitions(request.Take("functions"))
	r.Data(request.Take("metadata"))
	request.Skip("tool_choice", "function_call", "modalities", "audio")
	request.Close()
}

// Failure implements wire.Format.
func (Format) Failure(body jsondoc.Value) jsondoc.Value { return body.Member("error") }

// Refusal implements wire.Format.
func (Format) Refusal(r *wire.Refusal) []byte { return r.OpenAI() }

const maxChoices = 128

func choicesWanted(request jsondoc.Value) int {
	return int(min(max(request.Member("n").Int(), 1), maxChoices))
}

// StandIn implements wire.Format.
func (Format) StandIn(r *wire.Refusal, request, reply jsondoc.Value) []byte {
	message := jsondoc.Object{}.Text("role", "assistant").Text("content", r.Reply).Add("refusal", jsondoc.Null).JSON()
	choices := make([][]byte, choicesWanted(request))
	for i := range choices {
		choices[i] = jsondoc.Object{}.Int("index", int64(i)).Add("message", message).
			Add("logprobs", jsondoc.Null).Text("finish_reason", "stop").JSON()
	}
	return standInEnvelope("chat.completion", r, request, reply).
		Add("choices", jsondoc.Array(choices...)).
		Add("usage", usageOrZero(reply.Member("usage"))).
		JSON()
}

// standInEnvelope keeps the identity of the upstream's completion or chunk, if there is one.
func standInEnvelope(object string, r *wire.Refusal, request, theirs jsondoc.Value) jsondoc.Object {
	id, created, model := theirs.Member("id"), theirs.Member("created"), theirs.Member("model")
	out := jsondoc.Object{}
	if id.IsSet() && created.IsSet() {
		out = out.Add("id", id.JSON()).Add("created", created.JSON())
	} else {
		out = out.Text("id", "chatcmpl-"+rand.Text()).Int("created", time.Now().Unix())
	}
	if !model.IsSet() {
		model = request.Member("model")
	}
	return out.Text("object", object).Add("model", model.JSON()).Add("guardrail", r.Mark())
}

func usageOrZero(usage jsondoc.Value) []byte {
	if usage.IsSet() {
		return usage.JSON()
	}
	return []byte(`{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}`)
}
