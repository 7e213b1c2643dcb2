package shell

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// A wrapper runs the command that follows its own options.
type wrapper struct {
	usage
	// skip counts the operands before the command.
	skip int
	// scripts lists the options whose value is a command line.
	scripts []string
	// joins is set if it hands its operands to a shell as one line, and shell if it starts one when it has none.
	joins, shell bool
}

var (
	dashC     = []string{"-c", "--command"}
	container = usage{"euwvpmlhfcn", "env env-file user workdir volume publish name network entrypoint mount platform memory cpus " +
		"label hostname file context host project-name profile container namespace kubeconfig index"}

	wrappers = map[string]wrapper{
		"sudo":        {usage: usage{"ugCDhpRrtTUa", "user group close-from chdir host prompt chroot role type command-timeout other-user"}, shell: true},
		"doas":        {usage: usage{"uCa", ""}, shell: true},
		"pkexec":      {usage: usage{"", "user"}, shell: true},
		"run0":        {usage: usage{"ugD", "user group chdir setenv unit"}, shell: true},
		"env":         {usage: usage{"uCSaP", "unset chdir split-string argv0"}},
		"exec":        {usage: usage{"a", ""}},
		"nice":        {usage: usage{"n", "adjustment"}},
		"ionice":      {usage: usage{"cnpPu", "class classdata"}},
		"stdbuf":      {usage: usage{"ioe", "input output error"}},
		"time":        {usage: usage{"fo", "format output"}},
		"timeout":     {usage: usage{"sk", "signal kill-after"}, skip: 1},
		"caffeinate":  {usage: usage{"tw", ""}},
		"sshpass":     {usage: usage{"pfdP", ""}},
		"strace":      {usage: usage{"abeEIoOpPsSuUX", "output"}},
		"ltrace":      {usage: usage{"aAeFlnopsuwx", "output"}},
		"xvfb-run":    {usage: usage{"efnpsw", "server-args server-num"}},
		"unshare":     {usage: usage{"RwSG", "root wd setuid setgid"}, shell: true},
		"nsenter":     {usage: usage{"tSG", "target setuid setgid"}, shell: true},
		"setpriv":     {usage: usage{"", "reuid regid groups"}},
		"systemd-run": {usage: usage{"upEMH", "unit property setenv uid gid machine host"}},
		"npx":         {usage: usage{"pc", "package call"}, scripts: []string{"-c", "--call"}},
		"chroot":      {usage: usage{"", "userspec groups"}, skip: 1, shell: true},
		"flock":       {usage: usage{"wEc", "timeout wait conflict-exit-code command"}, skip: 1, scripts: dashC},
		"runuser":     {usage: usage{"ugGscw", "user group shell command"}, scripts: dashC, shell: true},
		"su":          {usage: usage{"gGscw", "group shell command session-command"}, skip: 1, scripts: []string{"-c", "--command", "--session-command"}, shell: true},
		"sg":          {usage: usage{"c", ""}, skip: 1, scripts: dashC, joins: true, shell: true},
		"script":      {usage: usage{"cTBIOEm", "command"}, skip: 1, scripts: dashC, shell: true},
		"watch":       {usage: usage{"nq", "interval"}, joins: true},
		"ssh":         {usage: usage{"BbcDEeFIiJLlmOoPpQRSWw", ""}, skip: 1, joins: true, shell: true},
		"taskset":     {skip: 1},
		"chrt":        {skip: 1},
		"gosu":        {skip: 1},
		"su-exec":     {skip: 1},
		"faketime":    {skip: 1},

		"command": {}, "builtin": {}, "nohup": {}, "setsid": {}, "busybox": {}, "toybox": {}, "coreutils": {}, "unbuffer": {},
		"fakeroot": {}, "noglob": {}, "nocorrect": {}, "chronic": {}, "valgrind": {}, "firejail": {}, "proxychains": {},
		"proxychains4": {}, "torsocks": {}, "prlimit": {}, "eatmydata": {}, "wsl": {}, "bunx": {}, "uvx": {},
	}

	// runners take a command after the word run or exec.
	runners    = set.Of(`uv poetry pipenv pdm hatch conda mamba micromamba bundle pnpm npm yarn mise direnv rbenv pyenv`)
	containers = set.Of(`docker podman nerdctl docker-compose kubectl oc`)
)

// delegate judges what a command runs in its turn, and returns what it prints.
func (j *judge) delegate(c command) stream {
	if w, ok := wrappers[c.name]; ok {
		return j.wrapped(c, w)
	}
	if _, ok := interpreterOf(c.name); ok {
		return j.interpret(c)
	}
	switch {
	case shells[c.name]:
		return j.shell(c)
	case c.name == "eval":
		return j.code(joined(usage{}.parseLeading(c.args).operands), c.in)
	case c.name == "source" || c.name == ".":
		if operands := (usage{}).parseLeading(c.args).operands; len(operands) > 0 {
			j.source(j.open(operands[0], c.in))
		}
	case c.name == "xargs" || c.name == "parallel":
		return j.xargs(c)
	case c.name == "find" || c.name == "fd" || c.name == "fdfind":
		j.find(c)
	case containers[c.name]:
		j.inContainer(c)
	case runners[c.name]:
		if p := (usage{}).parseLeading(c.args); p.operand(0) == "exec" || p.operand(0) == "run" && !scriptRunners[c.name] {
			return j.run(usage{"np", "name prefix with python project directory"}.parseLeading(p.after(1)).operands, c.in)
		}
	case c.name == "at" || c.name == "batch":
		j.source(c.in)
	default:
		for _, line := range carriedLines(c) {
			j.code(line, stream{})
		}
		j.note(c)
	}
	return j.output(c)
}

// scriptRunners take the name of a project's script after run.
var scriptRunners = set.Of(`npm pnpm yarn mise`)

func (j *judge) wrapped(c command, w wrapper) stream {
	p := w.parseLeading(c.args)
	if c.name == "command" && p.has("-v", "-V") {
		return known(hole)
	}
	if c.name == "exec" && len(c.args) == 0 {
		j.input = c.in
	}
	if p.operand(0) == "-" {
		p.operands = w.parseLeading(p.after(1)).operands
	}
	rest := p.operands
	if w.skip > 0 {
		rest = w.parseLeading(p.after(w.skip)).operands
	}
	if c.name == "su" || c.name == "runuser" || w.skip > 0 && len(rest) == 0 {
		p = w.parse(c.args)
	}
	if lines := p.values(w.scripts...); len(lines) > 0 {
		return j.code(lines[len(lines)-1], c.in)
	}
	if c.name == "env" {
		if lines := p.values("-S", "--split-string"); len(lines) > 0 {
			return j.code(joined(slices.Concat([]arg{{text: "env"}}, lines, rest)), c.in)
		}
	}
	if c.name == "ssh" {
		for _, setting := range w.parse(c.args).values("-o") {
			if at := strings.IndexAny(setting.text, "= "); at > 0 && strings.HasSuffix(strings.ToLower(setting.text[:at]), "command") {
				j.code(arg{text: setting.text[at+1:]}, stream{})
			}
		}
	}
	for len(rest) > 0 && !w.joins {
		name, value, assigns := strings.Cut(rest[0].text, "=")
		if !assigns || name == "" || strings.Contains(name, hole) || strings.Contains(name, "/") && c.name != "env" {
			break
		}
		j.set(name, arg{text: value, fetched: rest[0].fetched})
		rest = rest[1:]
	}
	switch {
	case len(rest) == 0 && w.shell && (c.name != "sudo" || p.has("-s", "-i", "--shell", "--login")):
		j.source(c.in)
	case w.joins:
		return j.code(joined(rest), c.in)
	}
	return j.run(rest, c.in)
}

func (j *judge) xargs(c command) stream {
	u := usage{"aEILnPsdJRS", "arg-file max-args max-procs max-chars delimiter process-slot-var"}
	if c.name == "parallel" {
		u = usage{"ajnNSI", "arg-file jobs max-args sshlogin colsep"}
	}
	p := u.parseLeading(c.args)
	marks := []string{"{}"}
	for _, mark := range p.values("-I", "-J", "--replace") {
		if mark.text != "" {
			marks = append(marks, mark.text)
		}
	}
	each := arg{text: hole, fetched: c.in.fetched}
	if c.name == "xargs" && !p.has("-a", "--arg-file", "-d", "--delimiter") {
		each.found = c.in.found
	}
	args := j.fillIn(p.operands, marks, each)
	if c.name == "parallel" {
		end := slices.IndexFunc(args, func(a arg) bool { return strings.HasPrefix(a.text, ":::") })
		if len(args) == 0 {
			j.source(c.in)
		} else if end == 0 {
			for _, line := range args[1:] {
				j.code(line, stream{})
			}
		} else if strings.Contains(args[0].text, " ") {
			return j.code(joined(args), stream{})
		}
	}
	if len(args) == 0 {
		return stream{text: hole, piped: true, fetched: c.in.fetched}
	}
	// With a mark, xargs puts each file there and adds none.
	if marked := p.has("-I", "-J", "-i", "--replace") && !slices.Equal(args, p.operands); !marked {
		args = append(args, each)
	}
	return j.runOnEach(args)
}

// fillIn turns the marks that stand for each file into holes.
func (j *judge) fillIn(args []arg, marks []string, each arg) []arg {
	args = slices.Clone(args)
	for i, a := range args {
		for _, mark := range marks {
			if j.spend(len(a.text)) && strings.Contains(a.text, mark) {
				args[i] = arg{text: strings.ReplaceAll(args[i].text, mark, hole), fetched: a.fetched || each.fetched}
			}
		}
		if slices.Contains(marks, a.text) {
			args[i].found = each.found
		}
	}
	return args
}

var findActions = set.Of(`-exec -execdir -ok -okdir -x -X --exec --exec-batch`)

func (j *judge) find(c command) {
	each := arg{text: hole, found: j.findLoss(c)}
	for i := 0; i < len(c.args); i++ {
		if action := c.args[i].text; !findActions[action] || c.name == "find" && len(action) == 2 {
			continue
		}
		start := i + 1
		i = endOfAction(c.args, i)
		j.runOnEach(j.fillIn(c.args[start:i], []string{"{}"}, each))
	}
}

func (j *judge) inContainer(c command) {
	p := container.parseLeading(c.args)
	if p.operand(0) == "compose" || p.operand(0) == "container" {
		p = container.parseLeading(p.after(1))
	}
	if p.operand(0) != "exec" && p.operand(0) != "run" {
		return
	}
	if at := slices.IndexFunc(p.operands, func(a arg) bool { return a.text == "--" }); at >= 0 && (c.name == "kubectl" || c.name == "oc") {
		j.run(p.after(at+1), c.in)
		return
	}
	p = container.parseLeading(p.after(1))
	// An option that is not known to take a value shifts the operands, so a doubtful name is passed over.
	if args := slices.Concat(p.values("--entrypoint"), p.after(1)); len(args) > 0 && !args[0].dynamic() {
		j.run(args, c.in)
	}
}

// carriedLines returns the command lines that a program takes among its arguments.
func carriedLines(c command) (lines []arg) {
	switch c.name {
	case "trap":
		if p := (usage{}).parseLeading(c.args); len(p.operands) > 1 && p.operand(0) != "-" {
			return p.operands[:1]
		}
	case "alias":
		for _, a := range c.args {
			_, a.text, _ = strings.Cut(a.text, "=")
			lines = append(lines, a)
		}
	case "tmux":
		if p := (usage{"LSf", ""}).parseLeading(c.args); tmuxRuns[p.operand(0)] {
			return []arg{joined(usage{"stncexylF", ""}.parseLeading(p.after(1)).operands)}
		}
	case "screen":
		return []arg{joined(usage{"SctTrpX", ""}.parseLeading(c.args).operands)}
	case "tar":
		return usage{"f", "to-command"}.parse(c.args).values("--to-command")
	case "rsync":
		return usage{"e", "rsh rsync-path"}.parse(c.args).values("-e", "--rsh", "--rsync-path")
	case "git":
		return gitLines(c.args)
	}
	return lines
}

var tmuxRuns = set.Of(`new new-session new-window neww split-window splitw run run-shell`)
