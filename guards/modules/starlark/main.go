// Command starlark is the interpreter of .star files and of rules. It is a guard like any other, whose config is
//
//	{"file": NAME, "source": TEXT, "config": THE SCRIPT'S OWN}
//
// A rule has neither file nor source, since its expressions are in its own config.
//
// With the config {} the interpreter is blank: each check prepares the script that /config then holds, and runs it.
// A script for which that is as good says so with the detail "light", and can then share instances with others.
package main

import (
	"errors"
	"fmt"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() { guard.RegisterSetup(setup) }

func main() {}

// The sandbox bounds time and memory, so the language need not.
var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

var thread = &starlark.Thread{
	Print: func(_ *starlark.Thread, line string) {
		needsOwnInstance = true
		guard.Log(line)
	},
	Load: func(*starlark.Thread, string) (starlark.StringDict, error) {
		return nil, errors.New("a script is one file; json and math need no load")
	},
}

// call holds what belongs to the check under way.
var call struct {
	ctx *record
	// answered is true once ask or block has made an answer.
	answered bool
	// parts holds, for each message, the entries that make up its text.
	parts map[int][]guard.Entry
	// counted holds long strings whose characters have been counted.
	counted []*characters
}

// A judge is a compiled script or rule.
type judge func(ctx *record) (guard.Verdict, error)

func setup(config guard.Value) (guard.Func, error) {
	if !config.Get("config").Exists() {
		return visit, nil
	}
	check, err := prepare(config)
	// This comes last, so that a script cannot say it of itself.
	guard.Detail("light", strconv.FormatBool(isLight(config)))
	return check, err
}

// visit is the check of a blank interpreter.
func visit(req guard.Request) guard.Verdict {
	check, err := prepare(req.At("/config"))
	if err != nil {
		return guard.Fail(err.Error())
	}
	return check(req)
}

// needsOwnInstance is set by a script that makes patterns, or whose top level reads, logs or asks anything.
var needsOwnInstance bool

// isLight reports whether preparing the script is so quick and plain that it can be done again in each check.
func isLight(config guard.Value) bool {
	const maxBytes, maxSteps = 4 << 10, 1000
	return !needsOwnInstance && thread.Steps <= maxSteps && len(config.String()) <= maxBytes
}

func prepare(config guard.Value) (guard.Func, error) {
	own, err := decode(config.Get("config"))
	if err != nil {
		return nil, err
	}
	predeclared["config"] = own
	compile := compileScript
	if !config.Get("source").Exists() {
		compile = compileRule
	}
	run, err := compile(config)
	if err != nil {
		return nil, explain(err)
	}
	return func(guard.Request) guard.Verdict {
		call.ctx, call.answered, call.parts, call.counted = newContext(), false, nil, nil
		verdict, err := run(call.ctx)
		if err != nil {
			return raise(err)
		}
		return verdict
	}, nil
}

var subjects = map[abi.Stage]string{
	abi.Input: "messages", abi.Trajectory: "messages", abi.Output: "output", abi.ToolCall: "tool", abi.ToolResult: "tool",
}

func compileScript(config guard.Value) (judge, error) {
	name := config.Get("file").String()
	check, err := findCheck(name, config.Get("source").String())
	if err != nil {
		return nil, err
	}
	return func(ctx *record) (guard.Verdict, error) {
		subject, err := ctx.member(subjects[request.Stage()])
		if err != nil {
			return guard.Pass, err
		}
		args := starlark.Tuple{orNone(subject), ctx}
		if !check.HasVarargs() {
			args = args[:min(len(args), check.NumParams())]
		}
		result, err := starlark.Call(thread, check, args, nil)
		if err != nil {
			return guard.Pass, err
		}
		verdict, err := verdictOf(result)
		if err != nil {
			return guard.Fail(name + ": " + err.Error()), nil
		}
		return verdict, nil
	}, nil
}

// findCheck runs a script's top level, and returns its check.
func findCheck(name, source string) (*starlark.Function, error) {
	file, err := dialect.Parse(name, source, 0)
	if err != nil {
		return nil, err
	}
	adapt(file)
	program, err := starlark.FileProgram(file, predeclared.Has)
	if err != nil {
		return nil, err
	}
	globals, err := program.Init(thread, predeclared)
	if err != nil {
		return nil, err
	}
	check, ok := globals["check"].(*starlark.Function)
	if !ok {
		return nil, fmt.Errorf("%s:1: defines no check; write def check(subject, ctx)", name)
	}
	const given = 2
	named := check.NumParams() - check.NumKwonlyParams()
	if named > given && check.ParamDefault(given) == nil && !check.HasVarargs() && !check.HasKwargs() {
		return nil, fmt.Errorf("%s:%d: check takes the subject and ctx, and no more", name, check.Position().Line)
	}
	return check, nil
}
