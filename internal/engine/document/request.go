// Package document reads a request once and serves every view of it: values by
// path, the subject as plain text, and the request with spans of that text masked.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// Request is a valid request. Its views are built on first use, so it serves one goroutine at a time.
type Request struct {
	Stage   abi.Stage
	Context Context
	// ToolName is empty outside the tool stages, and for a result that names no tool.
	ToolName string
	// EncodeDeps, if set, supplies /context/deps when something first reads it.
	EncodeDeps func() ([]byte, error)

	root, messages, output, tool, context Value
	// arguments is the tool's arguments, decoded if they came as a string of JSON.
	arguments Value
	parts     []part
	roles     []string

	texts         [scopes]*Text
	deps, entries Value
}

// ErrTooLarge refuses a request past abi.MaxRequestBytes.
var ErrTooLarge = fmt.Errorf("the request is larger than %d MiB", abi.MaxRequestBytes>>20)

// Parse validates a request. The result refers to raw.
func Parse(raw []byte) (*Request, error) {
	if len(raw) > abi.MaxRequestBytes {
		return nil, ErrTooLarge
	}
	return parseRequest(bytes.TrimPrefix(raw, []byte("\uFEFF")))
}

func parseRequest(raw []byte) (*Request, error) {
	root, err := ParseValue(raw)
	if err != nil {
		return nil, err
	}
	return readRequest(root)
}

func readRequest(root Value) (_ *Request, err error) {
	if root.Kind() != abi.Object {
		return nil, errors.New("a request must be a JSON object")
	}
	if err := checkCase(root, "", "stage", "messages", "output", "tool", "context"); err != nil {
		return nil, err
	}
	r := &Request{
		root:     root,
		Stage:    abi.Stage(root.member("stage").str()),
		messages: root.member("messages"),
		output:   root.member("output"),
		tool:     root.member("tool"),
		context:  root.member("context"),
	}
	if err := r.readSubject(); err != nil {
		return nil, err
	}
	if err := r.readMessages(); err != nil {
		return nil, err
	}
	if r.Context, err = readContext(r.context); err != nil {
		return nil, err
	}
	return r, nil
}

// checkCase refuses a key that would be a known one but for its case, since ignoring it could skip a guard.
func checkCase(object Value, prefix string, known ...string) error {
	for key := range object.members() {
		name := key.Bytes()
		if slices.Contains(known, string(name)) {
			continue
		}
		for _, want := range known {
			if bytes.EqualFold(name, []byte(want)) {
				return fmt.Errorf("unknown key %q; did you mean %q?", prefix+string(name), prefix+want)
			}
		}
	}
	return nil
}

func (r *Request) readSubject() error {
	switch r.Stage {
	case abi.Input, abi.Trajectory:
		if !r.messages.isSet() {
			return fmt.Errorf(`the %s stage needs "messages"`, r.Stage)
		}
	case abi.Output:
		if r.output.Kind() == abi.Absent {
			return errors.New(`the output stage needs "output"`)
		}
	case abi.ToolCall, abi.ToolResult:
		return r.readTool()
	case "":
		return fmt.Errorf(`the request needs "stage", one of %s`, suggest.List(abi.Stages()))
	default:
		return suggest.Unknown("stage", r.Stage, abi.Stages())
	}
	return nil
}

func (r *Request) readTool() error {
	if r.tool.Kind() != abi.Object {
		return fmt.Errorf(`the %s stage needs "tool", an object`, r.Stage)
	}
	if err := checkCase(r.tool, "tool.", "name", "arguments", "result"); err != nil {
		return err
	}
	r.ToolName, r.arguments = r.tool.member("name").str(), r.tool.member("arguments")
	if r.Stage == abi.ToolResult {
		if r.tool.member("result").Kind() == abi.Absent {
			return errors.New(`the tool_result stage needs "tool.result"`)
		}
		r.arguments = decodeArguments(r.arguments)
		return nil
	}
	if r.ToolName == "" {
		return errors.New(`the tool_call stage needs "tool.name", a string`)
	}
	switch r.arguments.Kind() {
	case abi.Absent:
		// A call may take no arguments, but ones under another key would go unchecked.
		for key := range r.tool.members() {
			if !slices.Contains([]string{"id", "name", "type"}, key.str()) {
				return errors.New(`the tool_call stage needs "tool.arguments"`)
			}
		}
	case abi.String:
		decoded, err := nested(r.arguments, false)
		if errors.Is(err, errDuplicate) || errors.Is(err, errTooDeep) {
			return fmt.Errorf("tool.arguments: %w", errors.Unwrap(err))
		}
		if err == nil {
			r.arguments = decoded
		}
	default:
	}
	return nil
}

var errNotJSON = errors.New("not an object or an array")

// nested parses the object or array that a string holds.
func nested(s Value, allowDuplicates bool) (Value, error) {
	content := s.Bytes()
	if !mayHoldJSON(content) {
		return Value{}, errNotJSON
	}
	v, err := parse(content, allowDuplicates)
	if err == nil {
		v.tree.owner = s
	}
	return v, err
}

func mayHoldJSON(s []byte) bool {
	s = bytes.TrimSpace(s)
	return len(s) >= 2 && (s[0] == '{' && s[len(s)-1] == '}' || s[0] == '[' && s[len(s)-1] == ']')
}

// decodeArguments reads the arguments of a call that is already history, so it refuses nothing.
func decodeArguments(v Value) Value {
	if v.Kind() == abi.String {
		if decoded, err := nested(v, true); err == nil {
			return decoded
		}
	}
	return v
}

// argumentsJSON gives a call without arguments an empty object, however the client spelt that.
func argumentsJSON(v Value) []byte {
	if !v.isSet() || string(v.JSON()) == `""` {
		return []byte("{}")
	}
	return v.JSON()
}

// Subject returns the value that the stage judges: the messages, the output or the tool.
func (r *Request) Subject() Value {
	switch r.Stage {
	case abi.Output:
		return r.output
	case abi.ToolCall, abi.ToolResult:
		return r.tool
	default:
		return r.messages
	}
}

// JSON returns the whole request.
func (r *Request) JSON() []byte { return r.root.JSON() }

// Lookup returns the value at a path, derived ones included. Only reading /context/deps can fail.
func (r *Request) Lookup(path string) (Value, error) {
	first, rest := CutPointer(path)
	switch {
	case first == "context":
		return r.lookupContext(rest)
	case first == "tool" && (r.Stage == abi.ToolCall || r.Stage == abi.ToolResult):
		return r.lookupTool(rest), nil
	}
	return r.root.At(path), nil
}

func (r *Request) lookupTool(path string) Value {
	first, rest := CutPointer(path)
	switch {
	case path == "":
		return derived(r.tool.with("arguments", argumentsJSON(r.arguments)))
	case first != "arguments":
		return r.tool.At(path)
	case r.arguments.Kind() == abi.Object:
		return r.arguments.At(rest)
	}
	return derived(argumentsJSON(r.arguments)).At(rest)
}

// derived indexes JSON that this package assembled from parsed values.
func derived(raw []byte) Value {
	v, err := parseToDepth(raw, true, 3*abi.MaxDepth)
	if err != nil {
		panic("document: derived JSON is invalid: " + err.Error())
	}
	return v
}

// Expanded returns the request for a guard that cannot read by path: with "text", and with
// the context and the tool as Lookup gives them.
func (r *Request) Expanded(scope Scope) ([]byte, error) {
	whole := r.root
	for _, key := range []string{"context", "tool"} {
		v, err := r.Lookup("/" + key)
		if err != nil {
			return nil, err
		}
		if v.isSet() {
			whole = derived(whole.with(key, v.JSON()))
		}
	}
	return whole.with("text", AppendQuote(nil, r.Text(scope).String)), nil
}
