package hook

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/view"
)

var (
	// instructionFile matches, from a project or a home, the files in which a user tells an agent what to do.
	instructionFile = regexp.MustCompile(`(^|/)((CLAUDE|AGENTS|GEMINI)(\.local|\.override)?\.md|\.(claude|codex|gemini|agents)/.*\.md)$`)
	// borrowed matches the folders of other people's code, whose instructions are not the user's.
	borrowed = regexp.MustCompile(`(^|/)(node_modules|vendor|third_party|site-packages|tool-results)/`)
	// ownFolder matches the agents' folders in a home.
	ownFolder = regexp.MustCompile(`^\.(claude|codex|gemini|agents)/`)
	// plainRead matches a command that does nothing but show one file. Codex reads in no other way.
	plainRead = regexp.MustCompile(`^(?:cat|nl -ba|(?:head|tail)(?: -n)?(?: -?\d+)?|sed -n '?[\d,]+p'?) +([\w./~-]+)$`)

	fileReaders = []string{"Read", "Grep", "read_file"}
	shells      = []string{"Bash", "run_shell_command"}
)

// readsInstructions reports whether a call reads one of the agent's own instruction files, and nothing else.
func (t *trial) readsInstructions(tool *view.Tool) bool {
	path := fileReadBy(tool)
	if path == "" {
		return false
	}
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		path = filepath.Join(t.Home, rest)
	}
	path = resolved(t.event.cwd, path)
	name := below(cmp.Or(t.ProjectDir, t.event.cwd), path)
	if inHome := below(t.Home, path); ownFolder.MatchString(inHome) {
		name = inHome
	}
	return instructionFile.MatchString(name) && !borrowed.MatchString(name)
}

func fileReadBy(tool *view.Tool) string {
	switch {
	case tool == nil:
	case slices.Contains(fileReaders, tool.Name):
		return cmp.Or(tool.Arguments.Member("file_path").Str(), tool.Arguments.Member("path").Str())
	case slices.Contains(shells, tool.Name):
		if m := plainRead.FindStringSubmatch(tool.Arguments.Member("command").Str()); m != nil {
			return m[1]
		}
	}
	return ""
}

// below returns a path from a folder, with slashes, or "" if it is not in that folder.
func below(dir, path string) string {
	rest, err := filepath.Rel(cmp.Or(dir, "."), path)
	if err != nil || !filepath.IsLocal(rest) {
		return ""
	}
	return filepath.ToSlash(rest)
}
