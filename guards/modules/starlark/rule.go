package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// ruleNames are what a rule sees of the request. All but ctx are members of ctx.
var ruleNames = []string{"messages", "output", "tool", "text", "ctx"}

// A condition is one of a rule's expressions, with the verdict that it gives when it holds.
type condition struct {
	place, reason string
	verdict       func(reason string) guard.Verdict
	evaluate      *starlark.Function
	// names are the ruleNames that it uses, and literals the strings that it spells out.
	names, literals []string
}

func compileRule(config guard.Value) (judge, error) {
	own := config.Get("config")
	var conditions []*condition
	for _, key := range []string{"block", "ask"} {
		if !own.Get(key).Exists() {
			continue
		}
		c := &condition{place: "config." + key, reason: own.Get("reason").String(), verdict: guard.Block}
		if key == "ask" {
			c.verdict = guard.Ask
		}
		if err := c.compile(own.Get(key).String()); err != nil {
			return nil, err
		}
		conditions = append(conditions, c)
	}
	if conditions == nil {
		return nil, errors.New(`config needs "block" or "ask", as in config = { ask = "tool.arguments.amount > 500" }`)
	}
	return func(ctx *record) (guard.Verdict, error) {
		for _, c := range conditions {
			if verdict, err := c.judge(ctx); err != nil || verdict != guard.Pass {
				return verdict, err
			}
		}
		return guard.Pass, nil
	}, nil
}

func (c *condition) compile(source string) error {
	// The brackets let an expression span lines.
	expr, err := dialect.ParseExpr(c.place, syntax.FilePortion{Content: []byte("(" + source + "\n)"), FirstLine: 1}, 0)
	if err != nil {
		return err
	}
	if !isOneExpression(expr) {
		return fmt.Errorf(`%s:1: needs one expression; join several with "and" or "or"`, c.place)
	}
	syntax.Walk(expr, c.note)
	adapt(expr)
	for _, name := range c.names {
		predeclared[name] = starlark.None
	}
	// EvalExprOptions is the only way to compile a tree, so the tree becomes the body of a function.
	start := syntax.Start(expr)
	made, err := starlark.EvalExprOptions(dialect, thread, &syntax.LambdaExpr{Lambda: start, Body: expr}, predeclared)
	c.evaluate, _ = made.(*starlark.Function)
	return err
}

// isOneExpression is false for nothing, which would never hold, and for "a, b", which always would.
func isOneExpression(expr syntax.Expr) bool {
	bracketed, ok := expr.(*syntax.ParenExpr)
	if !ok {
		return false
	}
	_, isTuple := bracketed.X.(*syntax.TupleExpr)
	return !isTuple
}

func (c *condition) note(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DotExpr:
		// In m.text, text is not the request's.
		syntax.Walk(node.X, c.note)
		return false
	case *syntax.Ident:
		if slices.Contains(ruleNames, node.Name) {
			c.names = append(c.names, node.Name)
		}
	case *syntax.Literal:
		if literal, ok := node.Value.(string); ok {
			c.literals = append(c.literals, literal)
		}
	}
	return true
}

// bind reads what the expression uses. A name that the request lacks is left unset, so that using it is an error.
func (c *condition) bind(ctx *record) (err error) {
	for _, name := range c.names {
		if name == "ctx" {
			predeclared[name] = ctx
		} else if predeclared[name], err = ctx.member(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *condition) judge(ctx *record) (guard.Verdict, error) {
	if err := c.bind(ctx); err != nil {
		return guard.Pass, err
	}
	result, err := starlark.Call(thread, c.evaluate, nil, nil)
	if err != nil {
		return guard.Pass, err
	}
	if _, uncalled := result.(starlark.Callable); uncalled {
		return guard.Fail(c.place + ":1: gives a function; call it with ()"), nil
	}
	if !result.Truth() {
		return guard.Pass, nil
	}
	// A string from the request, as in "tool.arguments.bcc", is checked text and so no reason.
	said, _ := starlark.AsString(result)
	if !slices.Contains(c.literals, said) {
		said = ""
	}
	return c.verdict(cmp.Or(c.reason, strings.TrimSpace(said))), nil
}
