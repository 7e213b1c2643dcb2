package console_test

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/front/server/console"
)

func TestAStageThatTakesJSONTakesNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"[1,\n 2,\n]":     "line 2, column 3: a comma has nothing after it",
		`{"a": 1,}`:       "line 1, column 8: a comma has nothing after it",
		`{'a': 1}`:        "line 1, column 2: a string needs straight double quotes",
		`{"城市": “北京”}`:    "line 1, column 8: a string needs straight double quotes",
		`{"a": 1 "b": 2}`: `line 1, column 9: invalid character '"' after object value`,
		`{"a": True}`:     "line 1, column 7: invalid character 'T'",
		"{} // note":      "line 1, column 4: JSON has no comments",
		`{"a": 1}]`:       "line 1, column 9: invalid character ']'",
		`[{"a": 1}`:       "line 1, column 10: the JSON ends too soon",
		`{"a":1,"a":2}`:   "line 1, column 8: an object has the same key twice",
		"":                "line 1, column 1: the JSON ends too soon",
		"hello":           "line 1, column 1: invalid character 'h'",
		"12":              "must be a JSON",
	} {
		for _, stage := range []abi.Stage{abi.ToolCall, abi.Trajectory} {
			_, err := console.Form{Stage: stage, Tool: "search", Text: text}.Request()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q at %s gives %v, want %s", text, stage, err, want)
			}
		}
	}
}
