package main

import (
	"slices"
	"strings"

	"go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

var request guard.Request

// decode returns the value at a place as plain dicts, lists and scalars, or nil if there is none.
func decode(v guard.Value) (starlark.Value, error) {
	switch v.Kind() {
	case guard.Absent:
		return nil, nil
	case guard.String:
		return starlark.String(v.String()), nil
	}
	return starlark.Call(thread, json.Module.Members["decode"], starlark.Tuple{starlark.String(v.String())}, nil)
}

func decodeOr(v guard.Value, fallback starlark.Value) (starlark.Value, error) {
	value, err := decode(v)
	if orNone(value) == starlark.None {
		return fallback, err
	}
	return value, err
}

func orNone(v starlark.Value) starlark.Value {
	if v == nil {
		return starlark.None
	}
	return v
}

var contextKeys = []string{
	"run_id", "session_id", "tenant", "turn", "usage", "deps",
	"stage", "text", "chars", "aside", "messages", "entries", "output", "tool", "config",
}

func newContext() *record {
	return &record{kind: "ctx", keys: func() []string { return contextKeys }, load: contextMember}
}

func contextMember(key string) (starlark.Value, error) {
	run := request.At("/context")
	switch key {
	case "run_id", "session_id", "tenant":
		return starlark.String(run.Get(key).String()), nil
	case "turn", "usage":
		return decodeOr(run.Get(key), starlark.MakeInt(0))
	case "deps":
		return decodeOr(run.Get(key), new(starlark.Dict))
	case "stage", "text":
		return starlark.String(request.At("/" + key).String()), nil
	case "chars", "output":
		return decode(request.At("/" + key))
	case "aside":
		return starlark.Bool(request.Aside()), nil
	case "messages":
		return newSequence(request.At("/messages"), message), nil
	case "entries":
		return newSequence(run.Get(key), func(v guard.Value, _ int) starlark.Value { return object("entry", v) }), nil
	case "tool":
		return tool(), nil
	case "config":
		return predeclared[key], nil
	}
	return nil, nil
}

func object(kind string, v guard.Value) *record {
	return &record{kind: kind, keys: v.Keys, load: func(key string) (starlark.Value, error) { return decode(v.Get(key)) }}
}

// withDefaults gives a record members that are None where the request leaves them out.
func (r *record) withDefaults(keys ...string) *record {
	load := r.load
	r.load = func(key string) (starlark.Value, error) {
		value, err := load(key)
		if slices.Contains(keys, key) {
			value = orNone(value)
		}
		return value, err
	}
	return r
}

func tool() starlark.Value {
	// Asking for the tool itself would have the host put all of it together.
	if !request.At("/tool/name").Exists() {
		return nil
	}
	return object("tool", request.At("/tool")).withDefaults("id")
}

func message(v guard.Value, index int) starlark.Value {
	m := object("message", v).withDefaults("role", "content")
	load := m.load
	m.load = func(key string) (starlark.Value, error) {
		if key == "text" {
			return starlark.String(textOfMessage(index)), nil
		}
		return load(key)
	}
	return m
}

func textOfMessage(index int) string {
	if call.parts == nil {
		call.parts = map[int][]guard.Entry{}
		for e := range request.Entries() {
			if kind := e.Type(); kind != guard.EntryToolCall && kind != guard.EntryReasoning {
				owner := e.Message()
				call.parts[owner] = append(call.parts[owner], e)
			}
		}
	}
	var texts []string
	for _, e := range call.parts[index] {
		texts = append(texts, e.Text())
	}
	return strings.Join(texts, "\n")
}

// valueAt follows a path as a script gives it. The script's own config lies within the interpreter's.
func valueAt(path string) guard.Value {
	needsOwnInstance = true
	for _, prefix := range []string{"/config", "/keys/config"} {
		if rest, found := strings.CutPrefix(path, prefix); found && (rest == "" || rest[0] == '/') {
			return request.At(prefix + "/config" + rest)
		}
	}
	return request.At(path)
}
