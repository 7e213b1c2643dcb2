package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A stream is what is known of a command's input or output. The zero stream is the caller's own, or a file's.
type stream struct {
	// text is the content, with holes, if piped is set.
	text           string
	piped, fetched bool
	// found is the cost of deleting the files that it names, if find printed it.
	found loss
}

func known(text string) stream { return stream{text: text, piped: true} }

// A judge holds what one command line has set up so far.
type judge struct {
	lists
	// fault is the first reason to block, and question the first reason to ask.
	fault, question string
	depth, work     int
	// forks counts the pipelines and background jobs around the current command.
	forks int
	// bulk counts the find and xargs commands around it.
	bulk int
	// input is what exec has made the shell's standard input.
	input stream
	// dir is where cd has led, if that is known and not below the starting folder.
	dir  string
	site site
	// entered holds the folders that the latest cd leads to if it succeeds.
	entered []string
	// deletions counts the commands that were judged by their site.
	deletions int
	constants constants
	vars      map[string]arg
	files     map[string]stream
	functions map[string]*syntax.Stmt
	// running holds the value of forks at which each function under way was entered.
	running map[string]int
	outputs map[syntax.Node]stream
	// touched, if set, collects the line's files, and destructive commands are then not looked for.
	touched *[]File
}

func newJudge(l lists, start site) *judge {
	return &judge{
		constants: constants{values: map[string]string{}, assignments: map[string]int{}, used: map[string]bool{}},
		lists:     l, site: start, vars: map[string]arg{}, files: map[string]stream{},
		functions: map[string]*syntax.Stmt{}, running: map[string]int{}, outputs: map[syntax.Node]stream{},
	}
}

func (j *judge) block(fault string) { j.fault = cmp.Or(j.fault, fault) }

// spend reports whether to go on.
func (j *judge) spend(work int) bool {
	if j.work += work; j.work > maxWork || j.depth > maxDepth {
		j.block("is too large or too deeply nested to judge")
	}
	return j.fault == ""
}

// enter is spend for a level of nesting, which leave ends.
func (j *judge) enter() bool {
	j.depth++
	return j.spend(8)
}

func (j *judge) leave() { j.depth-- }

// strayReturns hides the carriage returns that the parser takes for white space and a shell for part of a word.
var strayReturns = strings.NewReplacer("\\\r", "_", "\r\n", "\n", "\r", "_")

func (j *judge) script(text string, in stream) stream {
	if strings.Contains(text, "\r") {
		j.parse(strayReturns.Replace(text), in)
	}
	return j.parse(text, in)
}

func (j *judge) parse(text string, in stream) stream {
	// A parser costs about as much to make as a kilobyte does to parse.
	if !j.spend(len(text) + 1<<10) {
		return stream{}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(text, hole, "${"+holeVariable+"}")), "")
	if err != nil {
		j.block("cannot be parsed")
		return stream{}
	}
	return j.stmts(file.Stmts, in)
}

func (j *judge) stmt(s *syntax.Stmt, in stream) (out stream) {
	defer j.leave()
	if !j.enter() {
		return out
	}
	defer j.watchFolder(s)()
	if s.Background {
		j.forks++
		defer func() { j.forks-- }()
	}
	if !in.piped {
		in = j.input
	}
	var written []string
	for _, r := range s.Redirs {
		written = append(written, j.redirect(r, &in)...)
	}
	out = known(hole)
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out = j.call(cmd, in)
	case *syntax.BinaryCmd:
		out = j.chain(cmd, in)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			j.functions[cmd.Name.Value] = cmd.Body
			j.function(cmd.Name.Value, in)
		}
	case *syntax.DeclClause:
		j.checkLists(command{name: cmd.Variant.Value, written: cmd.Variant.Value})
		j.descend(cmd, in)
		j.assign(cmd.Args)
	case *syntax.ForClause:
		j.descend(cmd.Loop, in)
		if each, ok := cmd.Loop.(*syntax.WordIter); ok && each.Name != nil {
			j.constants.assignments[each.Name.Value]++
			for _, item := range j.expand(each.Items, true) {
				j.set(each.Name.Value, item)
			}
		}
		out.fetched = j.stmts(cmd.Do, in).fetched
	default:
		out.fetched = j.descend(cmd, in)
	}
	for _, file := range written {
		j.save(file, out)
	}
	return out
}

// descend judges the statements anywhere in a node, and reports whether one of them prints a download.
func (j *judge) descend(root syntax.Node, in stream) (fetched bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		var out stream
		switch node := node.(type) {
		case nil:
			return true
		case *syntax.Stmt:
			out = j.stmt(node, in)
		case *syntax.CmdSubst:
			out = j.stmts(node.Stmts, in)
			j.outputs[node] = out
		case *syntax.ProcSubst:
			if node.Op == syntax.CmdOut {
				out = j.stmts(node.Stmts, known(hole))
			} else {
				out = j.stmts(node.Stmts, in)
			}
			j.outputs[node] = out
		case *syntax.ExtGlob:
			j.refuseSubstitution(node.Pattern.Value)
		case *syntax.ParamExp:
			if node.Exp != nil && node.Exp.Word != nil {
				for _, part := range node.Exp.Word.Parts {
					if quoted, ok := part.(*syntax.SglQuoted); ok {
						j.refuseSubstitution(quoted.Value)
					}
				}
			}
			return j.spend(1)
		default:
			return j.spend(1)
		}
		fetched = fetched || out.fetched
		return false
	})
	return fetched
}

// refuseSubstitution is for text that the parser keeps plain but a shell may expand.
func (j *judge) refuseSubstitution(text string) {
	if strings.Contains(text, "$(") || strings.Contains(text, "`") {
		j.block("may hide a command in a pattern or a default value")
	}
}

// redirect changes in, or returns the files that are written.
func (j *judge) redirect(r *syntax.Redirect, in *stream) (written []string) {
	j.descend(r, *in)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		*in = j.hereDocument(r)
		return nil
	case syntax.WordHdoc:
		a := j.join(r.Word, false)
		*in = stream{text: a.text, piped: true, fetched: a.fetched}
		return nil
	}
	for _, target := range j.expand([]*syntax.Word{r.Word}, true) {
		if strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
			*in = stream{text: hole, piped: true, fetched: true}
		} else if r.Op == syntax.RdrIn && (r.N == nil || r.N.Value == "0") {
			j.touch(Read, target)
			*in = j.open(target, *in)
		} else if r.Op != syntax.RdrIn && r.Op != syntax.DplIn && (r.Op != syntax.DplOut || strings.Trim(target.text, "0123456789-") != "") {
			j.block(j.overwrites(target))
			j.touch(Write, target)
			written = append(written, target.text)
		}
	}
	return written
}

func (j *judge) call(call *syntax.CallExpr, in stream) stream {
	j.descend(call, in)
	if len(call.Args) == 0 {
		j.assign(call.Assigns)
		return known("")
	}
	args := j.expand(call.Args, false)
	guessed := j.expand(call.Args, true)
	j.assign(call.Assigns)
	out := j.run(args, in)
	// A guess can only add a reason to block: the variable may have another value by then.
	if !slices.Equal(args, guessed) {
		out.fetched = j.run(guessed, in).fetched || out.fetched
	}
	return out
}

func (j *judge) function(name string, in stream) stream {
	if forks, recursive := j.running[name]; recursive {
		if j.forks > forks {
			j.block("is a fork bomb")
		}
		return known(hole)
	}
	j.running[name] = j.forks
	defer delete(j.running, name)
	return j.stmt(j.functions[name], in)
}
