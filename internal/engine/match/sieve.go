package match

import (
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Bounds on a sieve's members in all. A larger automaton would not stay in the processor's cache.
const (
	maxSieveSize  = 20_000
	maxSieveEdges = 40_000
)

// bytesByRefill is the least text that a new scout must last for.
const bytesByRefill = 1 << 20

// A Sieve makes one pass over a text for several patterns, to find the few places where each may match: see [scout].
// Only those are tried. It never changes what a pattern finds. It is safe for concurrent use, and a nil Sieve does nothing.
type Sieve struct {
	// members gives each engine's place among the trackers, where the expressions come before the lists.
	members map[engine]int
	trees   []*syntax.Regexp
	lists   []*words

	linking  sync.Once
	code     []syntax.Inst
	entries  []uint32
	alphabet *alphabet
	scout    atomic.Pointer[scout]
}

// NewSieve returns a sieve for patterns that will search the same texts, or nil if none of them would gain.
func NewSieve(patterns []*Pattern) *Sieve {
	s := &Sieve{members: map[engine]int{}}
	size, edges := 0, 0
	for x := range enginesOf[*regex](patterns) {
		if size+x.size <= maxSieveSize && !x.nullable && !repeatsNothing(x.tree) {
			s.members[x] = len(s.members)
			s.trees = append(s.trees, x.tree)
			size += x.size
		}
	}
	for w := range enginesOf[*words](patterns) {
		if edges+w.trie.size <= maxSieveEdges {
			s.members[w] = len(s.members)
			s.lists = append(s.lists, w)
			edges += w.trie.size
		}
	}
	if len(s.members) == 0 {
		return nil
	}
	return s
}

// enginesOf yields the engines of one kind, each once.
func enginesOf[E engine](patterns []*Pattern) iter.Seq[E] {
	var list []E
	seen := map[engine]bool{}
	for _, p := range patterns {
		for _, e := range [...]engine{p.folded, p.original} {
			if ofKind, ok := e.(E); ok && !seen[e] {
				list, seen[e] = append(list, ofKind), true
			}
		}
	}
	return slices.Values(list)
}

// repeatsNothing reports whether re loops over what may be empty. RE2 and regexp rank such matches differently.
func repeatsNothing(re *syntax.Regexp) bool {
	if _, hi, ok := repeats(re); ok && hi != 1 && measure(re.Sub[0]).nullable {
		return true
	}
	return slices.ContainsFunc(re.Sub, repeatsNothing)
}

// link is left to the first search, since a short-lived process uses few of its chains.
func (s *Sieve) link() {
	s.code, s.entries = link(s.trees)
	sets := setsOf(s.code)
	for _, w := range s.lists {
		sets = append(sets, w.sets()...)
	}
	s.alphabet = newAlphabet(sets)
}

// currentScout returns a scout that has room for more states.
func (s *Sieve) currentScout() *scout {
	current := s.scout.Load()
	if current != nil && !current.full.Load() && !current.attempter.full.Load() {
		return current
	}
	s.linking.Do(s.link)
	t := newAttempter(s.alphabet, s.code, s.entries)
	var trackers []tracker
	for expr := range s.trees {
		trackers = append(trackers, exprTracker{t, expr})
	}
	for _, w := range s.lists {
		trackers = append(trackers, w)
	}
	s.scout.CompareAndSwap(current, newScout(t, trackers))
	return s.scout.Load()
}

// prepare gives a new cursor its candidates, or ends it if it has none. Without a survey it asks the text's index.
func (s *Sieve) prepare(c *cursor, lim *limits) error {
	member, ok := s.serves(c)
	if ok {
		if err := s.survey(c.view, lim); err != nil {
			return err
		}
	}
	if !ok || c.view.unfit {
		c.done = c.engine.rulesOut(c.view)
		return nil
	}
	c.candidates = c.view.survey.candidatesOf(member)
	c.done = c.candidates == nil
	if x, ok := c.engine.(*regex); ok && !c.done {
		c.engine = &sifted{regex: x, exprTracker: exprTracker{c.view.survey.scout.attempter, member}, credit: maxCredit}
	}
	return nil
}

func (s *Sieve) serves(c *cursor) (member int, ok bool) {
	if s == nil {
		return 0, false
	}
	member, ok = s.members[c.engine]
	return member, ok
}

// coverGaps makes candidates of the places where a word could begin or end at an invisible character, which a scout
// cannot see. An attempt from further back has lasted long enough to be a candidate already.
func (s *Sieve) coverGaps(v *view) {
	if len(s.lists) == 0 || v.folding == nil || !v.folding.hasGaps {
		return
	}
	var inLanes uint8
	for list := range s.lists {
		inLanes |= 1 << ((len(s.trees) + list) % lanes)
	}
	covered := 0
	for _, e := range v.folding.edits {
		if e.dstLen > 0 {
			continue
		}
		covered = max(covered, int(e.dst)-scoutDepth*utf8.UTFMax)
		for ; covered <= int(e.dst) && covered < len(v.text); covered++ {
			if utf8.RuneStart(v.text[covered]) {
				v.survey.mark(inLanes, covered)
			}
		}
	}
}

// survey finishes the view's survey, or finds the text unfit for one.
func (s *Sieve) survey(v *view, lim *limits) error {
	if v.sieve != s {
		v.sieve, v.unfit, v.survey = s, false, survey{scout: s.currentScout(), text: v.text}
		s.coverGaps(v)
	}
	for !v.unfit {
		err := v.survey.finish(lim)
		if !errors.Is(err, errUnfit) {
			return err
		}
		// Earlier texts may have filled the scout. One that goes on filling new ones gains nothing from them.
		fresh := s.currentScout()
		v.unfit = fresh == v.survey.scout || v.survey.refills > v.survey.read/bytesByRefill
		v.survey.scout = fresh
		v.survey.refills++
	}
	return nil
}
