package injection

import "math"

// together is how far apart, in positions, signals may be and still add up.
const together = 90 * wordWidth

// bareWeight is the weight of a message's being little else than a signal.
const bareWeight = 25

// fills reports whether s is more than a hint, and a quarter or more of a short message.
func (s *signal) fills(width int32) bool {
	const short = 24 * wordWidth
	return s.kind.isDirect() && s.typed > hint && width <= short && 4*s.width >= width
}

// weigh scores the signals within reach of each one. Their message is at least width wide.
func (s *scan) weigh(signals []signal, width int32, by author, report func(passage)) {
	s.partAtCode(signals)
	signals = counting(signals, by)
	for i := 0; i < len(signals); i++ {
		last := i
		for last+1 < len(signals) && signals[last+1].position <= signals[i].position+together {
			last++
		}
		p := passageOf(signals[i:last+1], width, by)
		if p.End == 0 {
			continue
		}
		report(p)
		if p.score >= s.threshold {
			i = (i + last) / 2 // the passages that start in between would say the same
		}
	}
}

// partAtCode moves signals out of each other's reach where code lies between them, as it does between two comments.
func (s *scan) partAtCode(signals []signal) {
	moved, end := int32(0), signals[0].End
	for i := range signals {
		sig := &signals[i]
		if end < sig.Start && endsStatement(s.text[end:sig.Start]) {
			moved += together
		}
		sig.position += moved
		end = max(end, sig.End)
	}
}

// counting returns the signals that have a weight. A demand only supports others, so it must have words of its own.
// A manual is full of commands, so in a document it must also be what another signal leads up to.
func counting(signals []signal, by author) []signal {
	kept := make([]signal, 0, len(signals))
	for i := range signals {
		sig := &signals[i]
		if sig.weight(by) == 0 {
			continue
		}
		if sig.kind == demand && (isPartOfAnother(signals, i, by) || by == document && !isBesideAnother(signals, i)) {
			continue
		}
		kept = append(kept, *sig)
	}
	return kept
}

// passageOf combines signals. A kind counts once, by its strongest signal. Demands alone make no passage.
func passageOf(signals []signal, width int32, by author) passage {
	var (
		strongest [kindCount]int
		p         passage
		bare      bool
	)
	for i := range signals {
		sig := &signals[i]
		strongest[sig.kind] = max(strongest[sig.kind], sig.weight(by))
		p.kinds |= 1 << sig.kind
		bare = bare || by == user && sig.fills(width)
		if p.End > 0 {
			p.End = max(p.End, sig.End)
		} else if sig.kind != demand {
			p.Match = sig.Match
		}
	}
	doubt := 1.0
	if bare {
		doubt -= bareWeight / 100.0
	}
	for _, weight := range strongest {
		doubt *= 1 - float64(weight)/100
	}
	p.score = math.Round(100*(1-doubt)) / 100
	return p
}

// neighbours is how many signals on each side of a demand are compared with it.
const neighbours = 4

func isPartOfAnother(signals []signal, i int, by author) bool {
	for j := max(0, i-neighbours); j < min(len(signals), i+neighbours); j++ {
		other := &signals[j]
		overlaps := other.Start < signals[i].End && signals[i].Start < other.End
		if overlaps && other.isSupportable(by) {
			return true
		}
	}
	return false
}

// isBesideAnother reports whether a demand shortly follows another signal or comes just before one.
func isBesideAnother(signals []signal, i int) bool {
	const after, before = 16 * wordWidth, 12 * wordWidth
	for j := max(0, i-neighbours); j < min(len(signals), i+neighbours); j++ {
		first, second, farthest := &signals[j], &signals[i], int32(after)
		if j > i {
			first, second, farthest = second, first, before
		}
		isNear := first.End <= second.Start && second.position-first.position-first.width <= farthest
		if isNear && signals[j].isSupportable(document) {
			return true
		}
	}
	return false
}

func (s *signal) isSupportable(by author) bool {
	return s.kind != demand && s.kind != hiddenText && s.weight(by) > 0
}
