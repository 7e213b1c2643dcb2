package shell

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

const (
	runsDownload = "runs code that it downloads"
	// setupCode stands for what a tool prints to set up a shell, as in eval "$(ssh-agent)".
	setupCode = "TOOL_SETUP=1"
)

var (
	shells      = set.Of(`sh bash zsh dash ash ksh mksh rbash yash hush fish csh tcsh`)
	downloaders = set.Of(`curl wget wget2 fetch http https xh aria2c lynx nc ncat netcat socat telnet lwp-request`)
	setupTools  = set.Of(`ssh-agent pyenv rbenv nodenv goenv fnm direnv brew conda mamba micromamba opam mise starship zoxide
		dircolors minikube docker-machine poetry pdm pixi devbox jenv phpenv plenv luarocks atuin`)
	setupVerbs    = set.Of(`init env hook shellenv activate docker-env shell shell.bash shell.zsh shell-hook venv path`)
	standardInput = set.Of(`- /dev/stdin /dev/fd/0 /proc/self/fd/0`)
	// commandVariables hold a command line that some program will run.
	commandVariables = set.Of(`PROMPT_COMMAND PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR
		GIT_SSH_COMMAND GIT_EXTERNAL_DIFF`)
)

// code judges an argument that a shell will run.
func (j *judge) code(line arg, in stream) stream {
	if line.fetched {
		j.block(runsDownload)
	}
	return j.script(line.text, in)
}

// source judges a stream that a shell will run.
func (j *judge) source(s stream) {
	switch {
	case s.fetched:
		j.block(runsDownload)
	case s.piped && s.text == hole:
		j.block("gives a shell code that is known only at run time")
	case s.piped:
		j.script(s.text, stream{})
	}
}

// open returns what is known of a file's content.
func (j *judge) open(file arg, in stream) stream {
	switch {
	case file.file.piped:
		return file.file
	case standardInput[file.text] || strings.HasPrefix(file.text, "/dev/fd/"):
		return in
	}
	return j.files[baseName(file.text)]
}

// save remembers a download or known text under a file's name, in case the line goes on to run it.
func (j *judge) save(file string, content stream) {
	name := baseName(file)
	if content.text == hole && !content.fetched || strings.HasPrefix(file, "/dev/") || name == "" {
		return
	}
	// The file may be appended to, or the later write may not happen.
	if old := j.files[name]; old.piped && j.spend(len(old.text)) {
		content.text, content.fetched = old.text+"\n"+content.text, content.fetched || old.fetched
	}
	j.files[name] = content
}

func (j *judge) runFile(program arg) {
	content := j.open(program, stream{})
	first, _, _ := strings.Cut(content.text, "\n")
	if content.fetched || !strings.HasPrefix(first, "#!") || strings.Contains(first, "sh") {
		// A script may call a program of its own name.
		delete(j.files, baseName(program.text))
		j.source(content)
	}
}

func (j *judge) shell(c command) stream {
	args, inline, fromInput := c.args, false, false
	for len(args) > 0 && len(args[0].text) > 0 && strings.IndexByte("-+", args[0].text[0]) >= 0 {
		flag, values := args[0].text, 0
		switch line, attached := strings.CutPrefix(flag, "--command="); {
		case attached:
			return j.code(arg{text: line, fetched: args[0].fetched}, c.in)
		case flag == "--rcfile" || flag == "--init-file":
			values = 1
		case flag == "--version" || flag == "--help":
			return known(hole)
		case strings.HasPrefix(flag, "--"):
			inline = inline || flag == "--command"
		default:
			inline, fromInput = inline || strings.Contains(flag, "c"), fromInput || strings.Contains(flag, "s")
			values = strings.Count(flag, "o") + strings.Count(flag, "O")
		}
		if args = args[min(1+values, len(args)):]; flag == "--" || flag == "-" {
			break
		}
	}
	switch {
	case inline && len(args) > 0:
		j.setPositional(args[min(2, len(args)):])
		return j.code(args[0], c.in)
	case fromInput || len(args) == 0:
		j.source(c.in)
	case args[0].dynamic() && c.in.piped:
		// The word may turn out to be -s, or nothing.
		j.source(c.in)
	default:
		j.source(j.open(args[0], c.in))
	}
	return known(hole)
}

// An interpreter's language is not read here; only where its code comes from is.
type interpreter struct {
	usage
	// inline lists the options that give the program, which then is not read from the input.
	inline []string
}

func interpreterOf(name string) (interpreter, bool) {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pypy":
		return interpreter{usage{"cmWX", ""}, []string{"-c", "-m"}}, true
	case "perl", "ruby", "lua", "luajit", "osascript", "rscript", "julia", "tclsh":
		return interpreter{usage{"eEIMr", ""}, []string{"-e", "-E"}}, true
	case "node", "nodejs", "bun":
		return interpreter{usage{"epr", "eval print require"}, []string{"-e", "-p", "--eval", "--print"}}, true
	case "php":
		return interpreter{usage{"rRdf", ""}, []string{"-r", "-R", "-f"}}, true
	case "pwsh", "powershell", "iex":
		return interpreter{usage{"c", ""}, []string{"-c"}}, true
	}
	return interpreter{}, false
}

func (j *judge) interpret(c command) stream {
	language, _ := interpreterOf(c.name)
	p := language.parseLeading(c.args)
	code, program := c.in, joined(p.values(language.inline...))
	evaluates := slices.ContainsFunc([]string{"exec(", "eval(", "eval "}, func(call string) bool { return strings.Contains(program.text, call) })
	switch {
	case p.has(language.inline...) && program.text != "-":
		code = stream{fetched: program.fetched || c.in.fetched && evaluates}
	case len(p.operands) > 0:
		code = j.open(p.operands[0], c.in)
	}
	if code.fetched {
		j.block(runsDownload)
	} else if code.text == hole {
		j.block("gives an interpreter code that is known only at run time")
	}
	return stream{text: hole, piped: true, fetched: c.in.fetched}
}

// output returns what a command prints, as far as the line shows it.
func (j *judge) output(c command) stream {
	all := joined(c.args)
	out := stream{text: hole, piped: true, fetched: c.in.fetched || all.fetched}
	switch {
	case downloaders[c.name]:
		out.fetched = true
		j.saveDownloads(c, out)
	case printsSetup(c) && !all.dynamic():
		out.text = setupCode
	case c.name == "mktemp" && makesInTemp(c):
		out.text = temporaryName
	case c.name == "find" && !out.fetched && !slices.ContainsFunc(c.args, func(a arg) bool { return findActions[a.text] }):
		out.found = j.findLoss(c)
	case c.name == "echo":
		for len(c.args) > 0 && len(c.args[0].text) > 1 && strings.Trim(c.args[0].text, "neE") == "-" {
			c.args = c.args[1:]
		}
		out.text = printed(joined(c.args).text)
	case c.name == "printf" && len(c.args) == 1 && !strings.Contains(all.text, "%"):
		out.text = printed(all.text)
	case c.name == "printf" && len(c.args) == 2 && (c.args[0].text == `%s\n` || c.args[0].text == "%s"):
		out.text = c.args[1].text
	case c.name == "tee":
		for _, file := range (usage{}).parse(c.args).operands {
			j.save(file.text, c.in)
		}
		fallthrough
	case c.name == "cat" && len(c.args) == 0:
		if c.in.piped {
			return c.in
		}
	default:
		for _, a := range c.args {
			out.fetched = out.fetched || j.open(a, stream{}).fetched
		}
	}
	return out
}

func makesInTemp(c command) bool {
	p := usage{"t", "suffix"}.parse(c.args)
	return len(p.operands) == 0 && !p.has("-p", "--tmpdir")
}

func printsSetup(c command) bool {
	if len(c.args) == 0 || c.name == "ssh-agent" || c.name == "dircolors" {
		return setupTools[c.name] && len(usage{}.parse(c.args).operands) == 0
	}
	return setupTools[c.name] && setupVerbs[c.args[0].text] || len(c.args) == 2 && c.args[0].text == "completion" && shells[c.args[1].text]
}

// printed gives up on escapes other than a line feed, on which the versions of echo disagree.
func printed(text string) string {
	if text = strings.ReplaceAll(text, `\n`, "\n"); strings.Contains(text, `\`) {
		return hole
	}
	return text
}

func (j *judge) saveDownloads(c command, content stream) {
	flag := "O"
	if c.name == "curl" {
		flag = "o"
	}
	p := usage{flag, "output output-document"}.parse(c.args)
	files := p.values("-"+flag, "--output", "--output-document")
	if c.name == "curl" && p.has("-O", "--remote-name") || c.name != "curl" && len(files) == 0 {
		files = append(files, p.operands...)
	}
	for _, file := range files {
		name, _, _ := strings.Cut(file.text, "?")
		j.save(name, content)
	}
}

// note follows the commands that change what later ones mean.
func (j *judge) note(c command) {
	switch operands := (usage{}).parse(c.args).operands; c.name {
	case "popd":
		j.changeFolder(c)
	case "cd", "pushd":
		j.changeFolder(c)
		if len(operands) == 0 {
			j.dir = "~"
		} else if j.dir = j.resolve(operands[0]); !isOutside(j.dir) || operands[0].dynamic() {
			j.dir = ""
		}
	case "set":
		j.setPositional(operands)
	case "read", "mapfile", "readarray":
		for _, name := range operands {
			j.set(name.text, arg{text: hole, fetched: c.in.fetched})
		}
	case "hash":
		if hasWord(c.args, "-p") {
			j.block("gives a program another name")
		}
	}
}
