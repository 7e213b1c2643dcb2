package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// placeOf returns the file and the line at which the script was when it failed.
func placeOf(err error) string {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range slices.Backward(failure.CallStack) {
			if frame.Pos.Line > 0 {
				return fmt.Sprintf("%s:%d", frame.Pos.Filename(), frame.Pos.Line)
			}
		}
	}
	return "reading the request"
}

// raise ends a check. The message may quote checked text, so the host decides how much of it to show.
func raise(err error) guard.Verdict {
	message := err.Error()
	if name, missing := strings.CutPrefix(message, "internal error: predeclared variable "); missing {
		message = "the request has no " + strings.TrimSuffix(name, " is uninitialized")
	}
	guard.Detail("exception", guard.Quote(message[:min(len(message), 300)]))
	return guard.Fail(placeOf(err))
}

// pythonisms are what Python has and Starlark lacks, by a part of the parser's complaint.
var pythonisms = [][2]string{
	{"got for, want", "put the comprehension in brackets, as in any([x for x in y])"},
	{"got string literal", "Starlark has no f-strings; use % or format"},
	{"got import,", "Starlark has no import; json, math and regex are there already"},
	{"got is,", "Starlark has no is; write == None"},
	{"got try,", "Starlark has no exceptions"},
	{"got raise,", "Starlark has no exceptions; call fail"},
	{"does not associate", "write a < b and b < c"},
}

// explain words a failed load, at which there is no checked text yet.
func explain(err error) error {
	if _, ran := errors.AsType[*starlark.EvalError](err); ran {
		return fmt.Errorf("%s: %w", placeOf(err), err)
	}
	if _, unparsed := errors.AsType[syntax.Error](err); !unparsed {
		return err
	}
	for _, p := range pythonisms {
		if strings.Contains(err.Error(), p[0]) {
			return fmt.Errorf("%w; %s", err, p[1])
		}
	}
	return err
}
