package match

import "slices"

// Text is a subject of searches. It is folded once, on first need, and remembers each pattern's matches, so the guards
// of a chain should share it. It is for one goroutine at a time.
type Text struct {
	folding          folding
	original, folded view
	searches         *search // the latest; the rest follow it
	limits           limits  // of the running Find; here to spare it an allocation
}

// A view is one form of a text.
type view struct {
	text    string
	folding *folding // nil if text is the original
	index   *index   // nil until it is needed

	// survey is that of sieve. If the text is unfit for one, it stays unfinished.
	sieve  *Sieve
	survey survey
	unfit  bool
}

// NewText returns a Text for s.
func NewText(s string) *Text {
	return &Text{folding: folding{src: s}, original: view{text: s}}
}

// NewPrivateText is NewText for a text that no one else searches, so that its payer pays for folding it too.
func NewPrivateText(s string) *Text {
	t := NewText(s)
	t.folding.private = true
	return t
}

// ChargeTo names who pays for the matches that later searches make t keep. It may be nil.
func (t *Text) ChargeTo(payer Payer) { t.limits.payer = payer }

// searchFor returns p's search of t, or nil if there is plainly no match.
func (t *Text) searchFor(p *Pattern, sieve *Sieve) (*search, error) {
	for s := t.searches; s != nil; s = s.next {
		if s.pattern == p {
			return s, nil
		}
	}
	buf := [2]cursor{{engine: p.folded, view: &t.original}, {engine: p.original, view: &t.original}}
	if p.folded != nil {
		if err := t.folding.finish(&t.limits); err != nil {
			return nil, err
		}
		if t.folding.changed() {
			t.folded.text, t.folded.folding = t.folding.text(), &t.folding
			buf[0].view = &t.folded
		} else {
			buf[1].engine = nil
		}
	}
	cursors := buf[:0]
	for _, c := range buf {
		if c.engine == nil {
			continue
		}
		if err := sieve.prepare(&c, &t.limits); err != nil {
			return nil, err
		}
		if !c.done {
			cursors = append(cursors, c)
		}
	}
	if len(cursors) == 0 {
		return nil, nil
	}
	if err := t.limits.hold(searchWeight); err != nil {
		return nil, err
	}
	t.searches = &search{pattern: p, next: t.searches, cursors: slices.Clone(cursors)}
	return t.searches, nil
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
	// candidates is nil unless a sieve has found them.
	candidates candidates

	matched bool  // of a regex: the last window had a match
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

// step scans a little further, if there is time.
func (c *cursor) step(want int, lim *limits) error {
	if err := lim.check(); err != nil {
		return err
	}
	return c.engine.scan(c, want, lim)
}

// fill scans until a match is queued, and reports whether one is.
func (c *cursor) fill(want int, lim *limits) (bool, error) {
	for c.taken == len(c.queue) && !c.done {
		c.queue, c.taken = c.queue[:0], 0
		if err := c.step(want, lim); err != nil {
			return false, err
		}
	}
	return c.taken < len(c.queue), nil
}

// The bytes that a search holds, and each of its matches.
const (
	searchWeight = 256
	rangeWeight  = 8
)

// A search merges the matches of a pattern's engines.
type search struct {
	pattern *Pattern
	next    *search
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
		if err := s.makeRoom(lim); err != nil {
			return nil, err
		}
		s.add(next.queue[next.taken])
		next.taken++
	}
	n := min(limit, len(s.found))
	return s.found[:n:n], nil
}

// makeRoom doubles a full list of matches: append's gentler growth would copy a long one five times over.
func (s *search) makeRoom(lim *limits) error {
	n := len(s.found)
	if n < cap(s.found) {
		return nil
	}
	more := max(n, 4)
	// The cursors' queues grow with the number of matches wanted, up to what one step can find.
	queued := more
	if n > wordsStride {
		queued = 0
	}
	if err := lim.hold((more + queued) * rangeWeight); err != nil {
		return err
	}
	s.found = append(make([]Range, 0, n+more), s.found...)
	return nil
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
	}
	s.found = append(s.found, r)
}
