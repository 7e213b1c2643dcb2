package responses

import (
	"cmp"
	"errors"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Format implements wire.Format and wire.Stateful.
type Format struct {
	// Vocabulary knows the other formats' blocks too.
	Vocabulary *transcript.Vocabulary
	// Compacts is true for the route that answers with a shorter conversation, which is no answer to the user.
	Compacts bool
}

var errBackground = errors.New(`a background response is fetched later, past the output guards; leave out "background"`)

// Request implements wire.Format.
func (f Format) Request(body jsondoc.Value) (*transcript.Transcript, error) {
	return f.RequestAfter(body, jsondoc.Value{}, transcript.NoGap)
}

// RequestAfter implements wire.Stateful.
func (f Format) RequestAfter(body, earlier jsondoc.Value, gap transcript.Gap) (*transcript.Transcript, error) {
	err := body.CheckCase("", "input", "items", "instructions", "stream", "model", "background", "previous_response_id", "conversation", "store")
	switch background := body.Member("background"); {
	case err != nil:
		return nil, err
	case body.Kind() != abi.Object:
		return nil, errors.New("the request must be a JSON object")
	case background.IsSet() && string(background.JSON()) != "false":
		return nil, errBackground
	}
	return f.Vocabulary.ReadAfter(body, earlier, gap, readRequest)
}

func readRequest(r *transcript.Reader, body jsondoc.Value) {
	request := r.Open(body)
	r.Bare("system", request.Take("instructions"))
	// What fills a stored prompt is most often the user's words.
	var variables []jsondoc.Value
	for _, value := range request.Take("prompt").Member("variables").Members() {
		variables = append(variables, value)
	}
	r.Bare("user", variables...)
	// A new conversation has items where a response has input.
	if input := request.TakeFirst("input", "items"); input.Kind() == abi.Array {
		r.List(input)
	} else {
		r.Bare("user", input)
	}
	r.Definitions(request.Take("tools"))
	r.Data(request.Take("metadata"))
	request.Skip("tool_choice", "include", "conversation")
	request.Close()
}

func readReference(r *transcript.Reader, _ *transcript.Object) bool {
	r.Lacks(transcript.Abridged)
	return true
}

func conversationOf(request jsondoc.Value) string {
	conversation := request.Member("conversation")
	return cmp.Or(conversation.Str(), conversation.Member("id").Str())
}

func lastCompaction(items jsondoc.Value) (content string) {
	for item := range items.Items() {
		if item.Member("type").Str() == "compaction" {
			content = cmp.Or(item.Member("encrypted_content").Str(), item.Member("id").Str())
		}
	}
	return content
}

// Recalls implements wire.Stateful.
func (Format) Recalls(request jsondoc.Value) (name string, without transcript.Gap) {
	if id := cmp.Or(request.Member("previous_response_id").Str(), conversationOf(request)); id != "" {
		return "id " + id, transcript.Gone
	}
	if compaction := lastCompaction(request.Member("input")); compaction != "" {
		return "compaction " + compaction, transcript.Abridged
	}
	return "", transcript.NoGap
}

// Retains implements wire.Stateful.
func (Format) Retains(request, reply jsondoc.Value) (names []string) {
	if id := reply.Member("id").Str(); id != "" && string(request.Member("store").JSON()) != "false" {
		names = append(names, "id "+id)
	}
	if id := conversationOf(request); id != "" {
		names = append(names, "id "+id)
	}
	if compaction := lastCompaction(reply.Member("output")); compaction != "" {
		names = append(names, "compaction "+compaction)
	}
	return names
}

// The provider does not know the id of a stand-in, so that id holds the one of the response before it.
const (
	standInPrefix = "resp_guardrail_"
	standInRandom = 12
)

// Prepare implements wire.Stateful. A request that follows a stand-in goes on from before the turn that was refused.
func (Format) Prepare(request jsondoc.Value) jsondoc.Value {
	rest, isOurs := strings.CutPrefix(request.Member("previous_response_id").Str(), standInPrefix)
	if !isOurs || len(rest) < standInRandom {
		return request
	}
	out := request.Without("previous_response_id")
	if previous := rest[standInRandom:]; previous != "" {
		out = out.Text("previous_response_id", previous)
	}
	return jsondoc.Assembled(out.JSON())
}
