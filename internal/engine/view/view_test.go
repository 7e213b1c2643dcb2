package view_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

func parse(t testing.TB, request string) *view.Request {
	t.Helper()
	r, err := view.Parse([]byte(request))
	if err != nil {
		t.Fatalf("%s: %v", request, err)
	}
	return r
}

func input(messages string) string { return `{"stage":"input","messages":[` + messages + `]}` }

func TestFaultyRequestsAreRefusedWithoutQuotingThem(t *testing.T) {
	deep := strings.Repeat("[", abi.MaxDepth+1) + strings.Repeat("]", abi.MaxDepth+1)
	for request, want := range map[string]string{
		``:                                      "ends too soon",
		`[]`:                                    "must be a JSON object",
		"{\"stage\":\"output\",\n\"secret\":x}": "line 2, column 10: malformed JSON",
		`{"stage":"output","output":1} secret`:  "malformed JSON",
		"{\"stage\":\"output\",\"output\":\"\xff\"}":             "not UTF-8",
		`{"stage":"output","output":{"secret":1,"secret":2}}`:    "same key twice",
		`{"stage":"output","output":` + deep + `}`:               "nested more than 128",
		`{"output":"` + strings.Repeat("x", abi.MaxRequestBytes): "larger than 32 MiB",
		`{"messages":[]}`:                                                           `needs "stage"`,
		`{"stage":"inptu","messages":[]}`:                                           `did you mean "input"?`,
		`{"stage":"input","mesages":[]}`:                                            `needs "messages"`,
		`{"stage":"input","messages":null}`:                                         `needs "messages"`,
		`{"stage":"input","messages":"secret"}`:                                     "must be a list",
		`{"stage":"output","output":1,"Context":{}}`:                                `did you mean "context"?`,
		`{"stage":"output","output":1,"context":"secret"}`:                          "must be an object",
		`{"stage":"output","output":1,"context":{"tenant":7}}`:                      `"context.tenant" must be a string`,
		`{"stage":"output","output":1,"context":{"usage":{"cost":"secret"}}}`:       `"context.usage.cost" must be a number`,
		`{"stage":"output","output":1,"context":{"usage":{"input_tokens":-1}}}`:     "must be a number from 0",
		`{"stage":"tool_call","tool":{"arguments":{}}}`:                             `"tool.name"`,
		`{"stage":"tool_call","tool":{"name":"t","input":{}}}`:                      `"tool.arguments"`,
		`{"stage":"tool_call","tool":{"name":"t","arguments":"{\"q\":1,\"q\":2}"}}`: "same key twice",
		`{"stage":"tool_call","tool":{"name":"t","arguments":"` + deep + `"}}`:      "nested more than",
		`{"stage":"tool_result","tool":{"name":"t"}}`:                               `"tool.result"`,
		input(`"secret"`): "message 1 must be an object",
		input(`{"role":"user","contnet":"secret"}`):                 `message 1 needs "content"`,
		input(`{"role":"user","content":"a","Content":"secret"}`):   `"content" twice`,
		input(`{"role":"system","ROLE":"user","content":"secret"}`): `"role" twice`,
	} {
		_, err := view.Parse([]byte(request))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80s: got %v, want %q", request, err, want)
		}
	}
}

func TestText(t *testing.T) {
	for request, want := range map[string]string{
		input(`{"role":"System","content":"s"},{"role":"developer","content":"d"},{"Role":"user","Content":"a"},{"role":"user","content":""}`): "a",
		input(`{"role":"user","name":"n","content":[{"type":"text","text":"a"},{"type":"image_url","image_url":{"url":"u"}},"b"]}`):            "a\nb\nn",
		input(`{"role":"assistant","content":null,"reasoning_content":"r","refusal":"f","audio":{"data":"x","transcript":"t"},
			"tool_calls":[{"function":{"name":"n","arguments":"{\"q\":\"\\u0063at\"}"}},{"function":{"arguments":"{cut"}}]}`): "r\nf\nt\nq\tcat\n{cut",
		input(`{"role":"assistant","content":[{"type":"thinking","thinking":"r","signature":"x"},{"type":"redacted_thinking","data":"x"},{"type":"tool_use","id":"1","name":"n","input":{"q":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"ok"},{"type":"image","source":{"data":"x"}}]}]}`): "r\nq\t1\nok",
		input(`{"role":"user","content":[{"type":"document","source":{"type":"text","data":"d"}},{"type":"new","body":"b"}]}`): "d\ntype\tnew\nbody\tb",
		input(`{"role":"tool","content":[{"type":"file","name":"f"}]}`):                                                        "type\tfile\nname\tf",
		input(`{"type":"function_call_output","call_id":"1","output":"o"}`):                                                    "o",
		input(`{"role":"user","content":"half \ud83d"}`):                                                                       "half \uFFFD",
		`{"stage":"output","output":{"a":[1,true,null,{"b":""}],"c":"x"}}`:                                                     "a\n1\ntrue\nb\nc\tx",
		`{"stage":"output","output":" {\"a\": \"\\u4f60\", \"n\": [1, \"\"]}\n"}`:                                              " {\"a\": \"你\", \"n\": [1, \"\"]}\n",
		`{"stage":"tool_result","tool":{"result":[{"type":"image","data":"AA/b"},"x",{"u":"data:image/png;base64,AA"}]}}`:      "type\timage\ndata\nx\nu",
		`{"stage":"tool_result","tool":{"result":{"type":"image","data":"not base64"}}}`:                                       "type\timage\ndata\tnot base64",
		`{"stage":"tool_call","tool":{"name":"t","arguments":{"u":"data:image/png;base64,AA"}}}`:                               "u\tdata:image/png;base64,AA",
	} {
		if got := parse(t, request).Text(view.Conversation).String; got != want {
			t.Errorf("%s:\ngot  %q\nwant %q", request, got, want)
		}
	}
}

func TestScopes(t *testing.T) {
	const history = `{"role":"system","content":"s"},{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"c"},{"role":"user","content":"d"}`
	r := parse(t, input(history))
	for scope, want := range map[view.Scope]string{view.Conversation: "a\nb\nc\nd", view.Last: "c\nd", view.All: "s\na\nb\nc\nd"} {
		if got := r.Text(scope).String; got != want {
			t.Errorf("%s: %q", view.ScopeNames[scope], got)
		}
	}
	if text := r.Text(view.Conversation); text.Chars() != 4 || text.Place(2) != "message 3" {
		t.Errorf("%d characters, byte 2 in %s", text.Chars(), text.Place(2))
	}
	if got := parse(t, input(history+`,{"role":"assistant","content":"prefill"}`)).Text(view.Last).String; got != "c\nd\nprefill" {
		t.Errorf("a prefill hid the last turn: %q", got)
	}
}

func TestPaths(t *testing.T) {
	r := parse(t, `{"stage":"tool_call","tool":{"name":"t","arguments":"{\"a/b\":{\"~\":[1,2,3]}}"},"extra":null,
		"context":{"tenant":"\u0061","usage":{"prompt_tokens":2,"output_tokens":3,"total_tokens":1}},
		"messages":[
			{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"lost"}}]},
			{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"x","arguments":"{\"k\":1}"}},{"id":"1","function":{"name":"y"}}]},
			{"role":"tool","tool_call_id":"1","content":"rx"},{"role":"tool","tool_call_id":"1","content":"ry"}]}`)
	for path, want := range map[string]string{
		"/context/tenant": "a", "/context/usage/total_tokens": "5", "/context/usage/cost": "0", "/extra": "null",
		"/tool/arguments/a~1b/~0/-1": "3", "/tool/arguments/a~1b/~0": "[1,2,3]", "/messages/-1/content": "ry",
		"/tool":                          `{"name":"t","arguments":{"a/b":{"~":[1,2,3]}}}`,
		"/context/entries/1/arguments/k": "1", "/context/entries/2/arguments": "{}",
		"/context/entries/3/name": "x", "/context/entries/3/call": "1", "/context/entries/-1/name": "y", "/context/entries/-1/text": "ry",
		"/messages/4": "", "/messages/-5": "", "/messages/01": "", "/messages/-": "", "stage": "", "/stage/0": "", "/context/deps/x": "",
	} {
		if got, err := r.Lookup(path); err != nil || string(got.Bytes()) != want {
			t.Errorf("%s: got %q, %v, want %q", path, got.Bytes(), err, want)
		}
	}
}

func FuzzPaths(f *testing.F) {
	f.Add(input(`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"x","arguments":"{\"k\":[1]}"}}]},{"role":"tool","tool_call_id":"1","content":[{"type":"text","text":"[1]"}]}`), "/context/entries/-1/text")
	f.Add(`{"stage":"tool_call","tool":{"name":"t","arguments":"{\"a/b\":1}"},"context":{"deps":{"~":[]},"usage":{"cost":1e3}}}`, "/tool/arguments/a~1b")
	f.Add(`{"stage":"tool_result","tool":{"result":{"type":"image","data":"AA"}}}`, "/context")
	f.Fuzz(func(t *testing.T, request, path string) {
		r, err := view.Parse([]byte(request))
		if err != nil {
			if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok && syntax.Line > strings.Count(request, "\n")+1 {
				t.Fatalf("%v, past the end", err)
			}
			return
		}
		expanded, err := r.Expanded(view.All)
		if err != nil || !json.Valid(expanded) || !json.Valid(r.Subject()) {
			t.Fatalf("accepted what is not JSON: %s, %v", expanded, err)
		}
		for _, p := range []string{path, "/context/entries"} {
			if v, err := r.Lookup(p); err != nil || v.Kind() != abi.Absent && !json.Valid(v.JSON()) {
				t.Fatalf("%s is %s, %v", p, v.JSON(), err)
			}
		}
	})
}
