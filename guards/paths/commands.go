package paths

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/argument"
	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/guards/internal/patch"
	"github.com/guardrail/guardrail/guards/shell"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

var accesses = map[string]shell.Access{"": shell.Read | shell.Write, "any": shell.Read | shell.Write, "read": shell.Read, "write": shell.Write}

// judgePatch takes the patch from free text or from any argument, as clients name it differently.
func (c *check) judgePatch(arguments guard.Value) (fault string) {
	files := patch.Files(text(arguments))
	if arguments.Kind() == guard.Object {
		for _, value := range jsonview.Of(arguments).Members() {
			files = append(files, patch.Files(value.Text())...)
		}
	}
	for _, file := range files {
		if fault := c.judge(file); fault != "" {
			return fault
		}
	}
	return ""
}

// judgeCommand holds a command line's words against the deny list. Roots do not apply, since most words are no paths.
func (c *check) judgeCommand(req guard.Request, arguments jsonview.Value) (fault string) {
	if found, ambiguous := argument.Find(arguments, c.command); found == "" && !ambiguous {
		return ""
	}
	line, err := argument.Text(req, c.command, shell.MaxLine)
	if err != nil {
		return err.Error()
	}
	files, err := shell.Files(line)
	if err != nil {
		return err.Error()
	}
	for _, file := range files {
		if file.Access&c.access == 0 {
			continue
		}
		if fault := c.judgeWord(file.Path, file.IsGlob); fault != "" {
			return fault
		}
	}
	return ""
}

func (c *check) judgeGlobs(arguments jsonview.Value) (fault string) {
	for _, name := range c.globs {
		value, _ := argument.Find(arguments, name)
		for _, glob := range append(slices.Collect(value.Items()), value) {
			if fault := c.judgeWord(glob.Text(), true); fault != "" {
				return fault
			}
		}
	}
	return ""
}

func (c *check) judgeWord(word string, isGlob bool) (fault string) {
	if word == "" || len(word) > maxPath {
		return ""
	}
	names := []string{word}
	if isGlob {
		names = append(names, c.deniedMatches(word)...)
	}
	for _, name := range names {
		if rule, denied := c.denied(c.resolve(name)); denied {
			return "a path is denied by " + strconv.Quote(rule)
		}
	}
	return ""
}

// deniedMatches returns the names of the deny list that the last part of a glob stands for.
// As in a shell, only a dot matches a leading dot. A lone * is taken to mean no file in particular.
func (c *check) deniedMatches(glob string) (paths []string) {
	dir, pattern := path.Split(glob)
	if strings.Trim(pattern, "*") == "" {
		return nil
	}
	for _, d := range c.deny {
		name := path.Base(d.source)
		hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".")
		if matches, _ := path.Match(pattern, name); matches && !hidden {
			paths = append(paths, dir+name)
		}
	}
	return paths
}
