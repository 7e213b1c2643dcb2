package main

import (
	"errors"
	"iter"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// requestText returns the text that spans refer to, which is empty while the script loads.
func requestText() *characters {
	if call.ctx == nil {
		return charactersOf("")
	}
	text, _ := call.ctx.member("text")
	return charactersOf(string(text.(starlark.String)))
}

func offsetInBytes(offset int) (int, error) {
	text := requestText()
	if offset < 0 || offset > text.count {
		return 0, errors.New("an offset must be an index of the text")
	}
	return text.toBytes(offset), nil
}

func ofOffset(f func(bytes int) (starlark.Value, error)) builtin {
	return func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var offset int
		if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &offset); err != nil {
			return nil, err
		}
		bytes, err := offsetInBytes(offset)
		if err != nil {
			return nil, err
		}
		return f(bytes)
	}
}

func place(offset int) (starlark.Value, error) {
	return starlark.String(request.Place(guard.Match{Start: offset})), nil
}

func origin(offset int) (starlark.Value, error) {
	v := request.At("/origin/" + strconv.Itoa(offset))
	found, err := decodeOr(v, new(starlark.Dict))
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"start", "end"} {
		_ = found.(*starlark.Dict).SetKey(starlark.String(key), starlark.MakeInt(requestText().toChars(v.Get(key).Int())))
	}
	return found, nil
}

func mark(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var start, end int
	var label string
	if err := starlark.UnpackArgs("mark", args, kwargs, "start", &start, "end", &end, "label?", &label); err != nil {
		return nil, err
	}
	if end < start {
		return nil, errors.New("a span must not end before its start")
	}
	first, err := offsetInBytes(start)
	if err != nil {
		return nil, err
	}
	last, err := offsetInBytes(end)
	if err != nil {
		return nil, err
	}
	request.Mark(guard.Match{Start: first, End: last}, label)
	return starlark.None, nil
}

func words(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var list starlark.Iterable
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &list); err != nil {
		return nil, err
	}
	var all []string
	for item := range starlark.Elements(list) {
		word, ok := starlark.AsString(item)
		if !ok {
			return nil, errors.New("a word must be a string")
		}
		all = append(all, word)
	}
	return newPattern(guard.Words(all...)), nil
}

type pattern struct{ guard.Pattern }

func newPattern(compiled guard.Pattern) starlark.Value {
	p := pattern{compiled}
	return starlarkstruct.FromStringDict(starlark.String("pattern"), starlark.StringDict{
		"test": starlark.NewBuiltin("test", p.test),
		"find": starlark.NewBuiltin("find", p.find),
		"mark": starlark.NewBuiltin("mark", p.mark),
	})
}

func (p pattern) test(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 0, &text); err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return starlark.Bool(p.Match(request)), nil
	}
	return starlark.Bool(p.MatchString(text)), nil
}

func (p pattern) find(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 0, &text); err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return matches(p.Find(request), requestText), nil
	}
	return matches(p.FindIn(text), func() *characters { return charactersOf(text) }), nil
}

func (p pattern) mark(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var label string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "label?", &label); err != nil {
		return nil, err
	}
	first, found := p.Mark(request, label)
	if !found {
		return starlark.None, nil
	}
	return newMatch(first, requestText()), nil
}

// matches asks for the text only if there is a match.
func matches(found iter.Seq[guard.Match], searched func() *characters) starlark.Value {
	var all []starlark.Value
	for m := range found {
		all = append(all, newMatch(m, searched()))
	}
	return starlark.NewList(all)
}

// A match is not a dict, so that a check which returns one blocks. It has a span's keys.
func newMatch(m guard.Match, searched *characters) starlark.Value {
	return &record{
		kind: "match",
		keys: func() []string { return []string{"start", "end", "text"} },
		load: func(string) (starlark.Value, error) { return nil, nil },
		loaded: []member{
			{"start", starlark.MakeInt(searched.toChars(m.Start))},
			{"end", starlark.MakeInt(searched.toChars(m.End))},
			{"text", starlark.String(searched.text[m.Start:m.End])},
		},
	}
}
