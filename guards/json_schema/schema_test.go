package jsonschema

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

const order = `{"type": "object", "required": ["qty"], "properties": {"qty": {"type": "integer"}}}`

func configure(t *testing.T, schema string) *guardtest.Guard {
	return guardtest.Configure(t, Setup, `{"schema": `+schema+`}`)
}

func TestTextMustHoldExactlyOneValue(t *testing.T) {
	g := configure(t, order)
	for text, want := range map[string]string{
		`{"qty": 2}`:                                   "",
		"\uFEFF {\"qty\": 2.0}\r\n":                    "",
		"```json\n{\"qty\": 2}\n```":                   "",
		"```JSON\r\n{\"qty\": 2}\r\n```\r\n":           "",
		"好的：\n```\n{\"qty\": 2, \"a\": \"```\"}\n```":  "",
		"{\"qty\": 2, \"a\": \"```\"}":                 "",
		"Sure! Two of them.":                           "is not JSON",
		"":                                             "is not JSON",
		`{"qty": 2`:                                    "is not JSON",
		"{\"qty\": \"x\"}\n```\n{\"qty\": 2}\n```":     "has more text after its JSON",
		`{"qty": 2} Enjoy!`:                            "has more text after its JSON",
		`{"qty": 2}{"qty": "x"}`:                       "has more text after its JSON",
		"```json\n{\"qty\": 2}\n```\nEnjoy!":           "has more text after its JSON",
		"```\n{\"qty\": 2}\n```\n```\n{\"a\": 1}\n```": "has more text after its JSON",
		`{"qty": "x", "q\u0074y": 2}`:                  "has an object with the same key twice",
		`{"qty": 1e999999999999999999999}`:             "has a number of more than 1000 digits",
		strings.Repeat("[", 101):                       "is nested more than 100 deep",
		"[" + strings.Repeat("1,", maxValues) + "1]":   "has more than 250000 JSON values",
	} {
		if got := g.Output(text); strings.TrimPrefix(got.Reason, "the output ") != want || got.Blocks != (want != "") || got.Err != nil {
			t.Errorf("%.50q: reason %q, error %v; want %q", text, got.Reason, got.Err, want)
		}
	}
}

func TestTheReasonNamesThePathAndTheRuleButQuotesNothing(t *testing.T) {
	for _, c := range [][3]string{
		{order, `{"qty": 2}`, ""},
		{order, `{"qty": "two"}`, "/qty in the output must be integer, not string"},
		{order, `{}`, `the output lacks "qty"`},
		{order, `null`, "the output must be object, not null"},
		{`{"items": ` + order + `}`, `[{"qty": 1}, {"qty": 1.5}, {}]`, "/1/qty in the output must be integer, not number"},
		{`{"additionalProperties": {"type": "null"}}`, `{"13800138000": 1}`, "/* in the output must be null, not number"},
		{`{"additionalProperties": false}`, `{"hush": 1}`, "the output has a key that the schema does not allow"},
		{`{"unevaluatedProperties": false}`, `{"hush": 1}`, "/* in the output is not allowed"},
		{`{"propertyNames": {"maxLength": 1}}`, `{"hush": 1}`, "the output has a key that the schema does not allow"},
		{`{"items": {"enum": ["a"]}}`, `["hush"]`, "/0 in the output must be one of the values in the schema's enum"},
		{`{"items": {"format": "date"}}`, `["hush"]`, "/0 in the output must have the format date"},
		{`{"items": {"pattern": "^a"}}`, `["hush"]`, "/0 in the output must match ^a"},
		{`{"anyOf": [{"type": "null"}, {"type": "array"}]}`, `1`, "the output must be null or array, not number"},
		{`{"anyOf": [{"type": "null"}, {"$ref": "#/$defs/o"}], "$defs": {"o": ` + order + `}}`, `{"qty": []}`, "/qty in the output must be integer, not array"},
		{`{"oneOf": [{}, {}]}`, `1`, `the output fails the schema's "oneOf"`},
		{`{"maximum": 9007199254740992}`, `9007199254740993`, "the output must be at most 9007199254740992"},
		{`{"multipleOf": 0.01}`, `19.99`, ""},
		{`{"multipleOf": 0.01}`, `19.999`, "the output must be a multiple of 0.01"},
		{`{"enum": ["yes", "no"]}`, `"yes"`, ""},
		{`{"type": "string", "maxLength": 2}`, `"42"`, ""},
		{`{"required": ["qty"]}`, `"prose"`, "the output is not JSON"},
	} {
		got := configure(t, c[0]).Check(`{"stage": "output", "output": ` + c[1] + `}`)
		if got.Reason != c[2] || got.Blocks != (c[2] != "") || got.Err != nil {
			t.Errorf("%s on %s: reason %q, error %v; want %q", c[0], c[1], got.Reason, got.Err, c[2])
		}
	}
}

func TestSeveralFaultsAlwaysGiveTheSameReason(t *testing.T) {
	g := configure(t, `{"properties": {"a": false, "b": false, "c": false}}`)
	for range 20 {
		if got := g.Output(`{"c": 1, "a": 1, "b": 1}`).Reason; got != "/a in the output is not allowed" {
			t.Fatal(got)
		}
	}
}

func TestToolStagesCheckArgumentsAndResults(t *testing.T) {
	g := configure(t, order)
	if g.ToolCall("buy", `{"qty": 2}`).Blocks || !g.ToolCall("buy", `{"qty": "2"}`).Blocks {
		t.Error("the arguments were misjudged")
	}
	if got := g.Check(`{"stage": "tool_result", "tool": {"name": "buy", "result": "{}"}}`); got.Reason != `the tool's result lacks "qty"` {
		t.Errorf("reason %q", got.Reason)
	}
}

func TestAFaultySchemaFailsTheLoad(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": "integr"}`:                     "/type",
		`{"pattern": "("}`:                       "/pattern",
		`{"$ref": "https://example.org/a.json"}`: "cannot refer to other files",
		`{"$ref": "file:///a.json"}`:             "cannot refer to other files",
		`{"$ref": "a.json"}`:                     "cannot refer to other files",
	} {
		if _, err := guardtest.TryConfigure(t, Setup, `{"schema": `+schema+`}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", schema, err, want)
		}
	}
}
