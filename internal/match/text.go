package match

import "slices"

// Text is a subject of searches. It is folded once, on first need, and remembers each pattern's matches, so the guards
// of a chain should share it. It is for one goroutine at a time.
type Text struct {
	folding          folding
	original, folded view
	searches         map[*Pattern]*search
	limits           limits // of the running Find; here to spare it an allocation
}

// A view is one form of a text.
type view struct {
	text    string
	folding *folding // nil if text is the original
	index   index
}

// NewText returns a Text for s.
func NewText(s string) *Text {
	return &Text{folding: folding{src: s}, original: view{text: s}}
}

// searchFor returns p's search of t, or nil if there is plainly no match.
func (t *Text) searchFor(p *Pattern) (*search, error) {
	if s, ok := t.searches[p]; ok {
		return s, nil
	}
	var buf [2]cursor
	cursors := buf[:0]
	if p.folded != nil {
		if err := t.folding.finish(&t.limits); err != nil {
			return nil, err
		}
		v := &t.original
		if t.folding.changed() {
			v = &t.folded
			v.text, v.folding = t.folding.text(), &t.folding
		}
		if !p.folded.rulesOut(v) {
			cursors = append(cursors, cursor{engine: p.folded, view: v})
		}
	}
	if p.original != nil && (p.folded == nil || t.folding.changed()) && !p.original.rulesOut(&t.original) {
		cursors = append(cursors, cursor{engine: p.original, view: &t.original})
	}
	if len(cursors) == 0 {
		return nil, nil
	}
	if t.searches == nil {
		t.searches = map[*Pattern]*search{}
	}
	s := &search{cursors: slices.Clone(cursors)}
	t.searches[p] = s
	return s, nil
}

// A cursor is an engine's progress through a view.
type cursor struct {
	engine engine
	view   *view
	pos    int // where the engine goes on; no unreported match starts before it
	done   bool
	queue  []Range // matches in the original's offsets; queue[:taken] have been handed on
	taken  int
	hint   int // for folding.original

	crowded bool  // of a regex: the last window had a match near its start
	begun   bool  // of a regex: an empty match at pos would be a repeat, or touch the last match
	reach   int   // of a regex: bytes that the next window needs, when more than usual
	open    Range // of a word list: a match that a later word may still lengthen
}

// report takes a match in the view's offsets.
func (c *cursor) report(start, end int) {
	r := Range{int32(start), int32(end)}
	if f := c.view.folding; f != nil {
		r = f.original(r, &c.hint)
	}
	c.queue = append(c.queue, r)
}

// fill scans until a match is queued, and reports whether one is.
func (c *cursor) fill(want int, lim *limits) (bool, error) {
	for c.taken == len(c.queue) && !c.done {
		c.queue, c.taken = c.queue[:0], 0
		if err := lim.check(); err != nil {
			return false, err
		}
		if err := c.engine.scan(c, want, lim); err != nil {
			return false, err
		}
	}
	return c.taken < len(c.queue), nil
}

// A search merges the matches of a pattern's engines.
type search struct {
	cursors []cursor
	found   []Range
}

func (s *search) first(limit int, lim *limits) ([]Range, error) {
	for len(s.found) < limit {
		var next *cursor
		for i := range s.cursors {
			c := &s.cursors[i]
			ok, err := c.fill(limit-len(s.found), lim)
			if err != nil {
				return nil, err
			}
			if ok && (next == nil || precedes(c.queue[c.taken], next.queue[next.taken])) {
				next = c
			}
		}
		if next == nil {
			break
		}
		s.add(next.queue[next.taken])
		next.taken++
	}
	n := min(limit, len(s.found))
	return s.found[:n:n], nil
}

func precedes(a, b Range) bool {
	return a.Start < b.Start || a.Start == b.Start && a.End > b.End
}

// add keeps the part of r that is not yet covered. Matches overlap when two lie in one original character, such as a
// ligature, or come from two engines.
func (s *search) add(r Range) {
	if n := len(s.found); n > 0 {
		end := s.found[n-1].End
		if r.End <= end {
			return
		}
		r.Start = max(r.Start, end)
		if n == cap(s.found) {
			s.found = slices.Grow(s.found, n) // append's gentler growth would copy a long result five times over
		}
	}
	s.found = append(s.found, r)
}
