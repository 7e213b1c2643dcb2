package document

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// Value is a place in parsed JSON. The zero Value is absent, and so is everything under it.
type Value struct {
	tree  *tree
	index int32
}

// StringValue returns s as a JSON string.
func StringValue(s string) Value {
	return scalar(AppendQuote(nil, s))
}

func scalar(raw []byte) Value {
	return Value{tree: &tree{raw: raw, nodes: []node{{0, int32(len(raw)), 1}}}}
}

// Kind returns the value's JSON type.
func (v Value) Kind() abi.Kind {
	if v.tree == nil {
		return abi.Absent
	}
	switch v.tree.raw[v.tree.nodes[v.index].start] {
	case 'n':
		return abi.Null
	case 't', 'f':
		return abi.Bool
	case '"':
		return abi.String
	case '[':
		return abi.Array
	case '{':
		return abi.Object
	}
	return abi.Number
}

func (v Value) isSet() bool { return v.Kind() > abi.Null }

// JSON returns the value as it was written, or nil if it is absent.
func (v Value) JSON() []byte {
	if v.tree == nil {
		return nil
	}
	n := v.tree.nodes[v.index]
	return v.tree.raw[n.start:n.end:n.end]
}

// Bytes returns a string's content, and the JSON of any other value. The caller must not change it.
func (v Value) Bytes() []byte {
	raw := v.JSON()
	if v.Kind() != abi.String {
		return raw
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return unquote(make([]byte, 0, len(raw)), raw)
}

// str returns a string's content, and nothing for any other value.
func (v Value) str() string {
	if v.Kind() != abi.String {
		return ""
	}
	return string(v.Bytes())
}

// Count returns how many items an array has, or members an object; otherwise -1.
func (v Value) Count() int {
	switch v.Kind() {
	case abi.Array:
		return len(v.children())
	case abi.Object:
		return len(v.children()) / 2
	default:
		return -1
	}
}

func (v Value) items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != abi.Array {
			return
		}
		nodes := v.tree.nodes
		for i := v.index + 1; i < nodes[v.index].next && yield(Value{v.tree, i}); {
			i = nodes[i].next
		}
	}
}

func (v Value) members() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != abi.Object {
			return
		}
		nodes := v.tree.nodes
		for i := v.index + 1; i < nodes[v.index].next && yield(Value{v.tree, i}, Value{v.tree, i + 1}); {
			i = nodes[i+1].next
		}
	}
}

func (v Value) children() []int32 {
	t := v.tree
	if known, ok := t.indexes[v.index]; ok {
		return known
	}
	var all []int32
	for i := v.index + 1; i < t.nodes[v.index].next; i = t.nodes[i].next {
		all = append(all, i)
	}
	if len(all) > 16 {
		if t.indexes == nil {
			t.indexes = map[int32][]int32{}
		}
		t.indexes[v.index] = all
	}
	return all
}

func (v Value) member(name string) Value {
	for key, value := range v.members() {
		if string(key.Bytes()) == name {
			return value
		}
	}
	return Value{}
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// At follows a JSON Pointer. A negative index counts from the end of an array.
func (v Value) At(pointer string) Value {
	if pointer == "" {
		return v
	}
	if pointer[0] != '/' {
		return Value{}
	}
	for token := range strings.SplitSeq(pointer[1:], "/") {
		switch v.Kind() {
		case abi.Object:
			v = v.member(unescapeToken.Replace(token))
		case abi.Array:
			v = v.item(token)
		default:
			return Value{}
		}
	}
	return v
}

func (v Value) item(token string) Value {
	i, err := strconv.Atoi(token)
	if err != nil || strconv.Itoa(i) != token {
		return Value{}
	}
	children := v.children()
	if i < 0 {
		i += len(children)
	}
	if i < 0 || i >= len(children) {
		return Value{}
	}
	return Value{v.tree, children[i]}
}

// CutPointer splits "/a/b" into "a" and "/b".
func CutPointer(pointer string) (first, rest string) {
	if !strings.HasPrefix(pointer, "/") {
		return "", pointer
	}
	if i := strings.IndexByte(pointer[1:], '/'); i >= 0 {
		return pointer[1 : i+1], pointer[i+1:]
	}
	return pointer[1:], ""
}

// with returns the JSON of an object, or of an empty one, with a member set.
func (v Value) with(name string, value []byte) []byte {
	out := []byte{'{'}
	for k, other := range v.members() {
		if string(k.Bytes()) != name {
			out = append(append(append(append(out, k.JSON()...), ':'), other.JSON()...), ',')
		}
	}
	return append(append(append(AppendQuote(out, name), ':'), value...), '}')
}
