package anthropic

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A block is a content block that is being put together from a stream's events.
type block struct {
	start jsondoc.Value
	kind  string
	// fragments holds each string that came in pieces, with its escapes, so that a surrogate pair can span two.
	fragments map[string][]byte
	// values holds the members that a delta gave whole.
	values    map[string][]byte
	citations [][]byte
	stopped   bool

	// flow is set once the block's text is streaming, and opened once the client has had its start.
	flow   *wire.Flow
	opened bool
}

// streamed gives the key and the field of each kind of block whose text can go out as it arrives.
var streamed = map[string]struct {
	key   string
	field transcript.Field
}{
	"text":     {"text", transcript.ContentField},
	"thinking": {"thinking", transcript.ReasoningField},
}

func newBlock(start jsondoc.Value) *block {
	b := &block{start: start, kind: start.Member("type").Str(), fragments: map[string][]byte{}, values: map[string][]byte{}}
	for citation := range start.Member("citations").Items() {
		b.citations = append(b.citations, citation.JSON())
	}
	if text, ok := streamed[b.kind]; ok {
		b.addFragment(text.key, start.Member(text.key))
	}
	return b
}

func (b *block) addFragment(key string, v jsondoc.Value) {
	if v.Kind() == abi.String {
		b.fragments[key] = append(b.fragments[key], wire.Escaped(v)...)
	}
}

// add takes a delta of any type: its strings continue the block's, and its other members replace them.
func (b *block) add(delta jsondoc.Value) {
	for key, value := range delta.Members() {
		switch name := key.Str(); {
		case name == "type":
		case name == "citation":
			b.citations = append(b.citations, value.JSON())
		case name == "partial_json":
			b.addFragment("input", value)
		case value.Kind() == abi.String:
			b.addFragment(name, value)
		default:
			b.values[name] = value.JSON()
		}
	}
}

// json returns the block as a whole reply has it, except that an input which was streamed stays a string.
// It may not be valid JSON.
func (b *block) json() []byte {
	members := maps.Clone(b.values)
	for key, escaped := range b.fragments {
		if key != "input" || len(escaped) > 0 {
			members[key] = wire.Quoted(escaped).JSON()
		}
	}
	if b.citations != nil {
		members["citations"] = jsondoc.Array(b.citations...)
	}
	keys := slices.Sorted(maps.Keys(members))
	out := b.start.Without(keys...)
	for _, key := range keys {
		out = out.Add(key, members[key])
	}
	return out.JSON()
}

func isCall(kind string) bool { return strings.HasSuffix(kind, "tool_use") }

func (s *stream) event(name string, members jsondoc.Object) {
	s.Out.Add(name, members.Text("type", name).JSON())
}

func indexed(index int) jsondoc.Object { return jsondoc.Object{}.Int("index", int64(index)) }

func (s *stream) sendStart(index int, block []byte) {
	s.event("content_block_start", indexed(index).Add("content_block", block))
}

func (s *stream) sendDelta(index int, kind, key string, value []byte) {
	s.event("content_block_delta", indexed(index).Add("delta", jsondoc.Object{}.Text("type", kind).Add(key, value).JSON()))
}

// sendText opens a block if need be, and sends more of its text.
func (s *stream) sendText(index int, b *block, text string, whole jsondoc.Value) {
	key := streamed[b.kind].key
	if !b.opened {
		b.opened = true
		start := whole.Without(key, "signature", "citations").Text(key, "")
		if b.kind == "thinking" {
			start = start.Text("signature", "")
		}
		s.sendStart(index, start.JSON())
	}
	if text != "" {
		s.sendDelta(index, b.kind+"_delta", key, jsondoc.Quote(text))
	}
}

// sendBlock sends what the client has not had of a checked block.
func (s *stream) sendBlock(index int, b *block, checked jsondoc.Value) *wire.Refusal {
	text, isStreamed := streamed[b.kind]
	input := checked.Member("input")
	switch {
	case isStreamed && checked.Member(text.key).Kind() == abi.String:
		rest, r := b.flow.Rest(checked.Member(text.key))
		if r != nil {
			return r
		}
		s.sendText(index, b, rest, checked)
		for citation := range checked.Member("citations").Items() {
			s.sendDelta(index, "citations_delta", "citation", citation.JSON())
		}
		if signature := checked.Member("signature"); signature.HasText() {
			s.sendDelta(index, "signature_delta", "signature", signature.JSON())
		}
	case len(b.fragments["input"]) > 0:
		s.sendStart(index, checked.With("input", []byte("{}")))
		s.sendDelta(index, "input_json_delta", "partial_json", jsondoc.Quote(string(input.Bytes())))
	default:
		s.sendStart(index, checked.JSON())
	}
	if b.stopped {
		s.event("content_block_stop", indexed(index))
	}
	return nil
}
