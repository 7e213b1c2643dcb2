package chat

import (
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Embeddings reads a request for embeddings. Its errors are those of chat completions.
type Embeddings struct{ Format }

var errTokens = errors.New(`"input" must be text, since no guard can read token ids; in LangChain set check_embedding_ctx_length=False`)

// Request takes all the texts for one message of the user's, so that none is withheld in silence and embedded as a notice.
func (e Embeddings) Request(body jsondoc.Value) (*transcript.Transcript, error) {
	if err := body.CheckCase("", "input", "stream"); err != nil {
		return nil, err
	}
	input := body.Member("input")
	if input.Kind() != abi.String && input.Kind() != abi.Array {
		return nil, errors.New(`the request needs "input", a text or a list of texts`)
	}
	for item := range input.Items() {
		if item.Kind() == abi.Number || item.Kind() == abi.Array {
			return nil, errTokens
		}
	}
	return e.Vocabulary.Read(body, func(r *transcript.Reader, body jsondoc.Value) {
		request := r.Open(body)
		r.Bare("user", request.Take("input"))
		request.Close()
	})
}
