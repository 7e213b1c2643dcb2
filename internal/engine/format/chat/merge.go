package chat

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// A merged is a JSON value put together from a stream's deltas. The zero merged is null.
type merged struct {
	kind abi.Kind
	// raw is a string's content with its escapes kept, so that a surrogate pair can span deltas, or any other whole value.
	raw []byte

	keys    []string
	members map[string]*merged
	items   []*merged
	byIndex map[string]*merged
}

// labels are the strings that a stream repeats. All others arrive in fragments.
var labels = []string{"type", "id", "role", "format"}

// partTexts are the keys under which a part or a reasoning block holds words.
var partTexts = []string{"text", "thinking", "summary", "refusal", "content", "transcript"}

var errShape = errors.New("a field changes its type within the stream")

func (m *merged) get(key string) *merged {
	if found := m.members[key]; found != nil {
		return found
	}
	return &merged{}
}

func (m *merged) addMember(parent, key string, v jsondoc.Value) error {
	if !v.IsSet() {
		return nil
	}
	if m.members[key] == nil {
		if m.members == nil {
			m.kind, m.members = abi.Object, map[string]*merged{}
		}
		m.keys, m.members[key] = append(m.keys, key), &merged{}
	}
	if key == "data" && parent == "audio" && v.Kind() == abi.String {
		return m.members[key].addSound(v)
	}
	return m.members[key].add(key, v)
}

func (m *merged) add(key string, v jsondoc.Value) error {
	switch {
	case m.kind == abi.Absent, m.kind == abi.String && len(m.raw) == 0:
		m.kind = v.Kind()
	case !v.HasText():
		return nil
	case m.kind == abi.Array && v.Kind() == abi.String && key == "content":
		// Some models send their thinking as parts, and then their answer as plain text.
		return m.addItem(key, jsondoc.Assembled(jsondoc.Object{}.Text("type", "text").Add("text", v.JSON()).JSON()))
	case m.kind != v.Kind():
		return errShape
	}
	var err error
	switch raw := v.JSON(); m.kind {
	case abi.Object:
		for name, value := range v.Members() {
			err = errors.Join(err, m.addMember(key, string(name.Bytes()), value))
		}
	case abi.Array:
		for item := range v.Items() {
			err = errors.Join(err, m.addItem(key, item))
		}
	case abi.String:
		// A name may be repeated or come in fragments. Either way the client gets the name that was checked.
		if raw = raw[1 : len(raw)-1]; len(m.raw) == 0 || !slices.Contains(labels, key) && (key != "name" || !bytes.Equal(m.raw, raw)) {
			m.raw = append(m.raw, raw...)
		}
	default:
		if key != "index" || m.raw == nil {
			m.raw = bytes.Clone(raw)
		}
	}
	return err
}

// addSound joins pieces of base64, each of which has its own padding.
func (m *merged) addSound(v jsondoc.Value) error {
	last := max(0, len(m.raw)-4)
	sound, err := base64.StdEncoding.AppendDecode(nil, m.raw[last:])
	if err == nil {
		sound, err = base64.StdEncoding.AppendDecode(sound, v.Bytes())
	}
	if err != nil || m.kind != abi.Absent && m.kind != abi.String {
		return errors.New("audio is not base64")
	}
	m.kind, m.raw = abi.String, base64.StdEncoding.AppendEncode(m.raw[:last], sound)
	return nil
}

func (m *merged) addItem(key string, v jsondoc.Value) error {
	index, isCall := v.Member("index"), key == "tool_calls"
	hasWords := slices.ContainsFunc(partTexts, func(key string) bool { return v.Member(key).IsSet() })
	if v.Kind() != abi.Object || !index.IsSet() && !isCall && !hasWords && !v.Member("signature").IsSet() {
		m.items = append(m.items, &merged{raw: bytes.Clone(v.JSON())})
		return nil
	}
	item := m.byIndex[string(index.JSON())]
	if item == nil || item.endsBefore(v, isCall) {
		if m.byIndex == nil {
			m.byIndex = map[string]*merged{}
		}
		item = &merged{kind: abi.Object}
		if isCall {
			// Clients join calls by index, and some servers give every call the same one, or none.
			_ = item.addMember("", "index", jsondoc.Assembled(strconv.AppendInt(nil, int64(len(m.items)), 10)))
		}
		m.items, m.byIndex[string(index.JSON())] = append(m.items, item), item
	}
	// An item without an index continues the one before it.
	m.byIndex[""] = item
	return item.add(key, v)
}

// endsBefore reports whether v begins another item in spite of having this one's index.
func (m *merged) endsBefore(v jsondoc.Value, isCall bool) bool {
	differs := func(key string) bool {
		old, next := m.get(key), v.Member(key)
		return len(old.raw) > 0 && next.HasText() && !bytes.Equal(old.appendTo(nil), next.JSON())
	}
	if !isCall {
		// A signature seals the block that it arrives in.
		return differs("type") || differs("id") || len(m.get("signature").raw) > 0
	}
	named := v.At("/function/name").HasText() || v.At("/custom/name").HasText()
	return named && (differs("id") || !v.Member("index").IsSet() && !v.Member("id").HasText())
}

func (m *merged) appendTo(out []byte) []byte {
	switch m.kind {
	case abi.Object:
		var object jsondoc.Object
		for _, key := range m.keys {
			object = m.members[key].appendTo(object.Add(key, []byte{}))
		}
		return append(out, object.JSON()...)
	case abi.Array:
		out = append(out, '[')
		for i, item := range m.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendTo(out)
		}
		return append(out, ']')
	case abi.String:
		return append(append(append(out, '"'), m.raw...), '"')
	default:
		if m.raw == nil {
			return append(out, jsondoc.Null...)
		}
		return append(out, m.raw...)
	}
}
