package match

import (
	"math/bits"
	"unicode/utf8"
)

const (
	// surveyStride is how many bytes are read between two looks at the clock.
	surveyStride = 64 << 10
	// minAbreast is the least text that repays four walks.
	minAbreast = 192

	// A survey may teach its scout so many steps, and one more for each bytesByLesson of the text.
	// A text that needs more is like random bytes, and what was learnt of it would not be used again.
	freeLessons   = 16 << 10
	bytesByLesson = 16
)

// A survey is a scout's reading of a text.
type survey struct {
	scout *scout
	text  string
	// read is where the attempts start that have not been followed yet.
	read    int
	lessons int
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

// cover follows the attempts that start from one place up to another.
func (v *survey) cover(from, to int, lim *limits) error {
	if to-from < minAbreast || isIdeographAt(v.text, runeStart(v.text, (from+to)/2)) {
		w, end := v.walkOver(from, to)
		return v.conclude(&w, end, lim)
	}
	var (
		walks [4]walk
		ends  [4]int
	)
	quarter := func(i int) int { return runeStart(v.text, from+(to-from)*i/len(walks)) }
	for i := range walks {
		walks[i], ends[i] = v.walkOver(quarter(i), quarter(i+1))
	}
	if err := v.goAbreast(&walks, &ends, lim); err != nil {
		return err
	}
	for i := range walks {
		if err := v.conclude(&walks[i], ends[i], lim); err != nil {
			return err
		}
	}
	return nil
}

// walkOver returns a walk that starts at from, and where it has settled the attempts that start before to.
func (v *survey) walkOver(from, to int) (w walk, end int) {
	end = to
	for range scoutDepth {
		_, size := utf8.DecodeRuneInString(v.text[end:])
		end += size
	}
	return walk{v.scout.starts[neighbourBefore(v.text, from)], from}, end
}

// goAbreast moves the walks until one of them has come to its end.
func (v *survey) goAbreast(walks *[4]walk, ends *[4]int, lim *limits) error {
	left := func() int {
		return min(ends[0]-walks[0].at, ends[1]-walks[1].at, ends[2]-walks[2].at, ends[3]-walks[3].at)
	}
	for left() > 0 {
		v.scout.runAbreast(walks, v.text, left())
		for i := range walks {
			if err := v.passObstacles(&walks[i], ends[i], lim); err != nil {
				return err
			}
		}
	}
	return nil
}

// passObstacles takes the steps that runAbreast does not.
func (v *survey) passObstacles(w *walk, end int, lim *limits) error {
	for w.at < end {
		c := v.text[w.at]
		if c < utf8.RuneSelf && v.scout.known(w.state, rune(c)).isPlain() {
			break
		}
		stop := w.at + 1
		for stop < end && v.text[stop] >= utf8.RuneSelf {
			stop++
		}
		if err := v.walkTo(w, stop, lim); err != nil {
			return err
		}
	}
	return nil
}

// conclude takes a walk to its end.
func (v *survey) conclude(w *walk, end int, lim *limits) error {
	if err := v.walkTo(w, end, lim); err != nil || end < len(v.text) {
		return err
	}
	last, err := v.scout.step(w.state, endOfText)
	if err == nil && !last.isPlain() {
		v.take(last, end)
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
	switch {
	case v.lessons > freeLessons+len(v.text)/bytesByLesson:
		return errUnfit
	case v.lessons%betweenChecks == 0:
		return lim.check()
	}
	return nil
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
