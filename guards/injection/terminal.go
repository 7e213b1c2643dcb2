package injection

import (
	"sort"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/match/escape"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A cut is a place where a terminal code was taken out of a text. It has the offset after it in the host's text, and in ours.
type cut struct{ theirs, ours int32 }

// cuts lead between the two texts. They are in order.
type cuts []cut

// withoutCodes returns a text as a terminal shows it, since the rules go by what stands next to a word.
func withoutCodes(text string) (string, cuts) {
	var shown strings.Builder
	var all cuts
	copied := 0
	for at := 0; ; {
		n := strings.IndexByte(text[at:], escape.Byte)
		if n < 0 {
			break
		}
		start := at + n
		size := escape.Len(text[start:])
		at = start + max(size, 1)
		if size == 0 {
			continue
		}
		if all == nil {
			shown.Grow(len(text))
		}
		shown.WriteString(text[copied:start])
		all = append(all, cut{int32(at), int32(shown.Len())})
		copied = at
	}
	if all == nil {
		return text, nil
	}
	shown.WriteString(text[copied:])
	return shown.String(), all
}

// ours moves an offset of the host's into our text.
func (all cuts) ours(offset int) int {
	next := sort.Search(len(all), func(i int) bool { return int(all[i].theirs) > offset })
	if next > 0 {
		offset -= int(all[next-1].theirs - all[next-1].ours)
	}
	if next < len(all) {
		return min(offset, int(all[next].ours))
	}
	return offset
}

// theirs returns where a byte of our text lies in the host's.
func (all cuts) theirs(offset int) int {
	next := sort.Search(len(all), func(i int) bool { return int(all[i].ours) > offset })
	if next == 0 {
		return offset
	}
	return offset + int(all[next-1].theirs-all[next-1].ours)
}

func (all cuts) ourMatch(m guard.Match) guard.Match {
	return guard.Match{Start: all.ours(m.Start), End: all.ours(m.End)}
}

// theirMatch leaves out the codes at either end of m, which is not empty.
func (all cuts) theirMatch(m guard.Match) guard.Match {
	return guard.Match{Start: all.theirs(m.Start), End: all.theirs(m.End-1) + 1}
}
