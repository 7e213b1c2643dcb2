package main

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// No script can spell these names.
const (
	fieldsName     = "$fields"
	charactersName = "$characters"
)

var patternMakers = []string{"regex", "exact", "words"}

// adapt rewrites a parsed script, so that plain dicts and strings act as a guard's author expects:
//
//	x.name          becomes  $fields(x).name          a dict's keys are its fields
//	x[i], x[i:j]    become   $characters(x)[i]        offsets count characters, as in Python, and not bytes
//	x.find(y)       becomes  $characters(x).find(y)
//
// Only a call means a method, so order.items is a key and order.items() is not, whatever keys the request has.
func adapt(tree syntax.Node) {
	var method *syntax.DotExpr
	syntax.Walk(tree, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			// What is called is visited next.
			method, _ = node.Fn.(*syntax.DotExpr)
		case *syntax.DotExpr:
			if node != method {
				node.X = through(fieldsName, node.X)
			} else if slices.Contains(offsetMethods, node.Name.Name) {
				node.X = through(charactersName, node.X)
			}
		case *syntax.Ident:
			needsOwnInstance = needsOwnInstance || slices.Contains(patternMakers, node.Name)
		case *syntax.IndexExpr:
			node.X = through(charactersName, node.X)
		case *syntax.SliceExpr:
			node.X = through(charactersName, node.X)
		}
		return true
	})
}

func through(function string, x syntax.Expr) syntax.Expr {
	start, end := x.Span()
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: function}, Lparen: start, Args: []syntax.Expr{x}, Rparen: end}
}

// fields shows a mapping's keys as attributes.
type fields struct{ starlark.Mapping }

func withFields(v starlark.Value) starlark.Value {
	if mapping, ok := v.(starlark.Mapping); ok {
		return fields{mapping}
	}
	return v
}

func (f fields) Attr(name string) (starlark.Value, error) {
	value, found, err := f.Get(starlark.String(name))
	if !found && err == nil && name == "get" {
		// As in max(counts, key = counts.get).
		return f.Mapping.(starlark.HasAttrs).Attr(name)
	}
	if !found {
		return nil, err
	}
	return value, nil
}

// AttrNames lists nothing, since an error would suggest one of the request's keys.
func (fields) AttrNames() []string { return nil }

// adapter returns a built-in that gives its argument as view sees it.
func adapter(view func(starlark.Value) starlark.Value) builtin {
	return func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return view(args[0]), nil
	}
}

// adapted returns one of the language's built-ins, with its first argument as view sees it.
func adapted(name string, view func(starlark.Value) starlark.Value) builtin {
	original := starlark.Universe[name].(*starlark.Builtin)
	return func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) > 0 {
			args = append(starlark.Tuple{view(args[0])}, args[1:]...)
		}
		return original.CallInternal(t, args, kwargs)
	}
}
