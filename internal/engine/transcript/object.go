package transcript

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Object is a JSON object that is being read. It notes which members a format has taken, so that the rest can be read too.
type Object struct {
	jsondoc.Value
	reader *Reader
	taken  []jsondoc.Value
	few    [4]jsondoc.Value
	// hints has the bit of each key. A format asks for many more members than a message has.
	hints uint64
	// kind is the Type, once that has been read.
	kind string
}

// Open begins to read an object. Any other value has no members. Within a message or a block, the Object is good until that ends.
func (r *Reader) Open(v jsondoc.Value) *Object {
	if r.open == len(r.objects) {
		r.objects = append(r.objects, &Object{})
	}
	o := r.objects[r.open]
	r.open++
	*o = Object{Value: v, reader: r}
	o.taken = o.few[:0]
	for key := range v.Members() {
		o.hints |= hintOfKey(key.Bytes())
	}
	return o
}

// release frees the objects that were opened after so many.
func (r *Reader) release(open int) { r.open = open }

// hint is the same for a name of ASCII in any letter case.
func hint(length int, first byte) uint64 { return 1 << ((7*length + int(first|0x20)) % 64) }

func hintOfKey(key []byte) uint64 {
	// Such a key, as with the Kelvin sign, may fold to a name of another length.
	if len(key) == 0 || slices.Max(key) >= utf8.RuneSelf {
		return math.MaxUint64
	}
	return hint(len(key), key[0])
}

// Peek finds a member in any letter case, as a model server written in Go would.
func (o *Object) Peek(name string) (found jsondoc.Value) {
	if o.hints&hint(len(name), name[0]) == 0 {
		return found
	}
	for key, value := range o.Members() {
		if k := key.Bytes(); len(k) < len(name) || !bytes.EqualFold(k, []byte(name)) {
			continue
		}
		if found.JSON() != nil {
			o.reader.Fail(fmt.Errorf("has %q twice, in different letter cases", name))
		}
		found = value
	}
	return found
}

// Take is Peek for a member that the format reads itself, or knows to be opaque.
func (o *Object) Take(name string) jsondoc.Value {
	v := o.Peek(name)
	if v.JSON() != nil {
		o.taken = append(o.taken, v)
	}
	return v
}

// Skip takes members that are opaque.
func (o *Object) Skip(names ...string) {
	for _, name := range names {
		o.Take(name)
	}
}

// TakeFirst takes the first of these members that is set.
func (o *Object) TakeFirst(names ...string) jsondoc.Value {
	for _, name := range names {
		if o.Peek(name).IsSet() {
			return o.Take(name)
		}
	}
	return jsondoc.Value{}
}

// Type returns the object's type in lower case.
func (o *Object) Type() string {
	if o.kind == "" {
		o.kind = strings.ToLower(o.Peek("type").Str())
	}
	return o.kind
}

// AllTaken reports whether the object has no other members.
func (o *Object) AllTaken() bool {
	count := 0
	for range o.Members() {
		count++
	}
	return count == len(o.taken)
}

// Left returns the members that were not taken and hold text.
func (o *Object) Left() (left []jsondoc.Value) {
	for key, value := range o.Members() {
		if !slices.Contains(o.taken, value) && o.reader.t.vocabulary.Opaque.LeavesText(o.Value, key, value) {
			left = append(left, value)
		}
	}
	return left
}

// Close reads what was not taken as other text.
func (o *Object) Close() { o.reader.Other(o.Left()...) }
