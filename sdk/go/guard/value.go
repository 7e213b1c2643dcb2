package guard

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// Kind is the JSON type of a value.
type Kind = abi.Kind

// The kinds.
const (
	Absent = abi.Absent
	Null   = abi.Null
	Bool   = abi.Bool
	Number = abi.Number
	String = abi.String
	Array  = abi.Array
	Object = abi.Object
)

// Value is a place in the request or the config. It holds only a path: each method
// asks the host, which is much cheaper than decoding JSON in the guest.
type Value struct{ path string }

// Get returns a member of an object.
func (v Value) Get(key string) Value {
	return Value{v.path + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")}
}

// Index returns an item of an array. A negative index counts from the end.
func (v Value) Index(i int) Value { return Value{v.path + "/" + strconv.Itoa(i)} }

// At follows a JSON Pointer, such as "/customer/id".
func (v Value) At(pointer string) Value { return Value{v.path + pointer} }

// Kind returns the value's type.
func (v Value) Kind() Kind { return hostKind(v.path) }

// Exists reports whether there is a value, null included.
func (v Value) Exists() bool { return v.Kind() != Absent }

// Len returns the number of items in an array or members in an object, and otherwise zero.
func (v Value) Len() int { return max(0, hostCount(v.path)) }

// Items ranges over an array.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i := range v.Len() {
			if !yield(v.Index(i)) {
				return
			}
		}
	}
}

// Keys returns an object's keys, each as often as it is there, or nil if the value is not an object.
func (v Value) Keys() []string {
	if v.Kind() != Object {
		return nil
	}
	// Asking for them one by one would have the host list them each time.
	list := hostRead("/keys" + v.path)
	keys := []string{}
	for rest := list[1:]; rest != "]"; {
		quoted, _ := strconv.QuotedPrefix(rest)
		key, _ := strconv.Unquote(quoted)
		keys = append(keys, key)
		rest = strings.TrimPrefix(rest[len(quoted):], ",")
	}
	return keys
}

// String returns a string's content, the JSON of any other value, or "" if there is none.
func (v Value) String() string { return hostRead(v.path) }

// Strings returns the items of an array, or nil if the value is not one.
func (v Value) Strings() []string {
	if v.Kind() != Array {
		return nil
	}
	all := make([]string, v.Len())
	for i := range all {
		all[i] = v.Index(i).String()
	}
	return all
}

// Float returns a number, or zero if the value is not one.
func (v Value) Float() float64 {
	n, _ := strconv.ParseFloat(v.String(), 64)
	return n
}

// Int returns a number without its fraction, or zero if the value is not one.
func (v Value) Int() int {
	if n, err := strconv.Atoi(v.String()); err == nil {
		return n
	}
	const largest = 1 << 62
	return int(max(-largest, min(v.Float(), largest)))
}

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.String() == "true" }

// Decode reads the value into target as encoding/json does, and leaves target alone if there is none.
func (v Value) Decode(target any) error { return v.decoder().Decode(target) }

// DecodeStrict is Decode, but refuses unknown fields. Use it on a config, so that a typo fails the load.
func (v Value) DecodeStrict(target any) error {
	d := v.decoder()
	d.DisallowUnknownFields()
	return d.Decode(target)
}

func (v Value) decoder() *json.Decoder {
	text := "null"
	switch v.Kind() {
	case Absent:
	case String:
		text = Quote(v.String())
	default:
		text = v.String()
	}
	return json.NewDecoder(strings.NewReader(text))
}

// Quote returns s as a JSON string, without the weight of encoding/json in the module.
func Quote(s string) string {
	const hex = "0123456789abcdef"
	out := append(make([]byte, 0, len(s)+2), '"')
	for _, c := range []byte(strings.ToValidUTF8(s, "\uFFFD")) {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}
