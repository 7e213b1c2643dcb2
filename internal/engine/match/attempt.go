package match

import (
	"encoding/binary"
	"regexp/syntax"
)

// The notes of an attempt's states.
const (
	matchedBefore = 1 << iota // a match ends before the character that was just read
	attemptOver               // no later match would take its place
)

// A neighbour is a kind of character, of those that matter when they come before a match.
type neighbour byte

const (
	afterNothing neighbour = iota
	afterLine
	afterAlnum
	afterUnderscore
	afterOther
)

// neighbours has a character of each kind.
var neighbours = [...]rune{afterNothing: endOfText, afterLine: '\n', afterAlnum: 'a', afterUnderscore: '_', afterOther: ' '}

func neighbourOf(r rune) neighbour {
	switch {
	case isAlnum(r):
		return afterAlnum
	case r == endOfText:
		return afterNothing
	case r == '\n':
		return afterLine
	case r == '_':
		return afterUnderscore
	}
	return afterOther
}

func neighbourBefore(text string, i int) neighbour {
	if i == 0 {
		return afterNothing
	}
	return neighbourOf(rune(text[i-1]))
}

// An attempter matches expressions from a given place, with the preferences of RE2 and regexp.
// A state's key is the last character's kind, and then the instructions that wait for the next, best first.
type attempter struct {
	*dfa
	code []syntax.Inst
	// starts has the first state of each expression, after each of the neighbours.
	starts [][len(neighbours)]state

	// These are for the rule. An instruction has been visited in this round if it has the round's number.
	visited []int
	round   int
	stack   []uint32
}

// link compiles expressions into one list of instructions, and returns where each is entered.
func link(trees []*syntax.Regexp) (code []syntax.Inst, entries []uint32) {
	for _, tree := range trees {
		prog, _ := syntax.Compile(tree.Simplify()) // it has no way to fail
		base := uint32(len(code))
		for i := range prog.Inst {
			inst := &prog.Inst[i]
			inst.Out += base
			if inst.Op == syntax.InstAlt {
				inst.Arg += base
			}
		}
		code, entries = append(code, prog.Inst...), append(entries, base+uint32(prog.Start))
	}
	return code, entries
}

func newAttempter(a *alphabet, code []syntax.Inst, entries []uint32) *attempter {
	t := &attempter{code: code, visited: make([]int, len(code)), starts: make([][len(neighbours)]state, len(entries))}
	t.dfa = newDFA(a, t.follow)
	for i, entry := range entries {
		for kind := range byte(len(neighbours)) {
			key := binary.LittleEndian.AppendUint32([]byte{kind}, entry)
			t.starts[i][kind] = t.intern(key, 0)
		}
	}
	return t
}

// follow is the rule.
func (t *attempter) follow(buf []byte, key string, r rune) (next []byte, note uint32, err error) {
	holds := syntax.EmptyOpContext(neighbours[key[0]], r)
	stack := t.stack[:0]
	for i := len(key) - 4; i > 0; i -= 4 {
		stack = append(stack, binary.LittleEndian.Uint32([]byte(key[i:i+4])))
	}
	t.round++
	next = append(buf, byte(neighbourOf(r)))
	// A match ends the round, since all that waits behind it is worse.
	for len(stack) > 0 && note == 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if t.visited[pc] == t.round {
			continue
		}
		t.visited[pc] = t.round
		switch inst := &t.code[pc]; inst.Op {
		case syntax.InstMatch:
			note = matchedBefore
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Arg, inst.Out)
		case syntax.InstNop, syntax.InstCapture:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				next = binary.LittleEndian.AppendUint32(next, inst.Out)
			}
		}
	}
	t.stack = stack
	if len(next) == 1 {
		return buf, note | attemptOver, nil
	}
	return next, note, nil
}

// attempt returns the end of an expression's match at text[start:], or 0, and how far it read. It may read up to limit.
func (t *attempter) attempt(expr int, text string, start, limit int, lim *limits) (end, read int, err error) {
	w := walk{state: t.starts[expr][neighbourBefore(text, start)], at: start, end: runeStart(text, min(limit, len(text)))}
	for w.left() > 0 {
		learnt, err := t.run(&w, text[:w.end])
		if err == nil && learnt {
			err = lim.check()
		}
		if err != nil {
			return 0, w.at, err
		}
		note := t.note(w.state)
		if note&matchedBefore != 0 {
			end = runeStart(text, w.at-1)
		}
		if note&attemptOver != 0 {
			return end, w.at, nil
		}
	}
	if w.at < len(text) {
		return 0, w.at, errUnfit
	}
	last, err := t.step(w.state, endOfText)
	if err == nil && t.note(last)&matchedBefore != 0 {
		end = w.at
	}
	return end, w.at, err
}
