package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A command is a program with its arguments.
type command struct {
	// name is in lower case and has no folder; written is as the line has it.
	name, written string
	args          []arg
	in            stream
	// bulk is set if find or xargs supplies arguments.
	bulk bool
}

// run judges a command and whatever it runs, and returns what it prints.
func (j *judge) run(args []arg, in stream) stream {
	defer j.leave()
	if !j.enter() || len(args) == 0 || !j.spend(len(args)) {
		return known(hole)
	}
	program := args[0]
	name := baseName(program.text)
	if strings.Contains(name, hole) || program.splits || program.glob || program.fetched {
		j.block("runs a program whose name is known only at run time")
		return known(hole)
	}
	c := command{name: programName(name), written: program.text, args: args[1:], in: in, bulk: j.bulk > 0}
	j.checkLists(c)
	if j.touched != nil {
		j.touchArguments(c)
	} else if fault := j.destructive(c); fault != "" && !j.excepted(c) {
		j.report(fault)
	}
	j.constants.notice(c)
	if strings.Contains(program.text, "/") {
		j.runFile(program)
	}
	out := j.inChild(c)
	if j.functions[program.text] != nil {
		j.setPositional(c.args)
		out = stream{text: hole, piped: true, fetched: j.function(program.text, in).fetched || out.fetched}
	}
	return out
}

// report blocks for a harm, or asks if it is one that a person may well want.
func (j *judge) report(harm string) {
	if harm == deletesFolder || harm == mayDiscardFolder {
		j.question = cmp.Or(j.question, harm)
	} else {
		j.block(harm)
	}
}

// inChild is delegate, without what the commands that c runs do not inherit.
func (j *judge) inChild(c command) stream {
	if sameShell := c.name == "eval" || c.name == "trap"; !sameShell && len(j.constants.values) > 0 {
		values := j.constants.values
		j.constants.values = map[string]string{}
		defer func() { j.constants.values = values }()
	}
	if runsElsewhere(c) {
		here := j.site
		j.site = elsewhere
		defer func() { j.site = here }()
	}
	return j.delegate(c)
}

// runOnEach is run for a command that find or xargs gives many files.
func (j *judge) runOnEach(args []arg) stream {
	j.bulk++
	defer func() { j.bulk-- }()
	return j.run(args, stream{})
}

func baseName(p string) string { return p[strings.LastIndexByte(p, '/')+1:] }

// programName allows for file systems that ignore case, for zsh's =name, and for GNU tools under their names on macOS.
func programName(name string) string {
	name = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "="), ".exe")
	if plain, ok := strings.CutPrefix(name, "g"); ok && gnuTools[plain] {
		return plain
	}
	return name
}

// A usage says which options of a program take a value.
type usage struct {
	// short has their letters, and long their names with spaces between.
	short, long string
}

type option struct {
	// name has its dashes.
	name  string
	value arg
}

// parsed is a command's arguments, with clusters such as -rf taken apart.
type parsed struct {
	options  []option
	operands []arg
}

// parse reads options anywhere before --, as GNU tools do.
func (u usage) parse(args []arg) parsed { return u.read(args, false) }

// parseLeading stops at the first operand, as programs that run another do.
func (u usage) parseLeading(args []arg) parsed { return u.read(args, true) }

func (u usage) read(args []arg, leading bool) (p parsed) {
	for i := 0; i < len(args); i++ {
		a := args[i]
		// valueFrom takes the rest of the word, or else the next word.
		valueFrom := func(at int) arg {
			if a.text = a.text[at:]; a.text == "" && i+1 < len(args) {
				i++
				return args[i]
			}
			return a
		}
		switch {
		case a.text == "--":
			p.operands = append(p.operands, args[i+1:]...)
			return p
		case strings.HasPrefix(a.text, "--"):
			name, text, attached := strings.Cut(a.text, "=")
			o := option{name, arg{text: text, fetched: a.fetched}}
			if !attached && u.takesValue(name[2:]) {
				o.value = valueFrom(len(a.text))
			}
			p.options = append(p.options, o)
		case len(a.text) > 1 && a.text[0] == '-':
			for at := 1; at < len(a.text); at++ {
				name := "-" + a.text[at:at+1]
				if strings.Contains(u.short, name[1:]) {
					p.options = append(p.options, option{name, valueFrom(at + 1)})
					break
				}
				p.options = append(p.options, option{name: name})
			}
		case leading:
			p.operands = args[i:]
			return p
		default:
			p.operands = append(p.operands, a)
		}
	}
	return p
}

// wholeFlags take no value, although each is the start of an option that does.
var wholeFlags = []string{"login", "rm", "tty", "detach", "all", "no", "group"}

func (u usage) takesValue(name string) bool {
	for long := range strings.FieldsSeq(u.long) {
		if long == name || strings.HasPrefix(long, name) && !slices.Contains(wholeFlags, name) {
			return true
		}
	}
	return false
}

// is accepts a long option cut short, as getopt does.
func (o option) is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return o.name == name || len(o.name) > 2 && strings.HasPrefix(name, o.name)
	})
}

func (p parsed) has(names ...string) bool { return len(p.values(names...)) > 0 }

func (p parsed) values(names ...string) (all []arg) {
	for _, o := range p.options {
		if o.is(names...) {
			all = append(all, o.value)
		}
	}
	return all
}

func (p parsed) operand(i int) string {
	if i >= len(p.operands) {
		return ""
	}
	return p.operands[i].text
}

func (p parsed) after(n int) []arg { return p.operands[min(n, len(p.operands)):] }

// hasOption is has for an option that must be written in full.
func hasOption(p parsed, name string) bool {
	return slices.ContainsFunc(p.options, func(o option) bool { return o.name == name })
}

func hasWord(args []arg, words ...string) bool {
	return slices.ContainsFunc(args, func(a arg) bool { return slices.Contains(words, a.text) })
}
