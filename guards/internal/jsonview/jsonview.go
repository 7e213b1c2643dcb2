// Package jsonview ranges over JSON that is known to be valid, which the ABI's paths cannot do for an object's keys.
// It stands in for a JSON library, the lightest of which adds 0.7 MB to a module.
package jsonview

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Value is valid JSON with no space around it. The empty Value is absent.
type Value string

// Of returns an object or an array of the request. Any other value comes back absent.
func Of(v guard.Value) Value {
	if kind := v.Kind(); kind != guard.Object && kind != guard.Array {
		return ""
	}
	return Value(v.String())
}

// Kind returns the value's type.
func (v Value) Kind() guard.Kind {
	if v == "" {
		return guard.Absent
	}
	switch v[0] {
	case '{':
		return guard.Object
	case '[':
		return guard.Array
	case '"':
		return guard.String
	case 't', 'f':
		return guard.Bool
	case 'n':
		return guard.Null
	}
	return guard.Number
}

// Items ranges over an array, or over any other value as if it were the only item of one.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != guard.Array {
			_ = v == "" || yield(v)
			return
		}
		for item, rest := cut(v[1:]); item != "" && yield(item); {
			item, rest = cut(rest)
		}
	}
}

// Members ranges over an object, with each key as often as it is there.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != guard.Object {
			return
		}
		for key, rest := cut(v[1:]); key != ""; key, rest = cut(rest) {
			var value Value
			if value, rest = cut(rest); !yield(key.Text(), value) {
				return
			}
		}
	}
}

// cut returns the next value in an object or an array, or none at its end.
func cut(s Value) (value, rest Value) {
	for s[0] <= ' ' || s[0] == ',' || s[0] == ':' {
		s = s[1:]
	}
	if kind := s.Kind(); kind != guard.Object && kind != guard.Array && kind != guard.String {
		end := strings.IndexAny(string(s), ",]} \t\r\n")
		return s[:end], s[end:]
	}
	for i, depth := 0, 0; ; i++ {
		switch s[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for i++; s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		}
		if depth == 0 {
			return s[:i+1], s[i+1:]
		}
	}
}

// Text returns a string's content, and the JSON of any other value, with a number's idle zeros left out.
func (v Value) Text() string {
	s := string(v)
	if v.Kind() == guard.Number && strings.Contains(s, ".") && !strings.ContainsAny(s, "eE") {
		return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	if v.Kind() != guard.String {
		return s
	}
	if s = s[1 : len(s)-1]; !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		switch {
		case s[0] != '\\':
			out, s = append(out, s[0]), s[1:]
		case s[1] != 'u':
			out, s = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, s[1])]), s[2:]
		default:
			r, size := codeUnit(s), 6
			if strings.HasPrefix(s[6:], `\u`) {
				if pair := utf16.DecodeRune(r, codeUnit(s[6:])); pair != utf8.RuneError {
					r, size = pair, 12
				}
			}
			out, s = utf8.AppendRune(out, r), s[size:]
		}
	}
	return string(out)
}

func codeUnit(escape string) rune {
	n, _ := strconv.ParseUint(escape[2:6], 16, 16)
	return rune(n)
}
