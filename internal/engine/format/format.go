// Package format joins the wire formats. Its subpackages are the only code that knows a message's shape.
package format

import (
	"github.com/guardrail/guardrail/internal/engine/format/anthropic"
	"github.com/guardrail/guardrail/internal/engine/format/chat"
	"github.com/guardrail/guardrail/internal/engine/format/responses"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Vocabulary reads the messages, items and blocks of every format.
var Vocabulary = transcript.Join(chat.Vocabulary, anthropic.Vocabulary, responses.Vocabulary)

// The formats.
var (
	Chat       wire.Format = chat.Format{Vocabulary: Vocabulary}
	Embeddings wire.Format = chat.Embeddings{Format: chat.Format{Vocabulary: Vocabulary}}
	Responses  wire.Format = responses.Format{Vocabulary: Vocabulary}
	Compaction wire.Format = responses.Format{Vocabulary: Vocabulary, Compacts: true}
	Anthropic  wire.Format = anthropic.Format{Vocabulary: Vocabulary}
)

// Messages reads a list of messages in any format.
func Messages(list jsondoc.Value) (*transcript.Transcript, error) {
	return Vocabulary.Read(list, (*transcript.Reader).List)
}

// UserText returns the conversation in which a user says one thing.
func UserText(text jsondoc.Value) *transcript.Transcript {
	t, _ := Vocabulary.Read(text, func(r *transcript.Reader, text jsondoc.Value) { r.Bare("user", text) })
	return t
}
