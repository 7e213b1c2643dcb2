package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// constants are the variables whose value is certain, as PY's is in PY=python3; $PY -m pytest. A loop or a trap can
// run an earlier command after a later assignment, so a line that changes one is judged again with none.
type constants struct {
	// values holds those that are surely set by now, in this shell.
	values map[string]string
	// assignments counts, for each variable, the commands that set it.
	assignments map[string]int
	// used holds those that a word has been expanded with.
	used map[string]bool
	// obscured is set if a command may have changed any variable, and off on the second reading.
	obscured, off bool
}

var (
	// shellVariables change by themselves, or ignore an assignment.
	shellVariables = set.Of(`_ PWD OLDPWD REPLY OPTARG OPTIND RANDOM SRANDOM SECONDS LINENO FUNCNAME GROUPS DIRSTACK PIPESTATUS
		HISTCMD SHELLOPTS UID EUID PPID COPROC MAPFILE EPOCHSECONDS EPOCHREALTIME`)
	// setters take the name of a variable as an argument.
	setters = set.Of(`read mapfile readarray getopts unset export declare typeset local readonly`)
)

// held reports whether every constant that was used kept its value.
func (c *constants) held() bool {
	for name := range c.used {
		if c.obscured || c.assignments[name] > 1 || c.assignments["IFS"] > 0 {
			return false
		}
	}
	return true
}

// notice looks for a command that sets a variable other than by an assignment.
func (c *constants) notice(cmd command) {
	printsToVariable := cmd.name == "printf" && len(cmd.args) > 0 &&
		(strings.HasPrefix(cmd.args[0].text, "-v") || strings.HasPrefix(cmd.args[0].text, hole))
	c.obscured = c.obscured || setters[cmd.name] || printsToVariable
}

// learn takes the constants from a statement that has just run, and returns their names.
func (j *judge) learn(s *syntax.Stmt) (names []string) {
	if j.constants.off || s.Background || len(s.Redirs) > 0 {
		return nil
	}
	for _, a := range j.assignmentsOf(s) {
		if !isPlain(a) || shellVariables[a.Name.Value] || strings.HasPrefix(a.Name.Value, "BASH") {
			continue
		}
		value := j.join(a.Value, false)
		uncertain := value.fetched || strings.ContainsAny(value.text, hole+globCharacters)
		if !uncertain && strings.TrimSpace(value.text) != "" {
			j.constants.values[a.Name.Value] = value.text
			names = append(names, a.Name.Value)
		}
	}
	return names
}

// isPlain reports whether an assignment is NAME=word.
func isPlain(a *syntax.Assign) bool {
	return a.Name != nil && a.Value != nil && a.Index == nil && !a.Append
}

// assignmentsOf returns those that outlast a statement.
func (j *judge) assignmentsOf(s *syntax.Stmt) []*syntax.Assign {
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			return cmd.Assigns
		}
	case *syntax.DeclClause:
		// Outside a function, local fails and sets nothing.
		if cmd.Variant.Value != "local" && j.functions[cmd.Variant.Value] == nil {
			return cmd.Args
		}
	}
	return nil
}

// constant writes a parameter's value if that is certain. One that the shell will split must be the whole word.
func (b *builder) constant(p *syntax.ParamExp, quoted bool) bool {
	if p.Param == nil {
		return false
	}
	name := p.Param.Value
	value, certain := b.constants.values[name]
	plain := p.Short || int(p.End().Offset()-p.Pos().Offset()) == len("${}")+len(name)
	splits := !quoted && strings.ContainsAny(value, " \t\n")
	if !certain || !plain || splits && !b.whole {
		return false
	}
	b.constants.used[name] = true
	b.divides = b.divides || splits
	b.write(value)
	return true
}
