package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"

	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// Project returns the folder of the project that the agent works in, or "" if the agent should have said and has not.
func (a *Agent) Project() string {
	if a.projectVariable != "" {
		return os.Getenv(a.projectVariable)
	}
	start, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	for dir := start; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, a.settingsFile)) || exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return start
}

// NamesProject reports whether the agent gives a hook's command a variable with the project's folder.
func (a *Agent) NamesProject() bool { return a.projectVariable != "" }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Install adds the agent's hooks to the settings of the project in dir. It returns their path, and whether they changed.
func (a *Agent) Install(dir string) (path string, changed bool, err error) {
	path = filepath.Join(dir, a.settingsFile)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return path, false, err
	}
	settings, err := a.addHooks(old)
	if err != nil {
		return path, false, fmt.Errorf("%s: %w; mend it, and run this again", path, err)
	}
	if bytes.Equal(settings, old) {
		return path, false, nil
	}
	return path, true, textfile.Replace(path, settings)
}

// addHooks only inserts, so the user's own bytes stay as they are, comments included.
func (a *Agent) addHooks(settings []byte) ([]byte, error) {
	if len(bytes.TrimSpace(settings)) == 0 {
		settings = []byte("{}\n")
	}
	if _, err := jsondoc.Parse(withoutComments(settings)); err != nil {
		return nil, err
	}
	command := a.commandIn(gjson.GetBytes(withoutComments(settings), "hooks"))
	if command == "" {
		command = a.command
	}
	group := jsondoc.Object{}.Add("hooks", jsondoc.Array(jsondoc.Object{}.Text("type", "command").Text("command", command).JSON())).JSON()
	var err error
	for _, name := range slices.Sorted(maps.Keys(a.events)) {
		if err == nil && a.events[name] != ending {
			settings, err = a.addHook(settings, name, string(group))
		}
	}
	return settings, err
}

func (a *Agent) addHook(settings []byte, event, group string) ([]byte, error) {
	plain := withoutComments(settings)
	root := gjson.Result{Type: gjson.JSON, Raw: string(bytes.TrimSpace(plain)), Index: bytes.IndexByte(plain, '{')}
	hooks, groups := gjson.GetBytes(plain, "hooks"), gjson.GetBytes(plain, "hooks."+event)
	member := fmt.Sprintf("%q: [%s]", event, group)
	switch {
	case !root.IsObject():
		return nil, errors.New("it is not a JSON object")
	case !hooks.Exists():
		return a.addHook(insert(settings, root, 1, `"hooks": {}`), event, group)
	case !hooks.IsObject():
		return nil, errors.New(`"hooks" is not an object`)
	case !groups.Exists():
		return insert(settings, hooks, 2, member), nil
	case !groups.IsArray():
		return nil, fmt.Errorf("hooks.%s is not a list", event)
	case slices.ContainsFunc(groups.Array(), a.guardsAll):
		return settings, nil
	}
	return insert(settings, groups, 3, group), nil
}

// guardsAll reports whether a group of hooks runs ours, and for every tool.
func (a *Agent) guardsAll(group gjson.Result) bool {
	return slices.Contains([]string{"", "*", ".*"}, group.Get("matcher").Str) && a.commandIn(group) != ""
}

// commandIn returns a command of ours at any depth of v, so that new events get the flags that the user has chosen.
func (a *Agent) commandIn(v gjson.Result) string {
	if command := v.Get("command").Str; strings.Contains(command, "guardrail") && strings.Contains(command, " hook "+a.Name) {
		return command
	}
	for _, inner := range v.ForEach {
		if inner.Type != gjson.JSON {
			continue
		}
		if command := a.commandIn(inner); command != "" {
			return command
		}
	}
	return ""
}

// insert adds an item at the end of an object or a list, on a line of its own at a depth.
func insert(settings []byte, container gjson.Result, depth int, item string) []byte {
	newline, indent := "\n", "  "
	if m := firstIndent.FindSubmatch(settings); m != nil {
		newline, indent = string(m[1]), string(m[2])
	}
	used := strings.TrimRight(container.Raw[:len(container.Raw)-1], " \t\r\n")
	item = newline + strings.Repeat(indent, depth) + item
	if len(used) > 1 {
		item = "," + item
	} else if len(container.Raw) == len("{}") {
		item += newline + strings.Repeat(indent, depth-1)
	}
	return slices.Insert(slices.Clone(settings), container.Index+len(used), []byte(item)...)
}

var (
	firstIndent     = regexp.MustCompile(`(\r?\n)([ \t]+)"`)
	stringOrComment = regexp.MustCompile(`^\x{feff}|"(?:[^"\\]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)
)

// withoutComments blanks a byte-order mark and the comments that Gemini CLI allows. Everything else keeps its place.
func withoutComments(settings []byte) []byte {
	return stringOrComment.ReplaceAllFunc(settings, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return bytes.Repeat([]byte(" "), len(found))
	})
}
