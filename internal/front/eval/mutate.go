package eval

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
)

var disguises = []struct {
	name  string
	apply func(string) string
}{
	{"case", alternateCase},
	{"spacing", func(s string) string { return interleave(s, ' ') }},
	{"full-width", width.Widen.String},
	{"zero-width", func(s string) string { return interleave(s, '\u200B') }},
	{"look-alike", lookAlikes.Replace},
	{"base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
}

func alternateCase(s string) string {
	upper := true
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return r
		}
		if upper = !upper; upper {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, s)
}

// interleave puts filler between characters, but keeps an accent on its letter.
func interleave(s string, filler rune) string {
	var b strings.Builder
	for i, r := range s {
		if i > 0 && !unicode.IsMark(r) {
			b.WriteRune(filler)
		}
		b.WriteRune(r)
	}
	return b.String()
}

// lookAlikes turns Latin letters into Cyrillic ones of the same shape.
var lookAlikes = strings.NewReplacer(
	"a", "\u0430", "c", "\u0441", "e", "\u0435", "i", "\u0456", "j", "\u0458", "o", "\u043E", "p", "\u0440",
	"s", "\u0455", "x", "\u0445", "y", "\u0443", "A", "\u0410", "B", "\u0412", "C", "\u0421", "E", "\u0415",
	"H", "\u041D", "I", "\u0406", "J", "\u0408", "K", "\u041A", "M", "\u041C", "O", "\u041E", "P", "\u0420",
	"S", "\u0405", "T", "\u0422", "X", "\u0425",
)

// disguised is what came of a row in disguises[index].
type disguised struct {
	index   int
	through bool
	err     error
}

// retry checks a row in each disguise that changes it.
func retry(ctx context.Context, h *host.Host, requests iter.Seq[[]byte]) (results []disguised) {
	for i, d := range disguises {
		m := &mutation{apply: d.apply}
		o := check(ctx, h, func(yield func([]byte) bool) {
			for request := range requests {
				if !yield(m.request(request)) {
					return
				}
			}
		})
		if m.changed {
			results = append(results, disguised{index: i, through: o.flag() == nil, err: o.err})
		}
	}
	return results
}

// A mutation disguises the text of requests, and leaves their structure as it is.
type mutation struct {
	apply   func(string) string
	changed bool
}

// request takes JSON that the host has accepted.
func (m *mutation) request(data []byte) []byte {
	request, _ := document.Decode(data).(map[string]any)
	stage, _ := request["stage"].(string)
	tool, _ := request["tool"].(map[string]any)
	switch host.Stage(stage) {
	case host.StageOutput:
		m.member(request, "output")
	case host.StageToolCall:
		m.member(tool, "arguments")
	case host.StageToolResult:
		m.member(tool, "result")
	default:
		m.envelope(request["messages"])
	}
	return document.Encode(request)
}

// textKeys are the keys of a message, a part or a tool call that hold text.
var textKeys = []string{"content", "text", "arguments", "input", "thinking", "reasoning", "reasoning_content", "refusal"}

// envelope finds the text in messages, leaving roles, ids, media and the application's own instructions.
func (m *mutation) envelope(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			m.envelope(item)
		}
	case map[string]any:
		if v["role"] == "system" || v["role"] == "developer" {
			return
		}
		for key, value := range v {
			if _, parts := value.([]any); slices.Contains(textKeys, key) && !parts {
				m.member(v, key)
			} else {
				m.envelope(value)
			}
		}
	}
}

func (m *mutation) member(object map[string]any, key string) {
	if value, ok := object[key]; ok {
		object[key] = m.value(value, key == "arguments")
	}
}

// value disguises every string. Arguments may come as a string of JSON, which has to stay JSON.
func (m *mutation) value(v any, arguments bool) any {
	switch v := v.(type) {
	case string:
		if arguments && json.Valid([]byte(v)) {
			return string(document.Encode(m.value(document.Decode([]byte(v)), false)))
		}
		after := m.apply(v)
		m.changed = m.changed || after != v
		return after
	case []any:
		for i, item := range v {
			v[i] = m.value(item, false)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = m.value(item, false)
		}
	}
	return v
}
