package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
)

// SyntaxError is a fault in JSON text. It never quotes the text.
type SyntaxError struct {
	Line, Column int
	Cause        error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Cause)
}

func (e *SyntaxError) Unwrap() error { return e.Cause }

var (
	errMalformed = errors.New("malformed JSON")
	errCutShort  = errors.New("malformed JSON: it ends too soon")
	errEncoding  = errors.New("the text is not UTF-8")
	errDuplicate = errors.New("an object has the same key twice, and JSON parsers disagree on which counts")
	errNotNested = errors.New("not a string that holds an object or an array")
	errTooDeep   = fmt.Errorf("JSON is nested more than %d levels deep", abi.MaxDepth)
)

func syntaxError(raw []byte, offset int, cause error) error {
	before := raw[:min(offset, len(raw))]
	return &SyntaxError{
		Line:   1 + bytes.Count(before, []byte("\n")),
		Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
		Cause:  cause,
	}
}

// Parse indexes one JSON value. The result refers to raw.
func Parse(raw []byte) (Value, error) {
	return parse(raw, false)
}

// Assembled indexes JSON that was put together from parsed values, and so is valid.
func Assembled(raw []byte) Value {
	v, err := parseToDepth(raw, true, 3*abi.MaxDepth)
	if err != nil {
		panic("jsondoc: assembled invalid JSON: " + err.Error())
	}
	return v
}

// Unwrap returns the object or array that a string holds, or else the value itself. Edits of the one are edits of the other.
func (v Value) Unwrap() Value {
	inner, err := v.nested(true)
	if err != nil {
		return v
	}
	return inner
}

// UnwrapStrictly is Unwrap, but refuses JSON that parsers could read in two ways or not at all.
func (v Value) UnwrapStrictly() (Value, error) {
	inner, err := v.nested(false)
	switch {
	case errors.Is(err, errDuplicate), errors.Is(err, errTooDeep):
		return Value{}, errors.Unwrap(err)
	case err != nil:
		return v, nil //nolint:nilerr // Text that is not JSON is free text.
	}
	return inner, nil
}

func (v Value) nested(allowDuplicates bool) (Value, error) {
	if v.Kind() != abi.String {
		return Value{}, errNotNested
	}
	content := v.Bytes()
	if !mayHoldJSON(content) {
		return Value{}, errNotNested
	}
	inner, err := parse(content, allowDuplicates)
	if err == nil {
		inner.tree.owner = v
	}
	return inner, err
}

func mayHoldJSON(s []byte) bool {
	s = bytes.TrimSpace(s)
	if len(s) < 2 {
		return false
	}
	ends := [2]byte{s[0], s[len(s)-1]}
	return ends == [2]byte{'{', '}'} || ends == [2]byte{'[', ']'}
}

func parse(raw []byte, allowDuplicates bool) (Value, error) {
	return parseToDepth(raw, allowDuplicates, abi.MaxDepth)
}

func parseToDepth(raw []byte, allowDuplicates bool, depth int) (Value, error) {
	if !utf8.Valid(raw) {
		return Value{}, syntaxError(raw, validPrefix(raw), errEncoding)
	}
	s := scanner{tree: newTree(raw), allowDuplicates: allowDuplicates}
	end := s.value(s.skipSpace(0), depth)
	if s.fault == nil && s.skipSpace(end) < len(raw) {
		end = s.fail(s.skipSpace(end), errMalformed)
	}
	if s.fault != nil {
		return Value{}, syntaxError(raw, end, s.fault)
	}
	return Value{tree: s.tree}, nil
}

func validPrefix(raw []byte) int {
	n := 0
	for {
		r, size := utf8.DecodeRune(raw[n:])
		if r == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}
