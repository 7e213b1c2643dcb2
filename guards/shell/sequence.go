package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// An order says what a statement of a list can count on from those before it.
type order int

const (
	// mayHaveRun is a list with || in it.
	mayHaveRun order = iota
	// haveRun is a list of lines, or one with semicolons.
	haveRun
	// haveSucceeded is a list of &&.
	haveSucceeded
)

func (j *judge) stmts(list []*syntax.Stmt, in stream) stream { return j.sequence(list, haveRun, in) }

// sequence forgets at its end what it has made certain, since the list as a whole may not run.
func (j *judge) sequence(list []*syntax.Stmt, earlier order, in stream) stream {
	out := known(hole)
	var learnt, left []string
	for _, s := range list {
		j.entered = nil
		one := j.stmt(s, in)
		if len(list) == 1 {
			out = one
		} else {
			out.fetched = out.fetched || one.fetched
		}
		if earlier >= haveRun {
			learnt = append(learnt, j.learn(s)...)
		}
		if earlier == haveSucceeded && j.entersFolder(s) {
			left = either(j.site.folders, left)
			j.site.folders = j.entered
		}
	}
	for _, name := range learnt {
		delete(j.constants.values, name)
	}
	if left != nil {
		j.site.folders = either(j.site.folders, left)
	}
	return out
}

func isPipe(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }

// chain does not recurse, so that a long list of && is not taken for deep nesting.
func (j *judge) chain(last *syntax.BinaryCmd, in stream) stream {
	parts, earlier := []*syntax.Stmt{last.Y}, haveSucceeded
	for link := last; ; {
		if link.Op == syntax.OrStmt {
			earlier = mayHaveRun
		}
		inner, ok := link.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(last) || len(link.X.Redirs) > 0 {
			parts = append(parts, link.X)
			break
		}
		parts, link = append(parts, inner.Y), inner
	}
	slices.Reverse(parts)
	if !isPipe(last) {
		return j.sequence(parts, earlier, in)
	}
	j.forks++
	for _, part := range parts {
		in = j.stmt(part, in)
	}
	j.forks--
	return in
}
