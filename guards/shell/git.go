package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

const (
	discards = "discards uncommitted work"
	rewrites = "rewrites or deletes git history"
	// mayDiscardFolder asks, since a name such as scripts/deploy may be a file's.
	mayDiscardFolder = "may discard the uncommitted work of a whole folder"
)

var gitUsage = usage{"Cc", "git-dir work-tree namespace config-env"}

// gitHarm knows the commands that lose work which git cannot bring back, or that rewrite what others have.
func gitHarm(args []arg) string {
	global := gitUsage.parseLeading(args)
	p := usage{"", "exclude source push-option"}.parse(global.after(1))
	if asksForHelp(global.after(1)) {
		return ""
	}
	wholeTree := hasWord(p.operands, ".", "./", "*", ":/", "..", ":/*")
	force, dryRun := p.has("-f", "--force"), p.has("-n", "--dry-run")
	switch verb := global.operand(0); verb {
	case "reset":
		return when(p.has("--hard"), discards)
	case "clean":
		p = usage{"e", "exclude"}.parse(global.after(1))
		return when(!p.has("-n", "--dry-run") && (force || global.has("-c")), discards)
	case "checkout", "switch":
		p = usage{"bBcC", ""}.parse(global.after(1))
		forced := p.has("-f", "--force", "--discard-changes")
		return cmp.Or(when(forced || wholeTree, discards), when(verb == "checkout", folderHarm(checkedOut(global.after(1), p))))
	case "restore":
		p = usage{"s", "source"}.parse(global.after(1))
		changesFiles := !p.has("-S", "--staged") || p.has("-W", "--worktree")
		return when(changesFiles, cmp.Or(when(wholeTree, discards), folderHarm(p.operands)))
	case "rm":
		return when(wholeTree && force && !dryRun && !p.has("--cached"), discards)
	case "stash":
		return when(p.operand(0) == "clear", discards)
	case "push":
		forcedRef := slices.ContainsFunc(p.operands, func(a arg) bool { return len(a.text) > 1 && strings.IndexByte("+:", a.text[0]) >= 0 })
		return when(!dryRun && (force || forcedRef || p.has("-d", "--delete", "--mirror", "--prune")), rewrites)
	case "branch":
		return when(p.has("-D") || force && p.has("-d", "--delete"), rewrites)
	case "reflog":
		return when(!dryRun && (p.operand(0) == "expire" || p.operand(0) == "delete"), rewrites)
	case "gc":
		return when(hasWord(p.values("--prune"), "now", "all"), rewrites)
	case "update-ref":
		return when(p.has("-d"), rewrites)
	case "filter-repo":
		return when(!p.has("--dry-run", "--analyze"), rewrites)
	case "filter-branch":
		return rewrites
	default:
		return when(strings.Contains(verb, hole), "runs a git command that is known only at run time")
	}
}

// asksForHelp looks for --help where it cannot be a path, or the value of an option that git requires one for.
func asksForHelp(args []arg) bool {
	p := usage{"bBcCemos", "exclude source push-option repo receive-pack exec expire expire-unreachable message path"}.parse(args)
	return hasOption(p, "--help") || hasWord(args[:min(1, len(args))], "-h")
}

// checkedOut returns the paths of a checkout, which follow -- or else a revision.
func checkedOut(args []arg, p parsed) []arg {
	if at := slices.IndexFunc(args, func(a arg) bool { return a.text == "--" }); at >= 0 {
		return args[at+1:]
	}
	// No revision ends in a slash or starts with a dot.
	if strings.HasSuffix(p.operand(0), "/") || strings.HasPrefix(p.operand(0), ".") {
		return p.operands
	}
	return p.after(1)
}

var usualFolders = set.Of(`src source lib libs app apps pkg packages internal cmd test tests spec doc docs scripts config`)

// folderHarm judges the paths that git is to put back. A guard cannot look at the disk, so it goes by their names.
func folderHarm(paths []arg) (harm string) {
	for _, p := range paths {
		name := baseName(p.text)
		if strings.Trim(name, ".*") == "" || usualFolders[name] {
			return discards
		}
		// Makefile and LICENSE are files.
		if !p.dynamic() && !strings.Contains(name, ".") && name == strings.ToLower(name) {
			harm = mayDiscardFolder
		}
	}
	return harm
}

// gitLines returns the command lines that git is told to run.
func gitLines(args []arg) (lines []arg) {
	global := gitUsage.parseLeading(args)
	for _, setting := range global.values("-c") {
		key, value, _ := strings.Cut(setting.text, "=")
		lines = append(lines, configuredLine(key, value)...)
	}
	switch p := (usage{}).parseLeading(global.after(1)); global.operand(0) {
	case "config":
		if p.operand(0) == "set" {
			p = usage{}.parseLeading(p.after(1))
		}
		lines = append(lines, configuredLine(p.operand(0), p.operand(1))...)
	case "rebase":
		lines = append(lines, usage{"x", "exec"}.parse(global.after(1)).values("-x", "--exec")...)
	case "submodule", "bisect":
		if p.operand(0) == "foreach" || p.operand(0) == "run" {
			lines = append(lines, joined(usage{}.parseLeading(p.after(1)).operands))
		}
	}
	return lines
}

func configuredLine(key, value string) []arg {
	key = strings.ToLower(key)
	line, isShell := strings.CutPrefix(value, "!")
	switch {
	case isShell:
	case strings.HasPrefix(key, "alias."):
		// Git splits the value itself, so the punctuation of a log format is not the shell's.
		line = "git " + strings.Map(func(r rune) rune {
			if strings.ContainsRune("()<>|&;`$", r) {
				return '_'
			}
			return r
		}, value)
	case !slices.Contains([]string{"core.pager", "core.editor", "core.sshcommand", "core.fsmonitor", "sequence.editor", "diff.external"}, key):
		return nil
	}
	return []arg{{text: line}}
}
