package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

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

type parser struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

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
	p := parsers.Get().(*parser)
	defer func() {
		p.input = bytes.Buffer{}
		p.decoder.Reset(&p.input)
		parsers.Put(p)
	}()
	p.input = *bytes.NewBuffer(raw)
	// The bytes are valid, so this only admits lone surrogates, which clients produce by cutting an emoji in half.
	p.decoder.Reset(&p.input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(allowDuplicates))

	t := newTree(raw)
	if err := t.read(&p.decoder, depth); err != nil {
		offset := int(p.decoder.InputOffset())
		if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset = int(syntactic.ByteOffset)
		}
		return Value{}, syntaxError(raw, offset, cause(err))
	}
	if rest := bytes.TrimLeft(raw[t.node(0).end:], " \t\r\n"); len(rest) > 0 {
		return Value{}, syntaxError(raw, len(raw)-len(rest), errMalformed)
	}
	return Value{tree: t}, nil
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

// cause replaces the decoder's errors, which quote keys.
func cause(err error) error {
	switch {
	case errors.Is(err, errTooDeep):
		return errTooDeep
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errDuplicate
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	}
	return errMalformed
}

func (t *tree) read(d *jsontext.Decoder, depth int) error {
	if kind := d.PeekKind(); kind != '{' && kind != '[' {
		scalar, err := d.ReadValue()
		end := int32(d.InputOffset())
		t.addScalar(end-int32(len(scalar)), end)
		return err
	}
	if depth == 0 {
		return errTooDeep
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	self := t.add(node{start: int32(d.InputOffset()) - 1})
	for kind := d.PeekKind(); kind != '}' && kind != ']'; kind = d.PeekKind() {
		if err := t.read(d, depth-1); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	t.nodes[self].end, t.nodes[self].next = int32(d.InputOffset()), int32(len(t.slots))
	return err
}
