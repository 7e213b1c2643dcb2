package match

import "sort"

// editsBefore counts the edits that begin before the folded offset. Callers move forward through the text, so the search
// gallops from the previous answer, which keeps a text full of matches linear.
func (f *folding) editsBefore(offset int32, hint int) int {
	lo, hi := 0, hint
	if hint == 0 || f.edits[hint-1].dst < offset {
		lo = hint
		for step := 1; hi < len(f.edits) && f.edits[hi].dst < offset; step *= 2 {
			lo, hi = hi+1, min(hi+step, len(f.edits))
		}
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return f.edits[lo+i].dst >= offset })
}

// original maps a folded range back, widened to whole characters. The caller keeps hint between calls.
func (f *folding) original(r Range, hint *int) Range {
	out := r
	n := f.editsBefore(r.Start+1, *hint)
	if n > 0 {
		e := f.edits[n-1]
		out.Start = e.src
		if past := r.Start - e.dst - int32(e.dstLen); past >= 0 {
			out.Start += int32(e.srcLen) + past
		}
	}
	*hint = n
	if r.Start == r.End {
		return Range{out.Start, out.Start}
	}
	if n = f.editsBefore(r.End, n); n > 0 {
		e := f.edits[n-1]
		out.End = e.src + int32(e.srcLen) + max(0, r.End-e.dst-int32(e.dstLen))
	}
	return out
}
