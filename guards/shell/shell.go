// Package shell blocks destructive command lines, and commands by list. It judges every command that the
// parsed line would run, including those that other commands run for it.
package shell

import (
	"cmp"
	"errors"

	"github.com/guardrail/guardrail/guards/internal/argument"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	// MaxLine is the length in bytes of the longest line that can be judged.
	MaxLine = 256 << 10
	// maxDepth bounds statements, substitutions and wrappers within each other.
	maxDepth = 100
	// maxWork bounds the bytes that are parsed or expanded, which nesting and braces multiply.
	maxWork = 16 * MaxLine
)

// Setup reads the keys argument, allow, deny and except.
func Setup(config guard.Value) (guard.Func, error) {
	name := cmp.Or(config.Get("argument").String(), "command")
	allow, allowErr := readList(config, "allow")
	deny, denyErr := readList(config, "deny")
	except, exceptErr := readList(config, "except")
	if err := errors.Join(allowErr, denyErr, exceptErr); err != nil {
		return nil, err
	}
	return func(req guard.Request) guard.Verdict {
		line, err := argument.Text(req, name, MaxLine)
		if err != nil {
			return guard.Block(err.Error())
		}
		start := newSite(req.At("/context/deps/project_dir").String(), req.At("/context/deps/cwd").String())
		return verdict(line, lists{allow, deny, except}, start)
	}, nil
}

func verdict(line string, l lists, start site) guard.Verdict {
	j := newJudge(l, start)
	j.script(line, stream{})
	if j.fault == "" && !j.constants.held() {
		j = newJudge(l, start)
		j.constants.off = true
		j.script(line, stream{})
	}
	switch {
	case j.fault != "":
		return guard.Block("the command " + j.fault)
	case j.question != "":
		return guard.Ask("the command " + j.question)
	}
	return guard.Pass
}
