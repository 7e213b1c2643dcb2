package host

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// An encoder writes JSON and keeps the first fault.
type encoder struct {
	jsondoc.Draft
	err error
}

func (e *encoder) member(name string, v any) {
	if last := e.JSON[len(e.JSON)-1]; last != '{' {
		e.JSON = append(e.JSON, ',')
	}
	e.JSON = append(jsondoc.AppendQuote(e.JSON, name), ':')
	if err := e.value(v); err != nil && e.err == nil {
		e.err = fmt.Errorf("%q cannot be written as JSON: %w", name, err)
	}
}

// value has short cuts for the common types, since encoding/json would cost more than most guards.
func (e *encoder) value(v any) error {
	switch v := v.(type) {
	case string:
		e.Quote(v)
	case []byte:
		return e.value(string(v))
	case json.RawMessage:
		if _, err := jsondoc.Parse(v); err != nil {
			return err
		}
		e.JSON = append(e.JSON, v...)
	case []Message:
		e.messages(v)
	default:
		out := bytes.NewBuffer(e.JSON)
		enc := json.NewEncoder(out)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(v); err != nil {
			return err
		}
		e.JSON = bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	}
	return nil
}

func encode(v any) ([]byte, error) {
	var e encoder
	if err := e.value(v); err != nil {
		return nil, err
	}
	return e.JSON, e.err
}

// indexed writes a caller's value as JSON, which is the one time that it is read.
func indexed(name string, v any) (jsondoc.Value, error) {
	switch v := v.(type) {
	case nil:
		return jsondoc.Value{}, nil
	case string:
		return jsondoc.String(v), nil
	case json.RawMessage:
		return jsondoc.Parse(v)
	}
	var e encoder
	if err := e.value(v); err != nil {
		return jsondoc.Value{}, fmt.Errorf("%q cannot be written as JSON: %w", name, err)
	}
	if e.err != nil {
		return jsondoc.Value{}, e.err
	}
	if len(e.JSON) > abi.MaxRequestBytes {
		return jsondoc.Value{}, view.ErrTooLarge
	}
	return e.Parse()
}
