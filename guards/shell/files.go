package shell

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/patch"
	"github.com/guardrail/guardrail/guards/internal/set"
)

// Access is what a command may do with a file.
type Access int

// Read may show or copy what a file holds, and Write may change, move or delete it.
const (
	Read Access = 1 << iota
	Write
)

// File is a word of a command line that may name a file.
type File struct {
	// Path is absolute, starts with ~, or is relative to where the line starts. A part that is unknown is "_".
	Path   string
	Access Access
	IsGlob bool
}

// Files lists what a line may read or write. It takes a program that it does not know to do both with every argument.
func Files(line string) ([]File, error) {
	var files []File
	j := newJudge(lists{}, site{folders: []string{"."}})
	j.touched = &files
	j.script(line, stream{})
	if j.fault != "" {
		return nil, errors.New("the command " + j.fault)
	}
	return files, nil
}

func (j *judge) touch(access Access, names ...arg) {
	if j.touched == nil {
		return
	}
	for _, name := range names {
		text := strings.ReplaceAll(name.text, hole, "_")
		if text == "" || strings.Contains(text, "\n") {
			continue
		}
		for _, folder := range j.site.folders {
			p := text
			if !strings.HasPrefix(p, "/") && !strings.HasPrefix(p, "~") {
				p = strings.ReplaceAll(folder, hole, "_") + "/" + p
			}
			if j.spend(len(p)) {
				*j.touched = append(*j.touched, File{p, access, name.glob})
			}
		}
	}
}

var (
	// nameUsers neither show nor change what a file holds. A wrapper's command is followed by itself.
	nameUsers = set.Of(`ls stat test [ du file tree wc echo printf cd pushd basename dirname realpath readlink which type find fd fdfind
		xargs export set source . ssh ssh-add dotenv direnv md5sum shasum sha1sum sha256sum`)
	// readers change no file that they are given.
	readers = set.Of(`cat tac nl head tail less more bat diff cmp comm cut od xxd hexdump strings base64 guardrail tar zip`)
	// searchers are readers whose first operand is a pattern or a program.
	searchers = set.Of(`grep egrep fgrep rg ag ack jq awk gawk sed`)
	// changers show no file that they are given.
	changers = set.Of(`rm unlink rmdir rimraf shred touch mkdir truncate tee chmod chown chgrp virtualenv`)

	// gitAccess has what git's commands do with the files that they are given. Any other does neither.
	gitAccess = map[string]Access{
		"show": Read, "diff": Read, "blame": Read, "cat-file": Read, "add": Read,
		"checkout": Write, "restore": Write, "rm": Write, "mv": Read | Write, "config": Write,
	}
	// leavingOptions name what a command leaves alone, or reads without showing it.
	leavingOptions = set.Of(`--exclude --exclude-dir --ignore --ignore-dir --env-file --envfile --cert --key --cacert`)
)

// touchArguments notes the files that one command is given.
func (j *judge) touchArguments(c command) {
	_, wraps := wrappers[c.name]
	language, interprets := interpreterOf(c.name)
	switch {
	case c.name == "find":
		j.touchFound(c)
	case wraps || nameUsers[c.name]:
	case readers[c.name]:
		j.touch(Read, fileWords(c.args)...)
	case changers[c.name]:
		j.touch(Write, fileWords(c.args)...)
	case searchers[c.name]:
		j.touchSearched(c)
	case c.name == "git":
		j.touchInGit(c)
	case slices.Contains([]string{"cp", "install", "ln", "mv", "rsync", "scp"}, c.name):
		j.touchCopied(c)
	case c.name == patch.Tool:
		for _, name := range patch.Files(c.in.text + "\n" + joined(c.args).text) {
			j.touch(Write, arg{text: name})
		}
	case interprets:
		j.touchInCode(c, language)
	default:
		j.touch(Read|Write, fileWords(c.args)...)
	}
}

// fileWords returns the arguments, and the names within those such as of=NAME, HEAD:NAME and @NAME.
func fileWords(args []arg) (words []arg) {
	for i, a := range args {
		option, _, _ := strings.Cut(a.text, "=")
		if leavingOptions[option] || i > 0 && leavingOptions[args[i-1].text] || strings.Contains(a.text, "://") {
			continue
		}
		if !strings.HasPrefix(a.text, "-") {
			words = append(words, a)
		}
		if at := strings.LastIndexAny(a.text, "=:@"); at >= 0 && !strings.Contains(a.text, " ") {
			words = append(words, arg{text: a.text[at+1:], glob: a.glob})
		}
	}
	return words
}

// touchFound notes the names that find looks for, if it goes on to use them.
func (j *judge) touchFound(c command) {
	var access Access
	for i, a := range c.args {
		if a.text == "-delete" {
			access |= Write
		} else if strings.HasPrefix(a.text, "-exec") && i+1 < len(c.args) {
			access |= accessOf(c.args[i+1].text)
		}
	}
	if hasWord(c.args, "-not", "!", "-prune") {
		return
	}
	for i, a := range c.args {
		if i > 0 && hasWord(c.args[i-1:i], "-name", "-iname") {
			j.touch(access, a)
		}
	}
}

func accessOf(program string) Access {
	switch {
	case nameUsers[program]:
		return 0
	case readers[program] || searchers[program] && program != "sed":
		return Read
	}
	return Read | Write
}

func (j *judge) touchSearched(c command) {
	u := usage{"efABCmgtT", "regexp expression file glob type include exclude exclude-dir context max-count"}
	if c.name == "jq" || strings.HasSuffix(c.name, "awk") {
		u = usage{"fFv", "from-file"}
	}
	p := u.parse(c.args)
	files := p.after(1)
	if len(p.values("-f", "--regexp", "--expression", "--file")) > 0 || c.name != "jq" && p.has("-e") {
		files = p.operands
	}
	if c.name == "sed" && p.has("-i", "--in-place") {
		j.touch(Write, files...)
		return
	}
	j.touch(Read, files...)
	for _, glob := range p.values("-g", "--glob", "--include") {
		j.touch(Read, arg{text: glob.text, glob: true})
	}
}

func (j *judge) touchInGit(c command) {
	p := usage{"Cc", "git-dir work-tree"}.parse(c.args)
	if !hasOption(p, "--cached") && !hasOption(p, "--staged") {
		j.touch(gitAccess[p.operand(0)], fileWords(p.after(1))...)
	}
}

func (j *judge) touchCopied(c command) {
	u := usage{"t", "target-directory exclude"}
	if c.name == "scp" || c.name == "rsync" {
		u.short = "ie"
	}
	p := u.parse(c.args)
	targets, sources := p.values("--target-directory"), p.operands
	if u.short == "t" {
		targets = append(targets, p.values("-t")...)
	}
	if len(targets) == 0 && len(sources) > 1 {
		targets, sources = last(sources), sources[:len(sources)-1]
	}
	access := Read
	if c.name == "mv" || c.name == "ln" {
		access |= Write
	}
	j.touch(access, sources...)
	j.touch(Write, targets...)
	for _, target := range targets {
		mayBeFolder := strings.HasSuffix(target.text, "/") || !strings.Contains(strings.TrimLeft(path.Base(target.text), "."), ".")
		if !mayBeFolder {
			continue
		}
		for _, source := range sources {
			j.touch(Write, arg{text: target.text + "/" + path.Base(source.text)})
		}
	}
}

// touchInCode takes each quoted string of a program that the line spells out for a file's name.
func (j *judge) touchInCode(c command, language interpreter) {
	p := language.parseLeading(c.args)
	if module := joined(p.values("-m")).text; module != "venv" && module != "virtualenv" {
		j.touch(Read|Write, fileWords(p.operands)...)
	}
	code := c.in.text + "\n" + joined(p.values(language.inline...)).text
	parts := strings.Split(strings.NewReplacer(`'`, `"`, "`", `"`).Replace(code), `"`)
	for i := 1; i < len(parts)-1; i++ {
		if !strings.ContainsAny(parts[i], " (),") {
			j.touch(Read|Write, arg{text: parts[i]})
		}
	}
}
