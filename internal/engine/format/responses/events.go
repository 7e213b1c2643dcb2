package responses

import (
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A stream says each text five times: in deltas, and in the done events of the text, its part, its item and the
// response. Only the deltas and the whole items are read. Every event that repeats a text is written afresh from the checked item.

// A partKind is a kind of text in an item, with the names that its events use.
type partKind struct {
	// stem names the delta and done events, and partType is the type of the part.
	stem, partType string
	// list holds the part in its item, and key the text in its part.
	list, key string
	field     transcript.Field
}

var partKinds = []*partKind{
	{"output_text", "output_text", "content", "text", transcript.ContentField},
	{"refusal", "refusal", "content", "refusal", transcript.RefusalField},
	{"reasoning_text", "reasoning_text", "content", "text", transcript.ReasoningField},
	{"reasoning_summary_text", "summary_text", "summary", "text", transcript.ReasoningField},
}

// partEvents names the added and done events of the parts of each list.
var partEvents = map[string]string{"summary": "reasoning_summary_part", "content": "content_part"}

// arguments gives, for a type of call, the stem of the events that stream its arguments and the key that holds them.
var arguments = map[string]struct{ stem, key string }{
	"function_call":         {"function_call_arguments", "arguments"},
	"custom_tool_call":      {"custom_tool_call_input", "input"},
	"mcp_call":              {"mcp_call_arguments", "arguments"},
	"code_interpreter_call": {"code_interpreter_call_code", "code"},
}

// repeats reports whether the events of a stem only repeat what the whole item has.
func repeats(stem string) bool {
	for _, streamed := range arguments {
		if streamed.stem == stem {
			return true
		}
	}
	others := []string{"content_part", "reasoning_summary_part", "output_text.annotation", "shell_call_command", "shell_call_output_content"}
	return slices.Contains(others, stem) || kindOf(func(k *partKind) bool { return k.stem == stem }) != nil
}

func kindOf(is func(*partKind) bool) *partKind {
	if i := slices.IndexFunc(partKinds, is); i >= 0 {
		return partKinds[i]
	}
	return nil
}

func (s *stream) event(name string, members jsondoc.Object) {
	s.Out.Add("response."+name, members.Text("type", "response."+name).JSON())
}

// forward sends an upstream's event, which gets a number of ours.
func (s *stream) forward(event jsondoc.Value) {
	s.Out.Add(event.Member("type").Str(), event.Without("sequence_number").JSON())
}

// A place is where a part lies.
type place struct {
	item   int
	itemID jsondoc.Value
	list   string
	index  int
}

func (p place) ofItem() jsondoc.Object {
	return jsondoc.Object{}.Add("item_id", p.itemID.JSON()).Int("output_index", int64(p.item))
}

func (p place) members() jsondoc.Object { return p.ofItem().Int(p.list+"_index", int64(p.index)) }

// sendAdded announces an item once, without the texts that its deltas will bring.
func (s *stream) sendAdded(index int, it *item, whole jsondoc.Value) {
	if it.announced {
		return
	}
	it.announced = true
	var edits []jsondoc.Replacement
	empty := func(key string, with []byte) {
		if v := whole.Member(key); v.IsSet() {
			edits = append(edits, jsondoc.Replacement{Old: v, New: with})
		}
	}
	kind := whole.Member("type").Str()
	if hasParts(kind) {
		empty("content", jsondoc.Array())
		empty("summary", jsondoc.Array())
	}
	if streamed, ok := arguments[kind]; ok {
		empty(streamed.key, jsondoc.Quote(""))
	}
	empty("status", jsondoc.Quote("in_progress"))
	s.event("output_item.added", jsondoc.Object{}.Int("output_index", int64(index)).Add("item", whole.Replace(edits)))
}

func hasParts(itemType string) bool { return itemType == "message" || itemType == "reasoning" }

// sendText opens a part if need be, and sends more of its text.
func (s *stream) sendText(at place, p *part, text string) {
	if !p.opened {
		p.opened = true
		s.event(partEvents[at.list]+".added", at.members().Add("part", p.kind.part(jsondoc.Quote(""))))
	}
	if text != "" {
		s.event(p.kind.stem+".delta", p.kind.withLogprobs(at.members().Text("delta", text), jsondoc.Value{}))
	}
}

func (k *partKind) part(text []byte) []byte {
	out := jsondoc.Object{}.Text("type", k.partType).Add(k.key, text)
	if k.partType == "output_text" {
		out = out.Add("annotations", jsondoc.Array())
	}
	return out.JSON()
}

// withLogprobs adds the list that the events of an answer must have.
func (k *partKind) withLogprobs(out jsondoc.Object, logprobs jsondoc.Value) jsondoc.Object {
	switch {
	case k.partType != "output_text":
		return out
	case logprobs.IsSet():
		return out.Add("logprobs", logprobs.JSON())
	}
	return out.Add("logprobs", jsondoc.Array())
}

// sendItem sends what the client has not had of a checked item. One that is unfinished gets no done events.
func (s *stream) sendItem(index int, it *item, checked jsondoc.Value, finished bool) *wire.Refusal {
	s.sendAdded(index, it, checked)
	for _, event := range it.progress {
		s.forward(jsondoc.Assembled(event.With("output_index", strconv.AppendInt(nil, int64(index), 10))))
	}
	at, kind := place{item: index, itemID: checked.Member("id")}, checked.Member("type").Str()
	if hasParts(kind) {
		if r := s.sendParts(at, it, checked, finished); r != nil {
			return r
		}
	}
	if streamed, ok := arguments[kind]; ok && checked.Member(streamed.key).Kind() == abi.String {
		text := checked.Member(streamed.key).JSON()
		s.event(streamed.stem+".delta", at.ofItem().Add("delta", text))
		s.event(streamed.stem+".done", at.ofItem().Add(streamed.key, text).Add("name", checked.Member("name").JSON()))
	}
	if finished {
		s.event("output_item.done", jsondoc.Object{}.Int("output_index", int64(index)).Add("item", checked.JSON()))
	}
	return nil
}

func (s *stream) sendParts(at place, it *item, checked jsondoc.Value, finished bool) *wire.Refusal {
	for _, at.list = range []string{"summary", "content"} {
		for i, whole := range slices.Collect(checked.Member(at.list).Items()) {
			at.index = i
			if r := s.sendPart(at, it, whole, finished); r != nil {
				return r
			}
		}
	}
	return nil
}

func (s *stream) sendPart(at place, it *item, whole jsondoc.Value, finished bool) *wire.Refusal {
	kind := kindOf(func(k *partKind) bool { return k.list == at.list && k.partType == whole.Member("type").Str() })
	if kind == nil {
		s.event(partEvents[at.list]+".added", at.members().Add("part", whole.JSON()))
		s.event(partEvents[at.list]+".done", at.members().Add("part", whole.JSON()))
		return nil
	}
	p, text := it.part(kind, at.index), whole.Member(kind.key)
	rest, r := p.flow.Rest(text)
	if r != nil {
		return r
	}
	s.sendText(at, p, rest)
	if !finished {
		return nil
	}
	for i, annotation := range slices.Collect(whole.Member("annotations").Items()) {
		s.event("output_text.annotation.added", at.members().Int("annotation_index", int64(i)).Add("annotation", annotation.JSON()))
	}
	s.event(kind.stem+".done", kind.withLogprobs(at.members().Add(kind.key, text.JSON()), whole.Member("logprobs")))
	s.event(partEvents[at.list]+".done", at.members().Add("part", whole.JSON()))
	return nil
}
