package chat

import (
	"errors"
	"fmt"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

var (
	// echoes repeat or point into a choice's text, so they go out only with a choice in which nothing was masked.
	echoes = []string{"logprobs", "token_ids", "annotations", "provider_specific_fields"}
	// copies are other ways in which a choice can hold text. Only its message is checked, so they are emptied.
	copies = []string{"delta", "text"}

	choiceKeys  = slices.Concat(copies, echoes, []string{"message", "index", "finish_reason"})
	messageKeys = slices.Concat(echoes, reasoningKeys, []string{"content", "refusal", "audio", "tool_calls", "function_call"})
)

// Reply implements wire.Format.
func (f Format) Reply(body jsondoc.Value) (*transcript.Reply, error) {
	if err := body.CheckCase("", "choices"); err != nil {
		return nil, err
	}
	rest := f.Vocabulary.NewReader().Open(body)
	choices := rest.Take("choices")
	if choices.Kind() != abi.Array {
		return nil, fmt.Errorf(`%w: it has no "choices"`, wire.ErrNoReply)
	}
	reply := &transcript.Reply{Body: body, Other: rest.Left(), Opaque: f.Vocabulary.Opaque}
	if usage := body.Member("usage"); usage.Kind() == abi.Object {
		reply.Usage = &transcript.Usage{InputTokens: usage.Member("prompt_tokens").Int(), OutputTokens: usage.Member("completion_tokens").Int()}
	}
	for item := range choices.Items() {
		choice, err := f.choice(item)
		if err != nil {
			return nil, err
		}
		reply.Choices = append(reply.Choices, choice)
		reply.Blanks = append(reply.Blanks, emptied(item, copies)...)
	}
	return reply, nil
}

func (f Format) choice(item jsondoc.Value) (transcript.Choice, error) {
	message := item.Member("message")
	if message.Kind() != abi.Object {
		return transcript.Choice{}, errors.New(`a choice has no "message"`)
	}
	if err := errors.Join(item.CheckCase("", choiceKeys...), message.CheckCase("", messageKeys...)); err != nil {
		return transcript.Choice{}, err
	}
	t, err := f.Vocabulary.Read(item, readChoice)
	return transcript.Choice{
		Transcript: t,
		Echoes:     append(emptied(item, echoes), emptied(message, echoes)...),
		Sound:      message.At("/audio/data").IsSet(),
	}, err
}

func readChoice(r *transcript.Reader, item jsondoc.Value) {
	choice := r.Open(item)
	r.Answer(choice.Take("message"))
	choice.Skip(copies...)
	choice.Skip("logprobs")
	choice.Close()
}

func emptied(object jsondoc.Value, keys []string) (edits []jsondoc.Replacement) {
	for _, key := range keys {
		if v := object.Member(key); v.IsSet() {
			edits = append(edits, jsondoc.Replacement{Old: v, New: jsondoc.Null})
		}
	}
	return edits
}
