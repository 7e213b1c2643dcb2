package shell

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// lists are the policy's own. An absent one is nil.
type lists struct{ allow, deny, except []entry }

// An entry is a program and some arguments, each a glob.
type entry struct {
	source string
	words  glob.List
}

func readList(config guard.Value, key string) ([]entry, error) {
	if !config.Get(key).Exists() {
		return nil, nil
	}
	list := []entry{}
	for _, source := range config.Get(key).Strings() {
		fields := strings.Fields(source)
		if len(fields) == 0 {
			return nil, errors.New(strconv.Quote(key) + " has a blank entry")
		}
		if fields[0] == "[" {
			fields[0] = `\[`
		}
		if key == "deny" {
			fields[0] = baseName(fields[0])
		}
		words, err := glob.Compile(key, fields)
		if err != nil {
			return nil, err
		}
		list = append(list, entry{source, words})
	}
	return list, nil
}

func (j *judge) checkLists(c command) {
	for _, e := range j.deny {
		if e.denies(c) {
			j.block("is denied by " + strconv.Quote(e.source))
		}
	}
	if j.allow != nil && !slices.ContainsFunc(j.allow, func(e entry) bool { return e.starts(c) }) {
		j.block("runs something that is not on the allow list")
	}
}

func (j *judge) excepted(c command) bool {
	// A * in the entry must not reach out of the folder that it names, nor a relative name follow cd elsewhere.
	leaves := slices.ContainsFunc(c.args, func(a arg) bool {
		return strings.Contains(a.text, "..") || j.dir != "" && !strings.HasPrefix(a.text, "-") && !isOutside(a.text)
	})
	return !leaves && !c.bulk && slices.ContainsFunc(j.except, func(e entry) bool { return len(e.words) == 1+len(c.args) && e.starts(c) })
}

var programFolders = set.Of(`/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/`)

// starts is strict, for the lists that permit: ./ls is not ls, and nothing may stand between the words.
func (e entry) starts(c command) bool {
	name := baseName(c.written)
	program := e.words[0].Match(c.written) && !strings.Contains(c.written, hole) && (name == c.written || !strings.Contains(c.written, "/../")) ||
		programFolders[strings.TrimSuffix(c.written, name)] && e.words[0].Match(name)
	if !program || len(c.args) < len(e.words)-1 {
		return false
	}
	for i, word := range e.words[1:] {
		if c.args[i].dynamic() || !word.Match(c.args[i].text) {
			return false
		}
	}
	return true
}

// denies is lenient: the program may be in any folder, and the words anywhere among its arguments.
func (e entry) denies(c command) bool {
	if !e.words[0].MatchAnyCase(c.name) && !e.words[0].MatchAnyCase(baseName(c.written)) {
		return false
	}
	p := usage{}.parse(c.args)
	for i, word := range e.words[1:] {
		found := slices.ContainsFunc(c.args, func(a arg) bool { return word.Match(a.text) })
		if strings.HasPrefix(word.Source, "-") {
			wanted := usage{}.parse([]arg{{text: word.Source}}).options
			found = found || len(wanted) > 0 && !slices.ContainsFunc(wanted, func(o option) bool { return !p.has(o.name) })
		} else {
			found = found || strings.Contains(p.operand(i), hole)
		}
		if !found {
			return false
		}
	}
	return true
}

var steeringVariables = set.Of(`PATH BASH_ENV ENV SHELLOPTS PS4 IFS CDPATH GIT_EXEC_PATH GIT_SSH GIT_ASKPASS NODE_OPTIONS PYTHONSTARTUP`)

func steersPrograms(variable string) bool {
	return steeringVariables[variable] || slices.ContainsFunc([]string{"LD_", "DYLD_", "GIT_CONFIG", "BASH_FUNC_"},
		func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}
