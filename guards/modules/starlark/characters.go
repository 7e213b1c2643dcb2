package main

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"go.starlark.net/starlark"
)

// characters is a string whose offsets count characters. Starlark's own count bytes, by which a limit
// of 2,000 would refuse 667 Chinese characters.
type characters struct {
	whole
	text  string
	count int
	// atByte and atChar are the place last looked up, so that offsets in order cost one pass.
	atByte, atChar int
}

// whole is a value as the language has it.
type whole = starlark.HasAttrs

const (
	// A shorter string is counted again each time.
	longString = 64
	maxCounted = 16
)

func charactersOf(text string) *characters {
	for _, known := range call.counted {
		if len(known.text) == len(text) && unsafe.StringData(known.text) == unsafe.StringData(text) {
			return known
		}
	}
	c := &characters{whole: starlark.String(text), text: text, count: utf8.RuneCountInString(text)}
	if len(text) >= longString {
		call.counted = append(call.counted[max(0, len(call.counted)-maxCounted):], c)
	}
	return c
}

func byCharacters(v starlark.Value) starlark.Value {
	text, ok := v.(starlark.String)
	if !ok {
		return v
	}
	if c := charactersOf(string(text)); c.count < len(text) {
		return c
	}
	return v
}

// seek moves the place until counter, which is its byte or its character, reaches target or the text ends.
func (c *characters) seek(counter *int, target int) {
	for *counter > target && c.atByte > 0 {
		_, size := utf8.DecodeLastRuneInString(c.text[:c.atByte])
		c.atByte, c.atChar = c.atByte-size, c.atChar-1
	}
	for *counter < target && c.atByte < len(c.text) {
		_, size := utf8.DecodeRuneInString(c.text[c.atByte:])
		c.atByte, c.atChar = c.atByte+size, c.atChar+1
	}
}

func (c *characters) toBytes(offset int) int {
	// Slices such as text[i:] would otherwise walk to the end and back each time.
	if offset >= c.count {
		return len(c.text)
	}
	c.seek(&c.atChar, offset)
	return c.atByte
}

func (c *characters) toChars(offset int) int {
	c.seek(&c.atByte, offset)
	return c.atChar
}

func (c *characters) Len() int { return c.count }

func (c *characters) Index(i int) starlark.Value { return c.Slice(i, i+1, 1) }

func (c *characters) Slice(start, end, step int) starlark.Value {
	if step == 1 {
		return starlark.String(c.text[c.toBytes(start):c.toBytes(end)])
	}
	var picked strings.Builder
	for i := start; (end-i)*step > 0; i += step {
		picked.WriteString(c.text[c.toBytes(i):c.toBytes(i+1)])
	}
	return starlark.String(picked.String())
}

// offsetMethods are the methods of a string that take offsets, after their first argument.
var offsetMethods = []string{"find", "rfind", "index", "rindex", "count", "startswith", "endswith"}

func (c *characters) Attr(name string) (starlark.Value, error) {
	method, err := c.whole.Attr(name)
	if err != nil {
		return nil, err
	}
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := starlark.Call(t, method, c.argumentsInBytes(args), kwargs)
		offset, isNumber := result.(starlark.Int)
		if !isNumber || name == "count" || offset.Sign() < 0 {
			return result, err
		}
		found, _ := offset.Int64()
		return starlark.MakeInt(c.toChars(int(found))), nil
	}), nil
}

func (c *characters) argumentsInBytes(args starlark.Tuple) starlark.Tuple {
	converted := make(starlark.Tuple, len(args))
	for i, arg := range args {
		converted[i] = arg
		offset, err := starlark.AsInt32(arg)
		if err != nil {
			continue
		}
		if offset < 0 {
			offset += c.count
		}
		converted[i] = starlark.MakeInt(c.toBytes(offset))
	}
	return converted
}
