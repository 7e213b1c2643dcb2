package jsondoc

import (
	"cmp"
	"slices"
	"strconv"
)

// Null is JSON's null.
var Null = []byte("null")

// Replacement puts other JSON in the place of a value.
type Replacement struct {
	Old Value
	New []byte
}

// Replace returns the value's JSON with the replacements that lie inside it. Where one holds another, the outer
// counts, and of two for one value the later.
func (v Value) Replace(all []Replacement) []byte { return v.replace(v.inside(all)) }

// inside returns the replacements that count, in order.
func (v Value) inside(all []Replacement) (inside []Replacement) {
	for _, r := range slices.Backward(all) {
		if v.Holds(r.Old) {
			inside = append(inside, r)
		}
	}
	slices.SortStableFunc(inside, func(a, b Replacement) int { return cmp.Compare(a.Old.index, b.Old.index) })
	var outer Value
	return slices.DeleteFunc(inside, func(r Replacement) bool {
		if outer.Holds(r.Old) {
			return true
		}
		outer = r.Old
		return false
	})
}

func (v Value) replace(inside []Replacement) []byte {
	if len(inside) == 0 {
		return v.JSON()
	}
	size := len(v.JSON())
	for _, r := range inside {
		size += len(r.New) - len(r.Old.JSON())
	}
	t := v.tree
	out := make([]byte, 0, size)
	copied := t.start(v.index)
	for _, r := range inside {
		n := t.node(r.Old.index)
		out = append(out, t.raw[copied:n.start]...)
		out = append(out, r.New...)
		copied = n.end
	}
	return append(out, t.raw[copied:t.node(v.index).end]...)
}

// Edited is Replace with the result indexed. It returns v itself if no replacement lies inside it.
func (v Value) Edited(all []Replacement) Value {
	if !slices.ContainsFunc(all, func(r Replacement) bool { return v.Holds(r.Old) }) {
		return v
	}
	return Assembled(v.Replace(all))
}

// Holds reports whether other is v or lies inside it.
func (v Value) Holds(other Value) bool {
	if v.tree == nil || v.tree != other.tree {
		return false
	}
	return v.index <= other.index && other.index < v.tree.next(v.index)
}

// Without returns an object's members, apart from the named ones, for more to be added.
func (v Value) Without(names ...string) Object {
	out := make(Object, 0, len(v.JSON()))
	for key, value := range v.Members() {
		if slices.Contains(names, string(key.Bytes())) {
			continue
		}
		out = append(out.separated(), key.JSON()...)
		out = append(out, ':')
		out = append(out, value.JSON()...)
	}
	return out
}

// With returns the JSON of an object, or of an empty one, with a member set.
func (v Value) With(name string, value []byte) []byte {
	return v.Without(name).Add(name, value).JSON()
}

// Object is a JSON object being written. Like a slice under append, it is used once. The zero Object is empty.
type Object []byte

func (o Object) separated() Object {
	if len(o) == 0 {
		return append(o, '{')
	}
	return append(o, ',')
}

// Add adds a member, unless its JSON is nil.
func (o Object) Add(name string, value []byte) Object {
	if value == nil {
		return o
	}
	o = AppendQuote(o.separated(), name)
	o = append(o, ':')
	return append(o, value...)
}

// Text adds a member that is a string.
func (o Object) Text(name, text string) Object {
	return AppendQuote(o.Add(name, []byte{}), text)
}

// Int adds a member that is a whole number.
func (o Object) Int(name string, n int64) Object {
	return strconv.AppendInt(o.Add(name, []byte{}), n, 10)
}

// JSON closes the object.
func (o Object) JSON() []byte {
	if len(o) == 0 {
		return []byte("{}")
	}
	return append(o, '}')
}

// Array returns the JSON of a list.
func Array(items ...[]byte) []byte {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// Clone returns a copy that shares no bytes with v.
func (v Value) Clone() Value {
	if v.tree == nil {
		return v
	}
	return Assembled(slices.Clone(v.JSON()))
}
