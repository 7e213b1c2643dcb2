package responses

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A stream implements wire.Stream. Items go out in order. Reasoning is settled when its item is done. The first text
// of the answer goes out as it is cleared, but ends only with the response, since all texts are judged as one.
// What follows it waits.
type stream struct {
	*wire.Session
	format Format
	// created is the response that opened the stream, checked, and last the event that ended it.
	created, last jsondoc.Value
	items         []*item
	// settled counts the items that the client has had whole.
	settled int
	unknown wire.Held
	size    int
}

type item struct {
	added, done jsondoc.Value
	// parts is in the order in which they began. Only the first can stream.
	parts []*part
	// progress holds the events about the item that have no text.
	progress  []jsondoc.Value
	announced bool
}

type part struct {
	kind  *partKind
	index int
	// text keeps its escapes, so that a surrogate pair can span two deltas.
	text   []byte
	flow   *wire.Flow
	opened bool
}

func (it *item) part(kind *partKind, index int) *part {
	for _, p := range slices.Backward(it.parts) {
		if p.kind == kind && p.index == index {
			return p
		}
	}
	it.parts = append(it.parts, &part{kind: kind, index: index})
	return it.parts[len(it.parts)-1]
}

// maxIndex bounds the items of a response, and the parts of an item.
const maxIndex = 1 << 12

var (
	errIndex = fmt.Errorf("an event's index is not from 0 to %d", maxIndex-1)
	errSound = errors.New("it has sound, which cannot be masked")
)

// NewStream implements wire.Format.
func (f Format) NewStream(session *wire.Session) wire.Stream {
	session.Out.Number("sequence_number")
	return &stream{Session: session, format: f}
}

func (s *stream) Complete() bool { return s.last.IsSet() }

func (s *stream) Add(ctx context.Context, event jsondoc.Value) (last bool, err error) {
	s.size += len(event.JSON())
	if s.size > wire.MaxStreamBytes {
		return false, wire.ErrReplySize
	}
	switch name := strings.TrimPrefix(event.Member("type").Str(), "response."); name {
	case "completed", "incomplete", "failed":
		s.last = event
		return true, nil
	case "created", "in_progress", "queued":
		err = s.begin(ctx, event.Member("response"))
	case "":
		// No client could tell what this is.
	case "audio.delta":
		err = errSound
	default:
		err = s.addToItem(name, event)
	}
	if err != nil {
		return false, err
	}
	if r := s.advance(ctx); r != nil {
		return false, r
	}
	return false, nil
}

func (s *stream) begin(ctx context.Context, response jsondoc.Value) error {
	if s.created.IsSet() {
		return nil
	}
	bare := jsondoc.Assembled(response.With("output", jsondoc.Array()))
	edits, r := s.Judge.Beside(ctx, s.format.envelope(bare))
	if r != nil {
		return r
	}
	s.open(bare.Edited(edits))
	return nil
}

// open begins the stream for the client. Codex takes only an event for a sign of life.
func (s *stream) open(response jsondoc.Value) {
	s.created = response
	s.event("created", jsondoc.Object{}.Add("response", response.JSON()))
	s.event("in_progress", jsondoc.Object{}.Add("response", response.JSON()))
	s.Out.SetPing("response.in_progress", jsondoc.Object{}.Text("type", "response.in_progress").Add("response", response.JSON()).JSON())
}

func (s *stream) addToItem(name string, event jsondoc.Value) error {
	stem := name[:max(0, strings.LastIndexByte(name, '.'))]
	kind := kindOf(func(k *partKind) bool { return k.stem+".delta" == name })
	isKnown := stem == "output_item" || repeats(stem)
	if !isKnown && (!event.Member("output_index").IsSet() || event.HoldsText(s.format.Vocabulary.Opaque)) {
		s.unknown.Add(event)
		return nil
	}
	index := s.indexOf(event)
	if index < 0 || index >= maxIndex {
		return errIndex
	}
	for int(index) >= len(s.items) {
		s.items = append(s.items, &item{})
	}
	switch it := s.items[index]; {
	case int(index) < s.settled:
	case name == "output_item.added":
		it.added = event.Member("item")
	case name == "output_item.done":
		it.done = event.Member("item")
	case kind != nil:
		return it.addDelta(kind, event)
	case !isKnown:
		it.progress = append(it.progress, event)
	}
	return nil
}

// indexOf takes an event that gives no index for one of the item under way, as Codex does.
func (s *stream) indexOf(event jsondoc.Value) int64 {
	if index := event.Member("output_index"); index.IsSet() {
		return index.Int()
	}
	last := len(s.items) - 1
	if last < 0 || s.items[last].done.IsSet() {
		last++
	}
	return int64(last)
}

func (it *item) addDelta(kind *partKind, event jsondoc.Value) error {
	index := event.Member(kind.list + "_index").Int()
	if index < 0 || index >= maxIndex {
		return errIndex
	}
	if delta := event.Member("delta"); delta.Kind() == abi.String {
		p := it.part(kind, int(index))
		p.text = append(p.text, wire.Escaped(delta)...)
	}
	return nil
}

// advance sends what is newly cleared.
func (s *stream) advance(ctx context.Context) *wire.Refusal {
	for ; s.created.IsSet() && s.settled < len(s.items); s.settled++ {
		it := s.items[s.settled]
		if r := s.flow(ctx, it); r != nil {
			return r
		}
		if it.done.Member("type").Str() != "reasoning" {
			return nil
		}
		checked, r := s.checkReasoning(ctx, it.done)
		if r != nil || !checked.IsSet() {
			return r
		}
		if r := s.sendItem(s.settled, it, checked, true); r != nil {
			return r
		}
	}
	return nil
}

func (s *stream) flow(ctx context.Context, it *item) *wire.Refusal {
	if len(it.parts) == 0 || it.parts[0].index != 0 || !hasParts(it.added.Member("type").Str()) {
		return nil
	}
	p := it.parts[0]
	if p.flow == nil {
		if it.added.HoldsText(s.format.Vocabulary.Opaque) {
			return nil
		}
		p.flow = wire.NewFlow(s.Judge, p.kind.field)
	}
	cleared, r := p.flow.Advance(ctx, p.text)
	if cleared != "" {
		s.sendAdded(s.settled, it, it.added)
		s.sendText(place{item: s.settled, itemID: it.added.Member("id"), list: p.kind.list}, p, cleared)
		s.Out.Begin()
	}
	return r
}

// checkReasoning returns an item as it may go on, or nothing if it has text that must wait for the whole reply.
func (s *stream) checkReasoning(ctx context.Context, whole jsondoc.Value) (jsondoc.Value, *wire.Refusal) {
	t, err := s.format.Vocabulary.Read(whole, (*transcript.Reader).AnswerItem)
	if err != nil {
		return jsondoc.Value{}, wire.Unreadable(err)
	}
	if slices.ContainsFunc(t.Entries, func(e transcript.Entry) bool {
		return e.Kind != transcript.Reasoning || e.Opaque != nil || e.Seal.IsSet()
	}) {
		return jsondoc.Value{}, nil
	}
	var edits []jsondoc.Replacement
	for _, e := range t.Entries {
		if !e.Text[0].HasText() {
			continue
		}
		checked, r := s.Judge.Text(ctx, transcript.ReasoningField, e.Text[0])
		if r != nil {
			return jsondoc.Value{}, r
		}
		edits = append(edits, jsondoc.Replacement{Old: e.Text[0], New: checked.JSON()})
	}
	return whole.Edited(edits), nil
}
