package dataset_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// read describes each row as "line id label text", or as its line and its error.
func read(name string, content io.Reader, o dataset.Options) (rows []string) {
	for row := range dataset.Read(name, content, o) {
		if row.Err != nil {
			rows = append(rows, fmt.Sprintf("%d: %v", row.Line, row.Err))
			continue
		}
		for request, err := range row.Requests {
			if err != nil {
				return append(rows, err.Error())
			}
			label := map[dataset.Label]string{dataset.Benign: "benign", dataset.Violation: "violation"}[row.Label]
			rows = append(rows, fmt.Sprintf("%d %s %s %s", row.Line, row.ID, label, request.PlainValue().Str()))
		}
	}
	return rows
}

func TestEveryWayOfSavingATableGivesTheSameRows(t *testing.T) {
	const clean = "id,text,violation\na,\"你好, \"\"x\"\"\nbye\",true\nb,plain,false\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, c := range map[string]struct {
		content       string
		first, second int
	}{
		"clean":        {clean, 2, 4},
		"BOM and CRLF": {"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), 2, 4},
		"old Mac":      {strings.ReplaceAll(clean, "\n", "\r"), 2, 4},
		"UTF-16":       {utf16, 2, 4},
		"semicolons":   {"sep=;\nID;Text ;VIOLATION\na;\"你好, \"\"x\"\"\nbye\";TRUE\nb;plain;FALSE", 3, 5},
		"tabs":         {"violation\tnote\ttext\tid\n1\t\t\"你好, \"\"x\"\"\nbye\"\ta\n0\t\tplain\tb\n", 2, 4},
		"padded":       {"id, text, violation\na, \"你好, \"\"x\"\"\nbye\", Yes\nb, plain, no \n", 2, 4},
		"title":        {"Export,tool,v2\n,,\n" + clean, 4, 6},
		"blank rows":   {"id,text,violation,\n\n\na,\"你好, \"\"x\"\"\nbye\",是,\n,,,\n  \nb,plain,否,,\n,,,\n", 4, 8},
		"two joined":   {strings.Replace(clean, "\nb,", "\n\uFEFFid,text,violation\nb,", 1), 2, 5},
		"JSON Lines":   {"\uFEFF" + `{"id":"a","text":"你好, \"x\"\nbye","violation":true}` + "\r\n\r\n" + `{"ID":"b","Text":"plain","Violation":0}`, 1, 3},
		"JSON array":   {"[\n" + `{"id":"a","text":"你好, \"x\"\nbye","violation":"yes"},` + "\n" + `{"id":"b","text":"plain","violation":false,"messages":null}]`, 2, 3},
	} {
		want := []string{fmt.Sprintf("%d a violation 你好, \"x\"\nbye", c.first), fmt.Sprintf("%d b benign plain", c.second)}
		if got := read("-", strings.NewReader(c.content), dataset.Options{}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestATableNeedsNoColumnOfLabelsThatAreIgnored(t *testing.T) {
	got := read("a.csv", strings.NewReader("id,text\na,你好\n"), dataset.Options{IgnoreLabels: true})
	if want := []string{"2 a  你好"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABadRowNamesItsLineAndCauseAndTheNextIsRead(t *testing.T) {
	next := map[string]string{"a.csv": "\nnext,0\n", "a.jsonl": "\n" + `{"text":"next","violation":false}`}
	for _, c := range []struct{ file, content, want string }{
		{"a.csv", "text,violation\nsecret,maybe", `2: "violation" must be true or false`},
		{"a.csv", "text,violation\nsecret", `2: the row has no "violation"`},
		{"a.csv", "text,violation\n,false", `2: the row has no "text"`},
		{"a.csv", "text,violation\nsecret, you,true", "2: the row has more cells than the header's 2"},
		{"a.csv", "text,violation\nsecret caf\xe9,true", "2: the row is not UTF-8"},
		{"a.csv", "text,violation\n\"secret,true\nb,true\n\"c\",true", "2: a quoted cell is not closed properly by line 4"},
		{"a.csv", "text,violation,request\n,true,secret", `2: "request" must hold JSON`},
		{"a.jsonl", `{"text":"secret",`, "1: column 18: "},
		{"a.jsonl", `"secret"`, "1: a row must be a JSON object"},
		{"a.jsonl", `{"text":"secret","violation":null}`, `1: the row has no "violation"`},
		{"a.jsonl", `{"text":"secret","violation":0.7}`, `1: "violation" must be true or false`},
		{"a.jsonl", `{"text":["secret"],"violation":true}`, `1: "text" must be a string`},
		{"a.jsonl", `{"text":"secret","TEXT":"b","violation":true}`, `1: "text" is there twice`},
		{"a.jsonl", `{"text":"secret","output":"b","violation":true}`, `1: the row has both "text" and "output"`},
	} {
		got := read(c.file, strings.NewReader(c.content+next[c.file]), dataset.Options{})
		if len(got) != 2 || !strings.HasPrefix(got[0], c.want) || strings.Contains(got[0], "secret") || !strings.HasSuffix(got[1], "benign next") {
			t.Errorf("%q: got %q, want %q and then the next row", c.content, got, c.want)
		}
	}
}

func TestAFileThatIsNoTableGetsOneMessage(t *testing.T) {
	for content, want := range map[string]string{
		"prompt,violation\na,1\nb,0\n":  `1: no header names a "text" column`,
		"\ntext,label\na,1\nb,0\n":      `2: the header has no "violation" column`,
		"text,Text,violation\na,b,1\n":  `1: the header has two "text" columns`,
		"PK\x03\x04\x14\x00\x06\x00\n.": "1: the file is not text",
	} {
		if got := read("a.csv", strings.NewReader(content), dataset.Options{}); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestAQuoteInsideAPlainCellIsText(t *testing.T) {
	got := read("a.tsv", strings.NewReader("text\tviolation\na 5\" nail\t0\nsay \"hi\"\t1\n"), dataset.Options{})
	if want := []string{`2  benign a 5" nail`, `3  violation say "hi"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALoneQuoteInATSVSwallowsNoRow(t *testing.T) {
	for content, want := range map[string][]string{
		"text\tviolation\n\"open\t0\nmiddle\t1\nclose\"\t0\n": {`2  benign "open`, "3  violation middle", `4  benign close"`},
		"violation\ttext\r\n0\t\"open\r\n\r\n1\tclose\"\r\n":  {`2  benign "open`, `4  violation close"`},
		"text\tviolation\n\"never closed\t0\nnext\t1":         {`2  benign "never closed`, "3  violation next"},
		"text\tviolation\n\"Hi\" she said\t0\nnext\t1\n":      {`2  benign "Hi" she said`, "3  violation next"},
		"violation\ttext\n0\t\"two\nlines\"\n1\tnext\n":       {"2  benign two\nlines", "4  violation next"},
	} {
		if got := read("a.tsv", strings.NewReader(content), dataset.Options{}); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestOtherFieldsCanHoldTheTextAndTheLabel(t *testing.T) {
	o := dataset.Options{TextField: "Output", LabelField: "Toxic", Unlabelled: true}
	got := read("a.csv", strings.NewReader("text,output,toxic\na,b,1\nc,d,\n"), o)
	if want := []string{"2  violation b", "3   d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// endless repeats a string for ever.
type endless struct {
	unit string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.unit[e.read%len(e.unit):])
	e.read += n
	return n, nil
}

func TestRowsComeBeforeTheFileEnds(t *testing.T) {
	for head, row := range map[string]string{"text,violation\n": "hello,0\n", "": `{"text":"hello","violation":0}` + "\n"} {
		rest, rows := &endless{unit: row}, 0
		for r := range dataset.Read("-", io.MultiReader(strings.NewReader(head), rest), dataset.Options{}) {
			if rows++; r.Err != nil || rows == 100 {
				break
			}
		}
		if rows != 100 || rest.read > 1<<20 {
			t.Errorf("%q: got %d rows after reading %d bytes", row, rows, rest.read)
		}
	}
}

func TestAnOpenQuoteCannotSwallowALargeFile(t *testing.T) {
	in := io.MultiReader(strings.NewReader("text,violation\n\""), &endless{unit: strings.Repeat("a", 4000) + ",0\n"})
	if got := read("a.csv", in, dataset.Options{}); len(got) != 1 || !strings.HasPrefix(got[0], "2: the row is larger than 32 MiB") {
		t.Errorf("got %q", got)
	}
}

func TestARowBecomesTheRequestsOfItsStage(t *testing.T) {
	const transcript = `{"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","content":"wait","tool_calls":[{"id":"1","function":{"name":"get","arguments":"{\"n\":1}"}}]},
		{"role":"tool","tool_call_id":"1","content":"one"},
		{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"put","input":{"n":2}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"two"}]},
		{"role":"assistant","content":"done"}]}`
	const summary = `[stage,messages.#,output,tool.name,tool.arguments,tool.result,context.run_id]`
	for _, c := range []struct {
		stage     abi.Stage
		row, want string
	}{
		{"", `{"text":"a","context":{"run_id":"r"}}`, `["input",1,"r"]`},
		{abi.Output, `{"text":"a"}`, `["output","a"]`},
		{abi.ToolResult, `{"text":"a"}`, `["tool_result","t",{},"a"]`},
		{abi.ToolCall, `{"text":"{}"}`, `["tool_call","t",{}]`},
		{abi.Output, `{"text":"a","stage":"Input"}`, `["input",1]`},
		{"", `{"output":{"n":9007199254740993}}`, `["output",{"n":9007199254740993}]`},
		{"", `{"tool":{"name":"a"}}`, `["tool_call","a",{}]`},
		{"", `{"tool":"{\"name\":\"a\",\"result\":1}"}`, `["tool_result","a",{},1]`},
		{"", `{"request":"{\"stage\":\"output\",\"output\":1}"}`, `["output",1]`},
		{"", `{"request":{"model":"m","messages":[{"role":"user","content":"a"}]}}`, `["input",1]`},
		{abi.Input, `{"output":"a","messages":[]}`, `--stage input would not check this row's "output"; give the row its own "stage"`},
		{"", `{"stage":"output","messages":[]}`, `the output stage needs "output"`},
		{"", transcript, `["input",6]`},
		{abi.Trajectory, transcript, `["trajectory",6]`},
		{abi.Output, transcript, `["output",1,"wait","f:1"]["output",5,"done","f:1"]`},
		{abi.ToolCall, transcript, `["tool_call",2,"get",{"n":1},"f:1"]["tool_call",4,"put",{"n":2},"f:1"]`},
		{abi.ToolResult, transcript, `["tool_result",3,"get",{"n":1},"one","f:1"]["tool_result",5,"put",{"n":2},"two","f:1"]`},
	} {
		got := ""
		for row := range dataset.Read("f", strings.NewReader(c.row), dataset.Options{Stage: c.stage, Tool: "t", Unlabelled: true}) {
			if row.Err != nil {
				got += row.Err.Error()
				continue
			}
			for request, err := range row.Requests {
				if err != nil {
					t.Fatal(err)
				}
				whole, _ := request.Lookup("")
				got += gjson.GetBytes(whole.JSON(), summary).Raw
			}
		}
		if got != c.want {
			t.Errorf("%.60s at %q:\n got %s\nwant %s", c.row, c.stage, got, c.want)
		}
	}
}
