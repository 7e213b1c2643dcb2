// Package paths keeps the file arguments of a tool call under given folders and off given globs.
package paths

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/guards/internal/patch"
	"github.com/guardrail/guardrail/guards/internal/set"
	"github.com/guardrail/guardrail/guards/shell"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxPath is Linux's PATH_MAX.
const maxPath = 4096

type rules struct {
	// roots is nil if paths may be anywhere, and arguments is nil for the usual names.
	roots, arguments []string
	deny, except     []denial
	fallbackCwd      string
	// command names the argument with a command line, of whose files those with this access count.
	command string
	access  shell.Access
	globs   []string
}

// Setup reads the keys roots, deny, except, arguments, cwd, command, access and globs.
func Setup(config guard.Value) (guard.Func, error) {
	r := &rules{roots: config.Get("roots").Strings(), arguments: config.Get("arguments").Strings(), fallbackCwd: config.Get("cwd").String()}
	r.command, r.access, r.globs = config.Get("command").String(), accesses[config.Get("access").String()], config.Get("globs").Strings()
	var denyErr, exceptErr error
	r.deny, denyErr = readDenials(config, "deny")
	r.except, exceptErr = readDenials(config, "except")
	if err := errors.Join(denyErr, exceptErr); err != nil {
		return nil, err
	}
	switch {
	case r.roots == nil && r.deny == nil:
		return nil, errors.New(`config needs "roots" or "deny"`)
	case r.except != nil && r.deny == nil:
		return nil, errors.New(`"except" lifts entries of "deny", and there are none; to allow another folder, add it to "roots"`)
	case r.deny == nil && (r.command != "" || r.globs != nil):
		return nil, errors.New(`"command" and "globs" are held against "deny", and there is none`)
	case r.command == "" && config.Get("access").Exists():
		return nil, errors.New(`"access" is about a command line; name its argument in "command"`)
	case r.arguments != nil && len(r.arguments) == 0:
		return nil, errors.New(`"arguments" is empty; name some, or leave the key out for the usual names`)
	case r.fallbackCwd != "" && !split(slashed(r.fallbackCwd)).absolute():
		return nil, errors.New(`"cwd" must be an absolute path`)
	case slices.ContainsFunc(r.roots, func(root string) bool { return root == "" || strings.Contains(root, "*") }):
		return nil, errors.New(`"roots" are folders, not globs; write "." for the working directory`)
	}
	return r.check, nil
}

type check struct {
	*rules
	where
	// project is where the config's relative roots and globs start.
	project location
	folders []location
	found   bool
}

func (r *rules) check(req guard.Request) guard.Verdict {
	arguments := jsonview.Of(req.At("/tool/arguments"))
	isPatch := text(req.At("/tool/name")) == patch.Tool
	if arguments.Kind() != guard.Object && !isPatch {
		return guard.Block("the arguments are not an object")
	}
	c := check{rules: r, where: where{
		cwd:  folder(cmp.Or(text(req.At("/context/deps/cwd")), r.fallbackCwd)),
		home: folder(text(req.At("/context/deps/home"))),
	}}
	// An agent can change its working directory, and the rules must not follow it.
	base := c.where
	if project := text(req.At("/context/deps/project_dir")); project != "" {
		base.cwd = folder(project)
	}
	c.project = base.cwd
	for _, root := range r.roots {
		c.folders = append(c.folders, base.resolve(slashed(root)))
	}
	fault := cmp.Or(c.walk(arguments, false), c.judgeGlobs(arguments))
	if isPatch {
		fault = cmp.Or(fault, c.judgePatch(req.At("/tool/arguments")))
	} else if r.command != "" {
		fault = cmp.Or(fault, c.judgeCommand(req, arguments))
	}
	if fault != "" {
		return guard.Block(fault)
	}
	if r.arguments != nil && !c.found {
		return guard.Block(`argument "` + strings.Join(r.arguments, `" or "`) + `" is missing`)
	}
	return guard.Pass
}

func text(v guard.Value) string {
	if v.Kind() != guard.String {
		return ""
	}
	return v.String()
}

// walk judges the strings in v if isPath, and looks for path arguments at any depth.
func (c *check) walk(v jsonview.Value, isPath bool) (fault string) {
	switch kind := v.Kind(); {
	case kind == guard.Array:
		for item := range v.Items() {
			if fault = c.walk(item, isPath); fault != "" {
				break
			}
		}
	case kind == guard.Object:
		return c.members(v, isPath)
	case isPath && kind == guard.String:
		return c.judge(v.Text())
	case isPath && kind != guard.Null && c.arguments != nil:
		return "a path argument is not a string"
	}
	return fault
}

func (c *check) members(object jsonview.Value, isPath bool) (fault string) {
	// seen says of each key so far whether it names a path.
	seen := map[string]bool{}
	for key, value := range object.Members() {
		name, holdsPath := strings.ToLower(strings.ToUpper(key)), c.holdsPath(key)
		if other, twice := seen[name]; twice && (holdsPath || other) {
			return "a path argument is there twice, in different letter cases"
		}
		seen[name] = holdsPath
		if isPath && strings.ContainsAny(key, `/\.`) {
			// A table of files, by their names.
			fault, holdsPath = c.judge(key), false
		}
		if fault = cmp.Or(fault, c.walk(value, holdsPath)); fault != "" {
			break
		}
	}
	return fault
}

var (
	usualEndings = set.Of(`path paths file files filename filenames filepath filepaths pathname dirname
		dir dirs directory directories folder folders cwd workdir`)
	usualNames = set.Of(`source src destination dest dst root file_name file_names`)
)

func (c *check) holdsPath(key string) bool {
	if c.arguments != nil {
		return slices.ContainsFunc(c.arguments, func(name string) bool { return strings.EqualFold(name, key) })
	}
	lower := strings.ToLower(strings.ToUpper(key))
	lastHump := max(0, strings.LastIndexFunc(key, func(r rune) bool { return 'A' <= r && r <= 'Z' }))
	return usualNames[lower] || usualEndings[lower[strings.LastIndexAny(lower, "_-")+1:]] || usualEndings[strings.ToLower(key[lastHump:])]
}

func (c *check) judge(written string) (fault string) {
	c.found = true
	if len(written) > maxPath {
		return "a path is longer than " + strconv.Itoa(maxPath) + " bytes"
	}
	readings, fault := c.readings(written)
	if fault != "" {
		return fault
	}
	for _, l := range readings {
		if rule, denied := c.denied(l); denied {
			return "a path is denied by " + strconv.Quote(rule)
		}
		switch {
		case c.roots == nil || slices.ContainsFunc(c.folders, l.under):
		case l.anchor == "" && len(c.roots) > 0 && !l.escapes():
			return `a path is relative and the working directory is unknown; set "cwd" or context.deps.cwd`
		default:
			return "a path is outside the allowed folders"
		}
	}
	return ""
}
