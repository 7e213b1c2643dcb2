package match

import (
	"regexp"
	"regexp/syntax"
	"runtime"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// RE2 cannot be interrupted, so it is given a window of the text at a time. The worst case of a call is the product of
// the window's length, the pattern's steps and the matches asked for, as each match may read the whole window.
const (
	inlineWork = 1 << 19 // this much always runs on the caller's goroutine
	windowWork = 1 << 23 // an ordinary window is at most this much
	maxWork    = 1 << 29 // more is never given to RE2

	minWindow = 512
	maxWindow = 16 << 10
)

// A variant is a spelling of a regex that suits where a window lies in the text.
type variant int

const (
	openEnd   variant = 1 << iota // more text follows the window; see render
	afterByte                     // the window starts with one byte of context, which a first match consumes

	variants = (openEnd | afterByte) + 1
)

// A regex is an engine for one expression.
type regex struct {
	shape
	tree     *syntax.Regexp
	budget   Budget
	paid     int
	needs    *need
	window   int
	slots    chan struct{} // one for each call in the background, abandoned or not
	programs [variants]atomic.Pointer[program]
	building sync.Mutex
	fallback [2]func() (*regexp.Regexp, error) // without and with a character of context
}

func compileExact(source string, budget Budget) (engine, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	return newRegex(tree, false, budget)
}

// newRegex is told whether it will search folded text, which lacks some characters.
func newRegex(tree *syntax.Regexp, folded bool, budget Budget) (engine, error) {
	x := &regex{shape: measure(tree), tree: tree, budget: budget, slots: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	if err := x.check(); err != nil {
		return nil, err
	}
	x.paid = x.weigh()
	if err := pay(budget, x, x.paid); err != nil {
		return nil, err
	}
	if !budget.lazy {
		if _, err := x.program(0); err != nil {
			return nil, err
		}
	}
	if isRun(tree) {
		x.steps = min(x.steps, 4)
	}
	x.needs = needsOf(tree, folded)
	x.window = min(max(windowWork/x.steps, minWindow), maxWindow)
	for i, prefix := range []string{"", "(?s:.)"} {
		x.fallback[i] = sync.OnceValues(func() (*regexp.Regexp, error) {
			return regexp.Compile(string(render([]byte(prefix), tree, false)))
		})
	}
	return x, nil
}

func (x *regex) weight() int { return x.paid }

// weigh counts every program that a search may come to build, and the trees and fallbacks on Go's heap.
func (x *regex) weigh() int {
	const goFixed, goByInstruction = 2 << 10, 192
	programs := 2
	if x.looksBack {
		programs = int(variants)
	}
	return goFixed + treeWeight(x.tree) + x.size*goByInstruction + programs*leanMemory(x.size)
}

// treeWeight is apart from the size, since groups make nodes but no instructions.
func treeWeight(re *syntax.Regexp) int {
	const byNode, byRune = 192, 4
	weight := byNode + byRune*cap(re.Rune) + len(re.Name)
	for _, sub := range re.Sub {
		weight += treeWeight(sub)
	}
	return weight
}

func (x *regex) program(v variant) (*program, error) {
	if p := x.programs[v].Load(); p != nil {
		return p, nil
	}
	x.building.Lock()
	defer x.building.Unlock()
	if p := x.programs[v].Load(); p != nil {
		return p, nil
	}
	var expr []byte
	if v&afterByte != 0 {
		expr = []byte(`\A\C|`)
	}
	p, err := newProgram(string(render(expr, x.tree, v&openEnd != 0)), x.size, x.budget)
	x.programs[v].Store(p)
	return p, err
}

func (x *regex) rulesOut(v *view) bool { return v.lacks(x.needs) }

func (x *regex) scan(c *cursor, want int, lim *limits) error {
	text, from := c.view.text, c.pos
	start, end, v := from, len(text), variant(0)
	length := max(x.window, c.reach)
	if c.reach == 0 {
		length = x.windowFor(c)
	}
	if length < end-start {
		end, v = runeStart(text, start+length), openEnd
	}
	work := int64(end-start+1) * int64(x.steps)
	if work > maxWork {
		return x.scanSlowly(c, lim)
	}
	budget := int64(inlineWork / 2) // half, since run adds for the program's size
	if work > inlineWork {
		budget = patientWork / 2
	}
	searches := int(max(min(budget/work, int64(want)), 1))
	n := searches
	if x.nullable {
		n += utf8.UTFMax // room for the empty matches that are passed over below
	}
	if x.looksBack && start > 0 {
		start, v, n = start-1, v|afterByte, n+1
	}
	found, err := x.run(v, text[start:end], n, work*int64(searches), lim)
	if err != nil {
		return err
	}
	c.done = v&openEnd == 0 && len(found) < n
	if v&afterByte != 0 {
		found = found[1:]
	}
	c.reach, c.matched = 0, len(found) > 0
	c.crowded = c.matched && start+found[0][1] < from+minWindow/2
	for _, m := range found {
		first, last := start+m[0], start+m[1]
		if v&openEnd != 0 && last == end {
			// Go on from the character before, where no match starts, so that an empty match at first is not lost.
			_, size := utf8.DecodeLastRuneInString(text[:first])
			if c.skipTo(first - size); c.pos == from && len(c.queue) == 0 {
				c.reach = widen(length, len(text)-from)
			}
			break
		}
		c.accept(first, last)
	}
	return nil
}

// windowFor shortens the window after a match, since more may be near and each call may find only one.
// A short window may be asked for more matches at once, and needs no goroutine.
func (x *regex) windowFor(c *cursor) int {
	patient := min(max(patientWork/2/x.steps, minWindow), x.window)
	restIsShort := len(c.view.text)-c.pos <= patient
	switch {
	case !c.matched || restIsShort:
		return x.window
	case c.crowded:
		return minWindow
	}
	return patient
}

// widen returns a longer window. Counting down from the whole makes the cost of the failed ones a fixed share.
func widen(length, whole int) int {
	for whole/4 >= 2*length {
		whole /= 4
	}
	return whole
}

// accept reports a match, unless it is an empty one that Go's regexp would not give.
func (c *cursor) accept(start, end int) {
	if start == end {
		if c.begun && start <= c.pos {
			return
		}
		// RE2 finds \B between the bytes of a character.
		text := c.view.text
		lead := runeStart(text, start)
		if _, size := utf8.DecodeRuneInString(text[lead:]); lead < start && start < lead+size {
			c.skipTo(lead)
			return
		}
	}
	c.report(start, end)
	c.pos, c.begun = end, true
}

// skipTo moves on to a place where no match starts.
func (c *cursor) skipTo(pos int) {
	if pos > c.pos {
		c.pos, c.begun = pos, true
	}
}

func runeStart(s string, i int) int {
	for j := i; j < len(s) && j >= 0 && j > i-utf8.UTFMax; j-- {
		if utf8.RuneStart(s[j]) {
			return j
		}
	}
	return i
}
