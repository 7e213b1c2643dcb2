package anthropic

import (
	"context"
	"errors"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A stream implements wire.Stream. Blocks go out in order. Thinking is settled at its stop. The first text goes out
// as it is cleared, but ends only with the reply, since all texts are judged as one. What follows it waits.
type stream struct {
	*wire.Session
	format Format
	// message is that of message_start, checked.
	message jsondoc.Value
	blocks  []*block
	byIndex map[string]*block
	// settled counts the blocks that the client has had whole.
	settled int
	// held has the events that close the message, and those that are unknown.
	held  wire.Held
	usage jsondoc.Value
	size  int
	ended bool
}

// NewStream implements wire.Format.
func (f Format) NewStream(session *wire.Session) wire.Stream {
	session.Out.SetPing("ping", []byte(`{"type":"ping"}`))
	return &stream{Session: session, format: f, byIndex: map[string]*block{}}
}

func (s *stream) Complete() bool { return s.ended }

var errOrder = errors.New("its events are out of order")

func (s *stream) Add(ctx context.Context, event jsondoc.Value) (last bool, err error) {
	kind := event.Member("type").Str()
	if kind == "ping" {
		return false, nil
	}
	s.size += len(event.JSON())
	if s.size > wire.MaxStreamBytes {
		return false, wire.ErrReplySize
	}
	if s.message.IsSet() == (kind == "message_start") {
		return false, errOrder
	}
	switch kind {
	case "message_start":
		err = s.begin(ctx, event.Member("message"))
	case "content_block_start", "content_block_delta", "content_block_stop":
		err = s.addToBlock(kind, event)
	case "message_stop":
		s.ended = true
		s.held.Add(event)
		return true, nil
	default:
		if usage := event.Member("usage"); kind == "message_delta" && usage.IsSet() {
			s.usage = usage
			s.ended = true
		}
		s.held.Add(event)
	}
	if err != nil {
		return false, err
	}
	if r := s.advance(ctx); r != nil {
		return false, r
	}
	return false, nil
}

func (s *stream) begin(ctx context.Context, message jsondoc.Value) error {
	if err := message.CheckCase("", "content"); err != nil {
		return err
	}
	for start := range message.Member("content").Items() {
		b := newBlock(start)
		b.stopped = true
		s.blocks = append(s.blocks, b)
	}
	bare := jsondoc.Assembled(message.With("content", jsondoc.Array()))
	checked, r := wire.CheckOther(ctx, s.Judge, s.format.Vocabulary.Opaque, bare)
	if r != nil {
		return r
	}
	s.message = checked[0]
	s.event("message_start", jsondoc.Object{}.Add("message", s.message.JSON()))
	return nil
}

func (s *stream) addToBlock(kind string, event jsondoc.Value) error {
	index := string(event.Member("index").JSON())
	b := s.byIndex[index]
	if kind == "content_block_start" {
		if b != nil || event.Member("content_block").Kind() != abi.Object {
			return errOrder
		}
		b = newBlock(event.Member("content_block"))
		s.blocks, s.byIndex[index] = append(s.blocks, b), b
		return nil
	}
	if b == nil || b.stopped {
		return errOrder
	}
	b.add(event.Member("delta"))
	b.stopped = kind == "content_block_stop"
	return nil
}

// advance sends what is newly cleared.
func (s *stream) advance(ctx context.Context) *wire.Refusal {
	for ; s.settled < len(s.blocks); s.settled++ {
		b := s.blocks[s.settled]
		if r := s.flow(ctx, b); r != nil {
			return r
		}
		if !b.stopped || b.kind != "thinking" && b.kind != "redacted_thinking" {
			return nil
		}
		checked, r := s.checkThinking(ctx, jsondoc.Assembled(b.json()))
		if r != nil || !checked.IsSet() {
			return r
		}
		if r := s.sendBlock(s.settled, b, checked); r != nil {
			return r
		}
	}
	return nil
}

func (s *stream) flow(ctx context.Context, b *block) *wire.Refusal {
	text, ok := streamed[b.kind]
	if !ok || s.holdsMore(b.start, text.key, "citations") {
		return nil
	}
	if b.flow == nil {
		b.flow = wire.NewFlow(s.Judge, text.field)
	}
	cleared, r := b.flow.Advance(ctx, b.fragments[text.key])
	if cleared != "" {
		s.sendText(s.settled, b, cleared, b.start)
		s.Out.Begin()
	}
	return r
}

// holdsMore reports whether a block has text beside the named members.
func (s *stream) holdsMore(block jsondoc.Value, known ...string) bool {
	for key, value := range block.Members() {
		if !slices.Contains(known, key.Str()) && s.format.Vocabulary.Opaque.LeavesText(block, key, value) {
			return true
		}
	}
	return false
}

// checkThinking returns a block as it may go on, or nothing if it has text that must wait for the whole reply.
func (s *stream) checkThinking(ctx context.Context, whole jsondoc.Value) (jsondoc.Value, *wire.Refusal) {
	text, signature := whole.Member("thinking"), whole.Member("signature")
	switch isRedacted := whole.Member("type").Str() == "redacted_thinking"; {
	case isRedacted && !s.holdsMore(whole, "data"):
		return whole, nil
	case isRedacted, text.Kind() != abi.String, s.holdsMore(whole, "thinking"):
		return jsondoc.Value{}, nil
	case !text.HasText():
		return whole, nil
	}
	checked, r := s.Judge.Text(ctx, transcript.ReasoningField, text)
	if r != nil || checked == text {
		return whole, r
	}
	edits := []jsondoc.Replacement{{Old: text, New: checked.JSON()}}
	if signature.HasText() {
		envelope, r := s.Judge.Seal(ctx, text, signature)
		if r != nil {
			return whole, r
		}
		edits = append(edits, jsondoc.Replacement{Old: signature, New: envelope})
	}
	return whole.Edited(edits), nil
}
