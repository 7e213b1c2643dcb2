package main

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A record is a dict that cannot be changed, and whose members are read from the host when they are first used.
type record struct {
	kind string
	keys func() []string
	// load returns nil for a member that is not there.
	load   func(key string) (starlark.Value, error)
	loaded []member
}

type member struct {
	key   string
	value starlark.Value
}

func (r *record) member(key string) (starlark.Value, error) {
	for _, m := range r.loaded {
		if m.key == key {
			return m.value, nil
		}
	}
	value, err := r.load(key)
	if err == nil {
		r.loaded = append(r.loaded, member{key, value})
	}
	return value, err
}

// dict reads all the members.
func (r *record) dict() *starlark.Dict {
	all := new(starlark.Dict)
	for _, key := range r.keys() {
		value, err := r.member(key)
		if err != nil {
			raise(err)
		}
		if value != nil {
			_ = all.SetKey(starlark.String(key), value)
		}
	}
	return all
}

func (r *record) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, ok := key.(starlark.String)
	if !ok {
		return nil, false, nil
	}
	value, err := r.member(string(name))
	return value, value != nil, err
}

func (r *record) Attr(name string) (starlark.Value, error) {
	if name == "get" {
		return starlark.NewBuiltin(name, r.getMethod), nil
	}
	if name == "keys" || name == "values" || name == "items" {
		return r.dict().Attr(name)
	}
	return nil, nil
}

func (r *record) getMethod(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key, fallback starlark.Value
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &key, &fallback); err != nil {
		return nil, err
	}
	value, found, err := r.Get(key)
	if !found {
		value = orNone(fallback)
	}
	return value, err
}

func (r *record) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, r.dict(), other.(*record).dict(), depth)
}

func (r *record) AttrNames() []string        { return nil }
func (r *record) Items() []starlark.Tuple    { return r.dict().Items() }
func (r *record) Iterate() starlark.Iterator { return r.dict().Iterate() }
func (r *record) Len() int                   { return r.dict().Len() }
func (r *record) String() string             { return r.dict().String() }
func (r *record) Type() string               { return r.kind }
func (r *record) Freeze()                    {}
func (r *record) Truth() starlark.Bool       { return true }
func (r *record) Hash() (uint32, error)      { return 0, fmt.Errorf("unhashable type: %s", r.kind) }

// A sequence is a list that cannot be changed, and whose items are made when they are first used.
type sequence struct {
	from  guard.Value
	item  func(v guard.Value, index int) starlark.Value
	items []starlark.Value
}

func newSequence(from guard.Value, item func(guard.Value, int) starlark.Value) starlark.Value {
	length := from.Len()
	if length == 0 {
		// Only a list is equal to [].
		return starlark.NewList(nil)
	}
	return &sequence{from, item, make([]starlark.Value, length)}
}

func (s *sequence) Index(i int) starlark.Value {
	if s.items[i] == nil {
		s.items[i] = s.item(s.from.Index(i), i)
	}
	return s.items[i]
}

func (s *sequence) Slice(start, end, step int) starlark.Value {
	var picked []starlark.Value
	for i := start; (end-i)*step > 0; i += step {
		picked = append(picked, s.Index(i))
	}
	return starlark.NewList(picked)
}

func (s *sequence) list() *starlark.List { return s.Slice(0, s.Len(), 1).(*starlark.List) }

func (s *sequence) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Left {
		return starlark.Binary(op, s.list(), other)
	}
	return starlark.Binary(op, other, s.list())
}

func (s *sequence) Iterate() starlark.Iterator { return s.list().Iterate() }
func (s *sequence) Len() int                   { return len(s.items) }
func (s *sequence) String() string             { return s.list().String() }
func (s *sequence) Type() string               { return "sequence" }
func (s *sequence) Freeze()                    {}
func (s *sequence) Truth() starlark.Bool       { return true }
func (s *sequence) Hash() (uint32, error)      { return s.list().Hash() }
