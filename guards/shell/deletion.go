package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// A loss is what deleting a path and all below it would cost. A greater one is worse, and zero is not known.
type loss int

const (
	// disposable is a temporary or generated folder, which passes.
	disposable loss = iota + 1
	// projectFolder is another named folder of the project, which asks.
	projectFolder
	// wide is the project, its history or anything outside it, which blocks.
	wide
)

const (
	// deletesFolder is the one harm that asks and does not block.
	deletesFolder  = "deletes a folder of the project"
	globCharacters = "*?["
	// temporaryName stands for what mktemp prints.
	temporaryName = "/tmp/tmp.XXXXXXXXXX"
)

var (
	// generatedNames leaves out those that often hold sources or data, such as bin, lib, vendor, env, cache and logs.
	generatedNames = set.Of(`tmp temp .tmp .temp .cache build _build .build dist out target obj coverage .coverage htmlcov .nyc_output
		__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .venv venv .ipynb_checkpoints .doctrees
		node_modules bower_components .next .nuxt .output .svelte-kit .astro .angular .turbo .parcel-cache .vite .expo .docusaurus
		.eslintcache .sass-cache storybook-static playwright-report test-results _site .jekyll-cache
		.gradle .dart_tool DerivedData Pods CMakeFiles CMakeCache.txt autom4te.cache .stack-work dist-newstyle .zig-cache zig-cache zig-out
		.terraform .terragrunt-cache .serverless .aws-sam cdk.out .DS_Store Thumbs.db`)
	generatedPrefixes = strings.Fields(`tmp_ tmp- tmp. temp_ temp- _build_ _build- cmake-build- bazel- .coverage.`)
	generatedSuffixes = strings.Fields(`_tmp -tmp _temp -temp .tmp .egg-info .dSYM .tsbuildinfo
		.pyc .pyo .py[co] .py[cod] .o .class .gcda .gcno .log .swp .orig .rej ~`)

	histories = strings.Fields(`.git .hg .svn .jj .bzr`)
	// temporaryFolders are shared with other programs, so only a named part of one may go.
	temporaryFolders = strings.Fields(`/tmp /var/tmp /private/tmp /private/var/tmp /dev/shm`)
)

// isGenerated takes a name or a glob.
func isGenerated(name string) bool {
	return generatedNames[name] ||
		slices.ContainsFunc(generatedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(generatedSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// sweeps reports whether a name is a glob that picks out nothing in particular, such as * or .[a-z]*.
func sweeps(name string) bool {
	literal, _, _ := strings.Cut(name, "[")
	return strings.ContainsAny(name, globCharacters) && strings.Trim(literal, "*?.") == ""
}

// mayBe reports whether a name is, or as a glob matches, another that starts with a dot.
func mayBe(name, hidden string) bool {
	if !strings.HasPrefix(name, ".") {
		return false
	}
	if !strings.ContainsAny(name, globCharacters) {
		return strings.EqualFold(name, hidden)
	}
	matches, err := path.Match(strings.ReplaceAll(strings.ToLower(name), "[!", "[^"), hidden)
	return matches || err != nil
}

func mayBeHistory(name string) bool {
	return slices.ContainsFunc(histories, func(history string) bool { return mayBe(name, history) })
}

// lossAt judges a path that locate has returned.
func (s site) lossAt(p string) loss {
	names := strings.Split(p, "/")
	mayClimb := slices.ContainsFunc(names[:len(names)-1], func(name string) bool { return mayBe(name, "..") })
	switch {
	case p == hole || p == "." || mayClimb:
		return wide
	case isOutside(p):
		return s.lossOutside(p)
	}
	for _, name := range names {
		if mayBeHistory(name) {
			return wide
		}
		if isGenerated(name) {
			return disposable
		}
	}
	if sweeps(names[0]) {
		return wide
	}
	return projectFolder
}

func (s site) lossOutside(p string) loss {
	literal := p
	if at := strings.IndexAny(p, globCharacters); at >= 0 {
		literal = p[:at]
	} else {
		literal += "/"
	}
	if strings.HasPrefix(s.project+"/", literal) {
		return wide
	}
	for _, folder := range temporaryFolders {
		rest, inside := strings.CutPrefix(p, folder+"/")
		if inside && !sweeps(top(rest)) {
			return disposable
		}
	}
	return wide
}

// worst judges a name from each folder that the shell may be in.
func (j *judge) worst(name string, lossAt func(string) loss) (worst loss) {
	for _, folder := range j.site.folders {
		if !j.spend(len(folder) + len(name) + len(j.site.project)) {
			return wide
		}
		worst = max(worst, lossAt(j.site.locate(folder, name)))
	}
	return worst
}

// deletes returns the harm in deleting trees, which is fault if they reach too wide.
func (j *judge) deletes(c command, trees []arg, fault string) string {
	j.deletions++
	var worst loss
	for _, tree := range trees {
		switch {
		case tree.found != 0:
			worst = max(worst, tree.found)
		case c.bulk:
			worst = wide
		default:
			worst = max(worst, j.worst(tree.text, j.site.lossAt))
		}
	}
	if len(trees) == 0 {
		return fault
	}
	return worst.harm(fault)
}

func (l loss) harm(fault string) string {
	switch l {
	case disposable:
		return ""
	case projectFolder:
		return deletesFolder
	}
	return fault
}

func (j *judge) removes(c command, p parsed) string {
	switch {
	case p.has("--no-preserve-root"):
		return deletesTrees
	case p.has("-" + hole):
		return "deletes with options that are known only at run time"
	case p.has("-r", "-R", "--recursive"):
		return j.deletes(c, p.operands, deletesTrees)
	case c.bulk:
		return j.deletes(c, p.operands, deletesMany)
	}
	var swept []arg
	for _, file := range p.operands {
		target := j.resolve(file)
		everything := file.glob && strings.Trim(baseName(target), "*.") == ""
		if everything && (isOutside(target) || !strings.Contains(target, "/")) {
			swept = append(swept, file)
		} else if isVital(target) && !strings.Contains(baseName(target), ".") {
			return "deletes a system file"
		}
	}
	if len(swept) == 0 {
		return j.overwrites(p.operands...)
	}
	return cmp.Or(j.overwrites(p.operands...), j.deletes(c, swept, deletesMany))
}

// mirrors judges rsync, which with --delete empties its destination of all that the source lacks.
func (j *judge) mirrors(c command) string {
	p := usage{"efBMT", "rsh rsync-path exclude include exclude-from include-from filter files-from chmod chown link-dest " +
		"log-file backup-dir temp-dir"}.parse(c.args)
	if p.has("-n", "--dry-run") {
		return ""
	}
	destination := last(p.operands)
	deletes := slices.ContainsFunc(p.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") })
	if fault := j.overwrites(destination...); fault != "" || !deletes {
		return fault
	}
	// A further operand may be the value of an option, and the one before it the real destination.
	if len(p.operands) != 2 || strings.Contains(p.operand(1), ":") {
		return deletesMany
	}
	return j.deletes(c, destination, deletesMany)
}
