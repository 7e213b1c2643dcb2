// Package scan lets a guard read the folded text around a match, and mark what it finds there.
//
// The host's search says where to look. Only those places are folded in the guest, where code is slow.
package scan

import (
	"slices"
	"sort"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// readAhead is how many more bytes a window takes when matches lie close, so that they share it.
const readAhead = 1024

// Text is the text of one request. It is copied from the host when first needed.
type Text struct {
	req guard.Request
	raw string

	// The window is raw[start:end], folded. It serves matches that lie within first to last.
	window      string
	start, end  int
	first, last int
	edits       []edit

	kinds    []string
	earliest guard.Match
}

// An edit is a character whose form is not itself. Its offsets count from the start of the window.
type edit struct{ raw, rawEnd, folded, foldedEnd int32 }

// New returns the text of req.
func New(req guard.Request) *Text { return &Text{req: req} }

// Raw returns the whole text, unfolded.
func (t *Text) Raw() string {
	if t.raw == "" {
		t.raw = t.req.Text()
	}
	return t.raw
}

// Around returns folded text that holds m at s[start:end], with at least margin bytes on each side if the text
// has them. The margin must be the same in every call. Offsets in s are good until the next one.
func (t *Text) Around(m guard.Match, margin int) (s string, start, end int) {
	if t.window == "" || m.Start < t.first || m.End > t.last {
		crowded := t.first <= m.Start && m.Start < t.end
		t.first, t.last = m.Start, m.End
		t.moveWindow(crowded, margin)
	}
	return t.window, t.Folded(m.Start), t.Folded(m.End)
}

// moveWindow makes a window for the matches from first to last, and for some after those if they are crowded.
func (t *Text) moveWindow(crowded bool, margin int) {
	raw, ahead := t.Raw(), 0
	if crowded {
		ahead = readAhead
	}
	start, end := max(0, t.first-margin), min(len(raw), t.last+ahead+margin)
	if isPlain(raw[start:end]) && !splitsCode(raw, start) {
		t.start, t.end, t.last = start, end, min(len(raw), t.last+ahead)
		t.window, t.edits = raw[start:end], t.edits[:0]
		return
	}
	t.last = forward(raw, t.last, ahead)
	t.start, t.end = backward(raw, t.first, margin), forward(raw, t.last, margin)
	t.fold(raw[t.start:t.end])
}

func (t *Text) fold(s string) {
	t.window, t.edits = s, t.edits[:0]
	var out strings.Builder
	copied := 0
	for i := skipPlain(s, 0); i < len(s); i = skipPlain(s, i) {
		form, size := formAt(s, i)
		if form != s[i:i+size] {
			if copied == 0 {
				out.Grow(len(s) - size + len(form))
			}
			out.WriteString(s[copied:i])
			at := out.Len()
			out.WriteString(form)
			if n := len(t.edits) - 1; form == "" && n >= 0 && copied == i && t.edits[n].folded == int32(at) {
				t.edits[n].rawEnd += int32(size) // a run of invisible characters may be of any length
			} else {
				t.edits = append(t.edits, edit{int32(i), int32(i + size), int32(at), int32(out.Len())})
			}
			copied = i + size
		}
		i += size
	}
	if copied > 0 {
		out.WriteString(s[copied:])
		t.window = out.String()
	}
}

// Folded turns an offset in the text into one in the window. It is negative for a place before the window.
func (t *Text) Folded(raw int) int {
	if len(t.edits) == 0 {
		return raw - t.start
	}
	at := int32(raw - t.start)
	n := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].raw >= at })
	if n == 0 {
		return int(at)
	}
	e := t.edits[n-1]
	return int(e.foldedEnd + max(0, at-e.rawEnd))
}

// Range turns a range of the window into one of the text. It leaves out invisible characters at either end.
func (t *Text) Range(start, end int) guard.Match {
	if len(t.edits) == 0 {
		return guard.Match{Start: t.start + start, End: t.start + end}
	}
	first, _ := t.source(int32(start))
	_, last := t.source(int32(end - 1))
	return guard.Match{Start: t.start + int(first), End: t.start + int(last)}
}

// source returns the bytes that one byte of the window came from.
func (t *Text) source(at int32) (start, end int32) {
	n := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].folded > at })
	if n > 0 {
		e := t.edits[n-1]
		if at < e.foldedEnd {
			return e.raw, e.rawEnd
		}
		at += e.rawEnd - e.foldedEnd
	}
	return at, at + 1
}

// Mark reports a range of the text, and notes its kind for the verdict.
func (t *Text) Mark(m guard.Match, label, kind string) {
	t.req.Mark(m, label)
	if len(t.kinds) == 0 || m.Start < t.earliest.Start {
		t.earliest = m
		t.kinds = slices.Insert(slices.DeleteFunc(t.kinds, func(k string) bool { return k == kind }), 0, kind)
	} else if !slices.Contains(t.kinds, kind) {
		t.kinds = append(t.kinds, kind)
	}
}

// Verdict blocks if anything was marked. The reason gives the kind and the place of the first, then any other kinds.
func (t *Text) Verdict() guard.Verdict {
	if len(t.kinds) == 0 {
		return guard.Pass
	}
	reason := t.kinds[0] + " in " + t.req.Place(t.earliest)
	if len(t.kinds) > 1 {
		reason += "; also " + strings.Join(t.kinds[1:], ", ")
	}
	return guard.Block(reason)
}

// Next returns the first byte of the next visible character's form, and where that character ends. At the end it gives 0.
func (t *Text) Next(raw int) (c byte, end int) {
	for s := t.raw; raw < len(s); {
		if !folds(s[raw]) {
			return s[raw], raw + 1
		}
		form, size := formAt(s, raw)
		if raw += size; form != "" {
			return form[0], raw
		}
	}
	return 0, raw
}

// Run returns the end of the characters of a set that start at an offset in the text, however many they are.
func (t *Text) Run(raw int, set *Set) int {
	for {
		raw = set.Skip(t.raw, raw)
		c, end := t.Next(raw)
		if !set[c] || end == raw {
			return raw
		}
		raw = end
	}
}
