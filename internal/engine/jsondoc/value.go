package jsondoc

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// Value is a place in parsed JSON. The zero Value is absent, and so is everything under it.
type Value struct {
	tree  *tree
	index int32
}

// String returns s as a JSON string.
func String(s string) Value {
	var d Draft
	d.Quote(s)
	return Value{tree: &tree{raw: d.JSON, slots: onlyNode, nodes: []node{{0, int32(len(d.JSON)), 1}}, quoted: d.quoted}}
}

// Kind returns the value's JSON type.
func (v Value) Kind() abi.Kind {
	if v.tree == nil {
		return abi.Absent
	}
	switch v.tree.raw[v.tree.start(v.index)] {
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

// IsSet reports whether the value is neither absent nor null.
func (v Value) IsSet() bool { return v.Kind() > abi.Null }

// HasText reports whether the value is set, and is not the empty string.
func (v Value) HasText() bool { return v.IsSet() && string(v.JSON()) != `""` }

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return string(v.JSON()) == "true" }

// Int returns a whole number, and zero for any other value.
func (v Value) Int() int64 {
	n, _ := strconv.ParseInt(string(v.JSON()), 10, 64)
	return n
}

// JSON returns the value as it was written, or nil if it is absent.
func (v Value) JSON() []byte {
	if v.tree == nil {
		return nil
	}
	n := v.tree.node(v.index)
	return v.tree.raw[n.start:n.end:n.end]
}

// Bytes returns a string's content, and the JSON of any other value. The caller must not change it.
func (v Value) Bytes() []byte {
	raw := v.JSON()
	if len(raw) == 0 || raw[0] != '"' {
		return raw
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return unquote(make([]byte, 0, len(raw)), raw)
}

// Str returns a string's content, and nothing for any other value.
func (v Value) Str() string {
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

// Items yields an array's items, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != abi.Array {
			return
		}
		t := v.tree
		for i, end := v.index+1, t.next(v.index); i < end && yield(Value{v.tree, i}); {
			i = t.next(i)
		}
	}
}

// Members yields an object's keys and values, and nothing for any other value.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != abi.Object {
			return
		}
		t := v.tree
		for i, end := v.index+1, t.next(v.index); i < end && yield(Value{v.tree, i}, Value{v.tree, i + 1}); {
			i = t.next(i + 1)
		}
	}
}

// Keys returns an object's keys as a list, each as often as it is there. Any other value has none.
func (v Value) Keys() Value {
	if v.Kind() != abi.Object {
		return Value{}
	}
	var keys [][]byte
	for key := range v.Members() {
		// Quoting afresh leaves only the escapes that every language knows.
		keys = append(keys, Quote(key.Str()))
	}
	return Assembled(Array(keys...))
}

func (v Value) countChildren() (count int) {
	for i, end := v.index+1, v.tree.next(v.index); i < end; i = v.tree.next(i) {
		count++
	}
	return count
}

// longList is the number of children past which their places are remembered.
const longList = 16

func (v Value) children() []int32 {
	t := v.tree
	if known, ok := t.indexes[v.index]; ok {
		return known
	}
	all := make([]int32, 0, v.countChildren())
	for i := v.index + 1; i < t.next(v.index); i = t.next(i) {
		all = append(all, i)
	}
	if len(all) > longList {
		if t.indexes == nil {
			t.indexes = map[int32][]int32{}
		}
		t.indexes[v.index] = all
	}
	return all
}

// Member returns the value under a key.
func (v Value) Member(name string) Value {
	for key, value := range v.Members() {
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
			v = v.Member(unescapeToken.Replace(token))
		case abi.Array:
			v = v.item(token)
		default:
			return Value{}
		}
	}
	return v
}

func (v Value) item(token string) Value {
	children := v.children()
	i, ok := Index(token, len(children))
	if !ok {
		return Value{}
	}
	return Value{v.tree, children[i]}
}

// Index reads a pointer's token as a place in a list of so many items.
func Index(token string, count int) (_ int, ok bool) {
	i, err := strconv.Atoi(token)
	if err != nil || strconv.Itoa(i) != token {
		return 0, false
	}
	if i < 0 {
		i += count
	}
	return i, 0 <= i && i < count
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

// CheckCase refuses a key that would be a known one but for its case, since ignoring it could skip a guard.
// The error puts prefix before the key.
func (v Value) CheckCase(prefix string, known ...string) error {
	for key := range v.Members() {
		name := key.Bytes()
		if slices.Contains(known, string(name)) {
			continue
		}
		for _, want := range known {
			if bytes.EqualFold(name, []byte(want)) {
				return fmt.Errorf("unknown key %q; did you mean %q?", prefix+string(name), prefix+want)
			}
		}
	}
	return nil
}
