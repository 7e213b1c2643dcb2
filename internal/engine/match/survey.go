package match

import (
	"math/bits"
	"slices"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// surveyStride is how many bytes are read between two looks at the clock.
	surveyStride = 64 << 10
	// A text is walked in up to maxParts parts abreast, of minPart bytes at least.
	maxParts = 8
	minPart  = 48
)

// A survey is a scout's reading of a text.
type survey struct {
	scout *scout
	text  string
	// read is where the attempts start that have not been followed yet.
	read int
	// lessons counts the steps that the scout had to learn, and refills the scouts that were used up.
	lessons, refills int
	// found is nil until there is a candidate, and so is each of its lanes.
	found *[lanes]candidates
}

// candidatesOf returns those of one of the scout's trackers, or nil.
func (v *survey) candidatesOf(tracker int) candidates {
	if v.found == nil {
		return nil
	}
	return v.found[tracker%lanes]
}

// finish reads the text, or what an earlier call left of it.
func (v *survey) finish(lim *limits) error {
	for v.read < len(v.text) {
		if v.read > 0 {
			if err := lim.check(); err != nil {
				return err
			}
		}
		stop := runeStart(v.text, min(v.read+surveyStride, len(v.text)))
		if err := v.cover(v.read, stop, lim); err != nil {
			return err
		}
		v.read = stop
	}
	return nil
}

// cover follows the attempts that start from one place up to another, with a walk for each part of that text.
func (v *survey) cover(from, to int, lim *limits) error {
	parts := min(max((to-from)/minPart, 1), maxParts)
	if isIdeographAt(v.text, runeStart(v.text, (from+to)/2)) { // walks keep abreast only over ASCII
		parts = 1
	}
	walks := make([]walk, 0, maxParts)
	for i := range parts {
		start, stop := from+(to-from)*i/parts, from+(to-from)*(i+1)/parts
		walks = append(walks, v.walkOver(runeStart(v.text, start), runeStart(v.text, stop)))
	}
	for len(walks) > 1 {
		var err error
		if first := nearestItsEnd(walks); walks[first].left() == 0 {
			err = v.conclude(&walks[first], lim)
			walks = slices.Delete(walks, first, first+1)
		} else if stuck := v.runAbreast(walks, walks[first].left()); stuck >= 0 {
			err = v.passObstacle(&walks[stuck], lim)
		}
		if err != nil {
			return err
		}
	}
	return v.conclude(&walks[0], lim)
}

// runAbreast moves the walks over ASCII in turn, by up to n bytes each. It stops at the first whose next state is not known,
// and returns that one, or else -1. A walk alone spends most of its time waiting for the table to be read.
func (v *survey) runAbreast(walks []walk, n int) int {
	table, classes, text := *v.scout.table.Load(), &v.scout.ascii, v.text
	for range n {
		for i := range walks {
			w := &walks[i]
			next := state(atomic.LoadUint32(&table[w.state+state(classes[text[w.at]])]))
			if !next.isPlain() {
				if next == 0 {
					return i
				}
				v.take(next, w.at)
			}
			w.state, w.at = next, w.at+1
		}
	}
	return -1
}

func nearestItsEnd(walks []walk) (nearest int) {
	for i := range walks {
		if walks[i].left() < walks[nearest].left() {
			nearest = i
		}
	}
	return nearest
}

// walkOver returns a walk from one place, which ends where it has settled the attempts that start before another.
func (v *survey) walkOver(from, to int) walk {
	for range scoutDepth {
		_, size := utf8.DecodeRuneInString(v.text[to:])
		to += size
	}
	return walk{state: v.scout.starts[neighbourBefore(v.text, from)], at: from, end: to}
}

// passObstacle takes a step that runAbreast does not, and those over the characters beyond ASCII that follow.
func (v *survey) passObstacle(w *walk, lim *limits) error {
	stop := w.at + 1
	for stop < w.end && v.text[stop] >= utf8.RuneSelf {
		stop++
	}
	return v.walkTo(w, stop, lim)
}

// conclude takes a walk to its end.
func (v *survey) conclude(w *walk, lim *limits) error {
	if err := v.walkTo(w, w.end, lim); err != nil || w.end < len(v.text) {
		return err
	}
	last, err := v.scout.step(w.state, endOfText)
	if err == nil && !last.isPlain() {
		v.take(last, w.end)
	}
	return err
}

func (v *survey) walkTo(w *walk, stop int, lim *limits) error {
	for w.at < stop {
		learnt, err := v.scout.run(w, v.text[:stop])
		if err == nil && learnt {
			err = v.countLesson(lim)
		}
		if err != nil {
			return err
		}
		if !w.state.isPlain() {
			v.take(w.state, runeStart(v.text, w.at-1))
		}
	}
	return nil
}

func (v *survey) countLesson(lim *limits) error {
	const betweenChecks = 16
	v.lessons++
	if v.lessons%betweenChecks != 0 {
		return nil
	}
	return lim.check()
}

// take records the candidates of a state that came with the character at text[i].
func (v *survey) take(s state, i int) {
	note := v.scout.note(s)
	for depths := note >> lanes; depths != 0; depths >>= 1 {
		if depths&1 != 0 {
			v.mark(uint8(note), i)
		}
		for i--; i > 0 && !utf8.RuneStart(v.text[i]); {
			i--
		}
	}
}

func (v *survey) mark(inLanes uint8, i int) {
	if v.found == nil {
		v.found = new([lanes]candidates)
	}
	for ; inLanes != 0; inLanes &= inLanes - 1 {
		set := &v.found[bits.TrailingZeros8(inLanes)]
		if *set == nil {
			*set = make(candidates, len(v.text)/64+1)
		}
		(*set)[i/64] |= 1 << (i % 64)
	}
}

// candidates are the places where a match may start, as a bit for each byte of the text.
type candidates []uint64

// next returns the first at or after i, or limit if there is none before it.
func (set candidates) next(i, limit int) int {
	for ; i < limit; i = (i/64 + 1) * 64 {
		if rest := set[i/64] >> (i % 64); rest != 0 {
			return min(i+bits.TrailingZeros64(rest), limit)
		}
	}
	return limit
}
