package view_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func bracket(label, _ string) string { return "[" + label + "]" }

func spansOf(r *view.Request, patterns ...string) (spans []abi.Span) {
	for i, pattern := range patterns {
		for _, m := range regexp.MustCompile(pattern).FindAllStringIndex(r.Text(view.Conversation).String, -1) {
			spans = append(spans, abi.Span{Start: m[0], End: m[1], Label: string(rune('A' + i))})
		}
	}
	return spans
}

func TestRedact(t *testing.T) {
	for _, tc := range []struct{ output, patterns, want string }{
		{`"🎉好 kim, kim"`, `kim`, `"🎉好 [A], [A]"`},
		{`"abcdef"`, `cde abcd f`, `"[B][C]"`},
		{`{ "n": 12345678901234567890.10, "tel": 138, "s": "\u0041" }`, `138`, `{ "n": 12345678901234567890.10, "tel": "[A]", "s": "\u0041" }`},
		{`{"kim": 1, "[A]": 2, "lee": 3}`, `kim|lee`, `{"[A] 2": 1, "[A]": 2, "[A] 3": 3}`},
		{`["ab", "cd"]`, `b\sc`, `["a[A]", "[A]d"]`},
		{`"{\"a\": \"k\\u0069m\", \"b\": 7, \"c\": \"[\\\"kim\\\"]\"}"`, `kim|7`, `"{\"a\": \"[A]\", \"b\": \"[A]\", \"c\": \"[\\\"[A]\\\"]\"}"`},
		{`"{\"a\": 1}"`, `\{`, ``},
		{`"abc"`, `^`, ``},
	} {
		r := parse(t, `{"stage":"output","output":`+tc.output+`}`)
		got, err := r.Redact(view.Conversation, spansOf(r, strings.Fields(tc.patterns)...), bracket)
		if tc.want == "" {
			if !errors.Is(err, jsondoc.ErrUnmaskable) {
				t.Errorf("%s: %v", tc.output, err)
			}
		} else if err != nil || string(got.Subject()) != tc.want {
			t.Errorf("%s: %v\nwant %s", tc.output, err, tc.want)
		}
	}
}

// A drawn value comes with the value that masking every "needle" in it should give.
type drawn struct{ before, after any }

func drawText(t *rapid.T) drawn {
	text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"needle", "need", " ", "🎉", "好", `"`, `\`, "\n", "<", "é"}), 0, 6).Draw(t, "text"), "")
	return drawn{text, strings.ReplaceAll(text, "needle", "[A]")}
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func drawValue(t *rapid.T, depth int) drawn {
	switch kind := rapid.IntRange(0, min(3, 1+2*depth)).Draw(t, "kind"); kind {
	case 0:
		return drawText(t)
	case 1:
		return drawn{json.Number("123456789012345678901"), json.Number("123456789012345678901")}
	case 2:
		a, b := drawValue(t, depth-1), drawValue(t, depth-1)
		return drawn{[]any{a.before, nil, b.before}, []any{a.after, nil, b.after}}
	}
	key, value := drawText(t), drawValue(t, depth-1)
	return drawn{map[string]any{key.before.(string): value.before}, map[string]any{key.after.(string): value.after}}
}

// decoded also decodes arguments, whose escapes may be written differently after masking.
func decoded(t *rapid.T, data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	if messages, ok := v.([]any); ok && bytes.Contains(data, []byte(`"function_call"`)) {
		call := messages[2].(map[string]any)["function_call"].(map[string]any)
		call["arguments"] = decoded(t, []byte(call["arguments"].(string)))
	}
	return v
}

func TestRedactionMasksEverySpanAndChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, value, stage := drawText(t), drawValue(t, 3), rapid.SampledFrom(abi.Stages()).Draw(t, "stage")
		request := func(text, value any) []byte {
			type object = map[string]any
			r := object{"stage": stage, "unknown": "needle", "context": object{"deps": "needle"}}
			switch stage {
			case abi.Output:
				r["output"] = value
			case abi.ToolCall:
				r["tool"] = object{"name": "needle", "arguments": value}
			case abi.ToolResult:
				r["tool"] = object{"name": "t", "arguments": "needle", "result": value}
			default:
				r["messages"] = []any{
					object{"role": "system", "content": "needle"},
					object{"role": "user", "id": "needle", "content": []any{
						object{"type": "image_url", "image_url": object{"url": "needle"}}, object{"type": "text", "text": text, "x": text},
					}},
					object{"role": "assistant", "reasoning": text, "function_call": object{"name": "needle", "arguments": encode(object{"v": value})}},
				}
			}
			return []byte(encode(r))
		}
		r, err := view.Parse(request(text.before, value.before))
		if err != nil {
			t.Fatal(err)
		}
		if spans := spansOf(r, "needle"); spans != nil {
			if r, err = r.Redact(view.Conversation, spans, bracket); err != nil {
				t.Fatal(err)
			}
		}
		after, err := view.Parse(request(text.after, value.after))
		if err != nil {
			t.Fatal(err)
		}
		want := after.Subject()
		if !reflect.DeepEqual(decoded(t, r.Subject()), decoded(t, want)) {
			t.Fatalf("got  %s\nwant %s", r.Subject(), want)
		}
	})
}

func FuzzRedact(f *testing.F) {
	f.Add(`{"stage":"output","output":{"a":"{\"b\":[\"好\",1]}","b":true}}`, uint(2), uint(9), uint(0), uint(3))
	f.Add(input(`{"role":"user","content":"🎉x"},{"role":"assistant","tool_calls":[{"function":{"arguments":"{\"a\":1,\"a\":\"[2]\"}"}}]}`), uint(1), uint(9), uint(4), uint(2))
	f.Add(`{"stage":"tool_call","tool":{"name":"t","arguments":"{\"a\":1,\"b\":2}"}}`, uint(0), uint(1), uint(4), uint(1))
	f.Fuzz(func(t *testing.T, request string, a, b, c, d uint) {
		r, err := view.Parse([]byte(request))
		if err != nil {
			return
		}
		size := uint(len(r.Text(view.All).String))
		span := func(start, length uint) abi.Span {
			start %= size + 1
			return abi.Span{Start: int(start), End: int(start + length%(size+1-start)), Label: "X"}
		}
		got, err := r.Redact(view.All, []abi.Span{span(a, b), span(c, d)}, bracket)
		if errors.Is(err, jsondoc.ErrUnmaskable) || got == r && bytes.Contains(bytes.ToLower([]byte(request)), []byte("signature")) {
			return
		}
		if err != nil || !json.Valid(got.Subject()) || !bytes.Contains(got.Subject(), []byte("[X]")) {
			t.Fatalf("%v", err)
		}
	})
}
