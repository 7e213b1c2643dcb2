package anthropic

import (
	"net/http"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Prepare implements wire.Stateful.
func (Format) Prepare(request jsondoc.Value) jsondoc.Value { return request }

// Recalls implements wire.Stateful.
func (Format) Recalls(request jsondoc.Value) (name string, without transcript.Gap) {
	thread := request.Member("thread")
	if !thread.IsSet() || thread.Member("type").Str() == "create" {
		return "", transcript.NoGap
	}
	return "thread " + thread.Member("previous_message_id").Str(), transcript.Gone
}

// Retains implements wire.Stateful.
func (Format) Retains(request, reply jsondoc.Value) []string {
	if !request.Member("thread").IsSet() {
		return nil
	}
	return []string{"thread " + reply.Member("id").Str()}
}

// threadNotFound is the error on which Anthropic's clients send the whole conversation again, under a new thread.
func threadNotFound() *wire.Refusal {
	const message = "guardrail does not have the earlier turns of this thread; send the whole conversation"
	failure := jsondoc.Object{}.Text("type", "not_found_error").Text("message", message).Add("details", []byte(`{"error_code":"thread_not_found"}`))
	return &wire.Refusal{
		Status: http.StatusNotFound, Code: wire.CodeInvalid, Message: message,
		Theirs: jsondoc.Object{}.Text("type", "error").Add("error", failure.JSON()).JSON(),
	}
}
