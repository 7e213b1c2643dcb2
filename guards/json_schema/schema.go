// Package jsonschema blocks a value that does not fit a JSON Schema.
package jsonschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// location has a path, so that a relative $ref resolves to another document and is refused.
const location = "policy:///schema"

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema cannot refer to other files or URLs; move that part into $defs")
}

// Setup reads the key schema.
func Setup(config guard.Value) (guard.Func, error) {
	document, err := parse(config.Get("schema").String())
	if err != nil {
		return nil, fmt.Errorf(`"schema" %w`, err)
	}
	compiler := validator.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.AssertFormat()
	if err := tightenFormats(compiler, config.Get("schema").String()); err != nil {
		return nil, err
	}
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return nil, errors.New(`"schema" is invalid: ` + strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), location, "")), " "))
	}
	names := map[string]bool{}
	collectNames(document, names)
	takesText := namesStrings(schema, 0)
	return func(req guard.Request) guard.Verdict {
		if req.Aside() {
			return guard.Pass
		}
		subject, place := subjectOf(req)
		value, err := read(subject, takesText)
		if err != nil {
			return guard.Block(place + " " + err.Error())
		}
		if err = schema.Validate(value); err == nil {
			return guard.Pass
		}
		failure, ok := errors.AsType[*validator.ValidationError](err)
		if !ok {
			return guard.Fail("the validator failed")
		}
		return guard.Block(explainer{value, names}.reason(failure, place))
	}, nil
}

func subjectOf(req guard.Request) (subject guard.Value, place string) {
	switch req.Stage() {
	case abi.ToolCall:
		return req.At("/tool/arguments"), "the tool's input"
	case abi.ToolResult:
		return req.At("/tool/result"), "the tool's result"
	default:
		return req.Output(), "the output"
	}
}

func read(subject guard.Value, takesText bool) (any, error) {
	text := subject.String()
	if subject.Kind() != guard.String {
		return parse(text)
	}
	value, err := parse(unfenced(text))
	if takesText {
		// To a schema for strings, the answer 42 is text.
		switch value.(type) {
		case map[string]any, []any, string:
		default:
			if err == nil || errors.Is(err, errNotJSON) || errors.Is(err, errMore) {
				return text, nil
			}
		}
	}
	return value, err
}

// namesStrings reports whether a schema asks for a string. One that merely has no type must not let prose pass.
func namesStrings(s *validator.Schema, depth int) bool {
	if s == nil || depth > 8 {
		return false
	}
	isString := func(v any) bool { _, ok := v.(string); return ok }
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), "string") ||
		s.Enum != nil && slices.ContainsFunc(s.Enum.Values, isString) || s.Const != nil && isString(*s.Const) ||
		slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf, s.AllOf, []*validator.Schema{s.Ref}),
			func(part *validator.Schema) bool { return namesStrings(part, depth+1) })
}

// collectNames gathers the keys that a reason may repeat, because the policy's author wrote them.
func collectNames(schema any, names map[string]bool) {
	switch schema := schema.(type) {
	case map[string]any:
		properties, _ := schema["properties"].(map[string]any)
		for name := range properties {
			names[name] = true
		}
		for _, part := range schema {
			collectNames(part, names)
		}
	case []any:
		for _, part := range schema {
			collectNames(part, names)
		}
	}
}
