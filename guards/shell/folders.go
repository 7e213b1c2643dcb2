package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// maxFolders bounds the working directories that are told apart.
const maxFolders = 16

// A site says where commands run. Deleting is judged by it, so it allows for a cd that fails or is skipped.
type site struct {
	// project is the project's absolute path, if the request gives it.
	project string
	// folders are the working directories that the shell may be in, the likeliest first. One in the project
	// is relative to it, and an unknown one is a hole.
	folders []string
}

// elsewhere is another machine, a container or a folder that the line does not show.
var elsewhere = site{folders: []string{hole}}

func newSite(project, cwd string) site {
	s := site{folders: []string{"."}}
	if project == "" {
		project = cwd
	}
	if !path.IsAbs(project) {
		return s
	}
	s.project = path.Clean(project)
	// An agent that starts in a home or at the root has no project around it.
	if isHomeOrRoot(s.project) {
		s.folders, s.project = []string{s.project}, ""
	}
	if path.IsAbs(cwd) {
		s.folders = []string{s.locate(".", cwd)}
	}
	return s
}

func isHomeOrRoot(p string) bool {
	inRoot := strings.Count(p, "/") == 1
	if inRoot {
		return p == "/" || systemFolders[top(p)] || sharedFolders[top(p)]
	}
	return isVital(p)
}

var sharedFolders = set.Of(`root home users var tmp`)

// locate returns the clean path that a name has from a folder, or a hole.
func (s site) locate(folder, name string) string {
	if !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "~") {
		name = folder + "/" + name
	}
	climbsFromHome := strings.HasPrefix(name, "~") && strings.Contains(name, "..")
	if climbsFromHome || strings.Contains(name, hole) {
		return hole
	}
	if s.project == "" {
		return path.Clean(name)
	}
	if !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "~") {
		name = s.project + "/" + name
	}
	name = path.Clean(name)
	if rest, inside := strings.CutPrefix(name+"/", s.project+"/"); inside {
		return path.Clean("./" + rest)
	}
	return name
}

// changeFolder follows cd, pushd and popd. It keeps the folders from before, until && shows that the change was made.
func (j *judge) changeFolder(c command) {
	p := usage{}.parse(c.args)
	_, searches := j.vars["CDPATH"]
	target := p.operand(0)
	fromStack := c.name != "cd" && (len(p.options) > 0 || strings.HasPrefix(target, "+"))
	if searches || fromStack || target == "" || target == "-" || strings.ContainsAny(target, globCharacters) {
		target = hole
	}
	j.entered = nil
	for i, folder := range j.site.folders {
		j.spend(len(folder) + len(target))
		next := j.site.locate(folder, target)
		// After cd sub; make; cd .. the shell is taken to be back, not above the project.
		strays := i > 0 && isOutside(next) && !isOutside(folder) && !isOutside(j.entered[0])
		if !strays {
			j.entered = append(j.entered, next)
		}
	}
	j.site.folders = either(j.entered, j.site.folders)
}

// either returns the folders of both lists.
func either(likelier, others []string) (all []string) {
	for _, folder := range slices.Concat(likelier, others) {
		if !slices.Contains(all, folder) {
			all = append(all, folder)
		}
	}
	if len(all) > maxFolders {
		return elsewhere.folders
	}
	return all
}

// entersFolder reports whether a statement succeeds only if it has changed the working directory.
func (j *judge) entersFolder(s *syntax.Stmt) bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	if !isCall || s.Negated || len(call.Args) == 0 {
		return false
	}
	return call.Args[0].Lit() == "cd" && j.functions["cd"] == nil && j.entered != nil
}

// watchFolder returns what to do when a statement ends. A subshell's cd ends with it, and a loop's affects its next round.
func (j *judge) watchFolder(s *syntax.Stmt) func() {
	folders, deletions := j.site.folders, j.deletions
	return func() {
		switch s.Cmd.(type) {
		case *syntax.Subshell:
			j.site.folders = folders
		case *syntax.ForClause, *syntax.WhileClause:
			if j.deletions > deletions && j.site.folders[0] != folders[0] {
				j.block("deletes in a loop that changes the working directory")
			}
		}
	}
}

var (
	// travellers run their command on another machine, under another root or in another user's folder.
	travellers = set.Of(`ssh chroot su runuser pkexec run0 nsenter unshare systemd-run wsl at batch tmux screen git`)
	// folderOptions give a wrapper's command another working directory.
	folderOptions = []string{"-C", "-D", "--chdir", "--login", "--cwd", "--dir", "--directory", "--prefix", "--workdir"}
)

// runsElsewhere reports whether the commands that c runs may have another working directory than c.
func runsElsewhere(c command) bool {
	if travellers[c.name] || containers[c.name] {
		return true
	}
	if w, wraps := wrappers[c.name]; wraps {
		p := w.parseLeading(c.args)
		return p.has(folderOptions...) || c.name == "sudo" && p.has("-i", "-R", "--chroot")
	}
	return runners[c.name] && usage{}.parse(c.args).has(folderOptions...)
}
