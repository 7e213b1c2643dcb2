package console

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Form is what was typed into the playground.
type Form struct {
	Stage abi.Stage `json:"stage"`
	Tool  string    `json:"tool"`
	// Text is JSON at the tool_call and trajectory stages, and plain text at the others.
	Text string `json:"text"`
}

// Request returns the form as a request of the check API. For mistyped JSON the error is a *jsondoc.SyntaxError.
// That must not be checked as plain text, which the guards of calls and transcripts would pass.
func (f Form) Request() ([]byte, error) {
	request := jsondoc.Object{}.Text("stage", string(f.Stage))
	tool := jsondoc.Object{}.Text("name", f.Tool)
	switch f.Stage {
	case abi.Output:
		return request.Text("output", f.Text).JSON(), nil
	case abi.ToolResult:
		return request.Add("tool", tool.Text("result", f.Text).JSON()).JSON(), nil
	case abi.ToolCall:
		arguments, err := parse(f.Text)
		if err != nil {
			return nil, err
		}
		if kind := arguments.Kind(); kind != abi.Object && kind != abi.String {
			return nil, errors.New("the arguments must be a JSON object, or a JSON string for a tool that takes free text")
		}
		return request.Add("tool", tool.Add("arguments", arguments.JSON()).JSON()).JSON(), nil
	case abi.Trajectory:
		messages, err := parse(f.Text)
		if err != nil {
			return nil, err
		}
		if messages.Kind() != abi.Array {
			return nil, errors.New("the messages must be a JSON list, in square brackets")
		}
		return request.Add("messages", messages.JSON()).JSON(), nil
	default:
		message := jsondoc.Object{}.Text("role", "user").Text("content", f.Text)
		return request.Add("messages", jsondoc.Array(message.JSON())).JSON(), nil
	}
}

// parse is jsondoc.Parse with a fuller cause, which may quote a character, since only its author will see it.
func parse(text string) (jsondoc.Value, error) {
	v, err := jsondoc.Parse([]byte(text))
	if err == nil {
		return v, nil
	}
	value := jsontext.Value(text)
	fault, ok := errors.AsType[*jsontext.SyntacticError](value.Compact())
	if !ok {
		return v, err
	}
	offset := strayComma(text, int(fault.ByteOffset))
	before := text[:offset]
	return v, &jsondoc.SyntaxError{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Cause:  explain(text[offset:], fault.Err),
	}
}

// strayComma moves a fault from a closing bracket to a comma just before it.
func strayComma(text string, offset int) int {
	before, hasComma := strings.CutSuffix(strings.TrimRight(text[:offset], " \t\r\n"), ",")
	if hasComma && strings.IndexAny(text[offset:], "]}") == 0 {
		return len(before)
	}
	return offset
}

// slips are the usual mistakes, by a pattern for the text from the fault on.
var slips = []struct {
	from  string
	cause string
}{
	{`^,\s*[\]}]`, "a comma has nothing after it; remove it"},   // [1,]
	{`^['‘’“”]`, `a string needs straight double quotes: "`},    // {'a': 1}
	{`^[，：｛｝［］]`, "this mark is full-width; use the ASCII one"}, // {"a"：1}
	{`^/[/*]`, "JSON has no comments"},                          // {} // note
}

func explain(rest string, cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) {
		return errors.New("the JSON ends too soon; a value, a bracket or a quote is missing")
	}
	for _, slip := range slips {
		if regexp.MustCompile(slip.from).MatchString(rest) {
			return errors.New(slip.cause)
		}
	}
	return cause
}
