package main

import (
	"errors"
	"math"
	"time"

	"go.starlark.net/lib/json"
	starmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

type builtin = func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)

// predeclared holds the names that every script and rule has. sdk/starlark/__builtins__.pyi describes them.
var predeclared = starlark.StringDict{"json": json.Module, "math": starmath.Module}

func init() {
	for name, f := range map[string]builtin{
		fieldsName:     adapter(withFields),
		charactersName: adapter(byCharacters),
		"len":          adapted("len", byCharacters),
		"hasattr":      adapted("hasattr", withFields),
		"getattr":      adapted("getattr", withFields),

		"at":        at,
		"raw":       ofString(raw),
		"regex":     ofString(func(source string) starlark.Value { return newPattern(guard.Regex(source)) }),
		"exact":     ofString(func(source string) starlark.Value { return newPattern(guard.ExactRegex(source)) }),
		"words":     words,
		"fold":      ofString(func(text string) starlark.Value { return starlark.String(guard.Fold(text)) }),
		"mark":      mark,
		"place":     ofOffset(place),
		"origin":    ofOffset(origin),
		"ask":       answer("needs_approval"),
		"block":     answer("blocked"),
		"abort":     ofString(func(reason string) starlark.Value { guard.Fail(reason); return nil }),
		"detail":    detail,
		"take":      take,
		"per_entry": perEntry,
		"model":     model,
	} {
		predeclared[name] = starlark.NewBuiltin(name, f)
	}
	predeclared["log"] = starlark.Universe["print"]
}

func ofString(f func(string) starlark.Value) builtin {
	return func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var text string
		if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &text); err != nil {
			return nil, err
		}
		return f(text), nil
	}
}

func dict(members ...member) *starlark.Dict {
	d := starlark.NewDict(len(members))
	for _, m := range members {
		_ = d.SetKey(starlark.String(m.key), m.value)
	}
	return d
}

func at(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var path string
	var fallback starlark.Value = starlark.None
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "path", &path, "default?", &fallback); err != nil {
		return nil, err
	}
	value, err := decode(valueAt(path))
	if value == nil {
		value = fallback
	}
	return value, err
}

func raw(path string) starlark.Value {
	if v := valueAt(path); v.Exists() {
		return starlark.String(v.String())
	}
	return starlark.None
}

func answer(key string) builtin {
	return func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var reason string
		err := starlark.UnpackArgs(b.Name(), args, kwargs, "reason?", &reason)
		call.answered = true
		return dict(member{key, starlark.True}, member{"reason", starlark.String(reason)}), err
	}
}

func encode(v starlark.Value) (string, error) {
	encoded, err := starlark.Call(thread, json.Module.Members["encode"], starlark.Tuple{v}, nil)
	text, _ := starlark.AsString(encoded)
	return text, err
}

func perEntry(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := starlark.UnpackArgs(b.Name(), args, kwargs); err != nil {
		return nil, err
	}
	needsOwnInstance = true
	guard.PerEntry()
	return starlark.None, nil
}

func detail(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key string
	var value starlark.Value
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "key", &key, "value", &value); err != nil {
		return nil, err
	}
	encoded, err := encode(value)
	if err != nil {
		return nil, err
	}
	needsOwnInstance = true
	guard.Detail(key, encoded)
	return starlark.None, nil
}

func take(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key string
	var limit int
	var window starlark.Value
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "key", &key, "limit", &limit, "seconds", &window); err != nil {
		return nil, err
	}
	seconds, _ := starlark.AsFloat(window)
	if !(seconds >= 0.001 && seconds <= 49*24*3600) {
		return nil, errors.New("a window must be from 1 ms to 49 days")
	}
	return starlark.Bool(guard.Take(key, limit, time.Duration(math.Round(seconds*1000))*time.Millisecond)), nil
}

func model(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	question := new(starlark.Dict)
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "name", &name, "request?", &question); err != nil {
		return nil, err
	}
	encoded, err := encode(question)
	if err != nil {
		return nil, err
	}
	needsOwnInstance = true
	return decodeOr(guard.Model(name, encoded), starlark.None)
}
