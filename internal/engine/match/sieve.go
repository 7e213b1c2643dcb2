package match

import (
	"regexp/syntax"
	"sync/atomic"
)

const (
	// maxSieveSize keeps a sieve's automaton small enough to be no slower than one of its members'.
	// A smaller one warms up sooner, but is slower ever after.
	maxSieveSize = 12_000
	// sieveAfter is how many searches go by before a sieve is compiled, which a short-lived process would not repay.
	sieveAfter = 32
)

// A Sieve makes one pass over a text for several expressions. None of them matches before the first match of their union,
// so each begins its own search there, and in clean text none searches at all. It never changes what a pattern finds.
// It is safe for concurrent use, and a nil Sieve does nothing.
type Sieve struct {
	members  map[engine]bool
	union    *syntax.Regexp
	searches atomic.Int64
	compiled atomic.Pointer[engine]
}

// NewSieve returns a sieve for patterns that will search the same texts, or nil if too few of them would gain.
func NewSieve(patterns []*Pattern) *Sieve {
	s := &Sieve{members: map[engine]bool{}, union: &syntax.Regexp{Op: syntax.OpAlternate}}
	size := 0
	for _, p := range patterns {
		for _, e := range [...]engine{p.folded, p.original} {
			if x, ok := e.(*regex); ok && !x.nullable && !s.members[e] && size+x.size <= maxSieveSize {
				s.members[e], s.union.Sub, size = true, append(s.union.Sub, x.tree), size+x.size
			}
		}
	}
	if len(s.members) < 2 {
		return nil
	}
	return s
}

// compile leaves the members to search alone if it fails.
func (s *Sieve) compile() {
	if union, err := newRegex(s.union, false, Budget{}); err == nil {
		s.compiled.Store(&union)
	}
}

// serving returns the compiled union, if e is in it.
func (s *Sieve) serving(e engine) *engine {
	if s == nil || !s.members[e] {
		return nil
	}
	union := s.compiled.Load()
	if union == nil && s.searches.Add(1) == sieveAfter {
		// The guard that is searching must not pay for this with its own time.
		go s.compile()
	}
	return union
}

// advance moves a new cursor over text that cannot hold its match. Without the union it asks the text's index.
func (s *Sieve) advance(c *cursor, lim *limits) error {
	union := s.serving(c.engine)
	if union == nil {
		c.done = c.engine.rulesOut(c.view)
		return nil
	}
	v := c.view
	if v.sifted == nil || v.sifted.engine != *union {
		v.sifted = &sifting{view: view{text: v.text}}
		v.sifted.cursor = cursor{engine: *union, view: &v.sifted.view}
	}
	// Where an attempt outlasts a window, the sieve leaves the rest to the members.
	first := &v.sifted.cursor
	for len(first.queue) == 0 && !first.done && first.reach == 0 {
		if err := first.step(1, lim); err != nil {
			return err
		}
	}
	if len(first.queue) > 0 {
		c.pos = int(first.queue[0].Start)
	} else {
		c.pos, c.done = first.pos, first.done
	}
	return nil
}

// A sifting is a sieve's search of a view. It has a view of its own so that its offsets are not mapped to the original's.
type sifting struct {
	cursor
	view view
}
