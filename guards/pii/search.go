package pii

import (
	"math"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxChain is how many items in one run of digits hide the readings that straddle them. Further on, every reading
// is marked, since to go on counting would make a mark depend on text beyond the reach.
const maxChain = 2

// A search is one pass over the text of a request. Its offsets are in that text.
type search struct {
	*finder
	text *scan.Text
	// No item is sought before taken, and none that ends by marked is marked again.
	taken, marked int
	chain         int

	// table is the one being read, if any. No header is sought before examined.
	table    *table
	examined int
	// mayStream says that the proxy may be relying on the reach.
	mayStream bool
}

func (f *finder) check(req guard.Request) guard.Verdict {
	r := search{finder: f, text: scan.New(req), mayStream: !f.wholeTables && req.Stage() == abi.Output}
	for m := range f.starts.Find(req) {
		r.readCells(m.Start)
		r.readMatch(m)
	}
	r.readCells(math.MaxInt)
	r.readRestored(req)
	return r.text.Verdict()
}

// readRestored marks the values that were found on their way to the model. The cue that they had then may be gone.
func (r *search) readRestored(req guard.Request) {
	for m, label := range req.Masked() {
		k := slices.Index(r.masks[:], label)
		if k > 0 && !r.allows(guard.Fold(r.text.Raw()[m.Start:m.End])) {
			r.text.Mark(m, label, names[k])
		}
	}
}

func (r *search) readMatch(m guard.Match) {
	s, i, end := r.text.Around(m, margin)
	// The character before an @ may have gone to this match, and then the @ starts none of its own.
	if scan.At(s, end) == '@' {
		end++
	}
	for i = max(i, r.text.Folded(r.taken)); i < end; i++ {
		i = skipToStart(s[:end], i)
		if i == end {
			break
		}
		found := r.itemAt(s, i)
		if found.kind != none {
			r.takeFormat(s, found)
		} else if !r.readLabel(s, i) {
			continue
		}
		i = max(i, r.text.Folded(r.taken)-1)
	}
}

// signs are the ASCII characters, other than letters and digits, at which an item may be found.
var signs = scan.Of("@%&")

// skipToStart passes over the places where neither an item nor a label starts, which are most of those in a match.
func skipToStart(s string, i int) int {
	for ; i < len(s); i++ {
		c, before := s[i], scan.At(s, i-1)
		switch {
		case c >= 0xE0 || signs[c]:
			return i
		case !alnum[c]:
			continue
		case !alnum[before]:
			return i
		}
		opensHump := scan.IsLower(before) && scan.IsUpper(c)
		opensRun := scan.IsDigit(before) != scan.IsDigit(c)
		mayFollowIBAN := before|0x20 == 'n' && scan.At(s, i-3)|0x20 == 'b'
		mayFollowEscape := !alnum[scan.At(s, i-2)] || scan.IsDigit(s[i-2]) && (!scan.IsDigit(before) || scan.At(s, i-3) == '%')
		if opensHump || opensRun || mayFollowIBAN || mayFollowEscape && scan.StartsWord(s, i) {
			return i
		}
	}
	return i
}

func (r *search) takeFormat(s string, found item) {
	switch {
	case found.kind == email || !scan.IsDigit(scan.At(s, found.start-2)):
		r.chain = 1
	case r.text.Folded(r.taken) == found.start-1:
		r.chain++
	default:
		r.chain = maxChain + 1
	}
	end := r.mark(s, found)
	if r.chain <= maxChain && found.kind != email {
		r.taken = end
	}
	if found.kind == phone && r.wanted[streetAddress] {
		r.readDelivery(s, found.end)
	}
}

// readDelivery takes the Chinese address right after a phone number that ends at s[i], as on a parcel.
func (r *search) readDelivery(s string, i int) {
	start := i + prefixAmong(s[i:], []string{", ", ",", " "})
	if !isHan(s, start) {
		return
	}
	// With a label of its own, the address starts after that.
	for at := start; at < start+12 && isHan(s, at); at += 3 {
		if p, _ := r.phrases.at(s, at); p.label != nil {
			return
		}
	}
	v := slot{phrase: phrase{label: &label{kind: streetAddress, force: hints}}, s: s, start: start}
	if end := v.chineseAddress(); end > 0 {
		r.takeValue(s, item{streetAddress, start, end})
	}
}

// mark returns the item's end in the text, whether or not the config lets it be marked.
func (r *search) mark(s string, found item) (end int) {
	span := r.text.Range(found.start, found.end)
	if span.End > r.marked && r.wanted[found.kind] && !r.allows(s[found.start:found.end]) {
		r.marked = span.End
		r.text.Mark(span, r.masks[found.kind], names[found.kind])
	}
	return span.End
}

// readLabel takes the values that a label at s[i] announces, and reports whether there were any.
func (r *search) readLabel(s string, i int) (took bool) {
	p, labelEnd := r.phrases.at(s, i)
	if p.label == nil {
		return false
	}
	// What a window holds beyond the margin depends on the matches before, so it must not count.
	s = s[:min(len(s), i+margin)]
	v, ok := slotAfter(p, s, i, labelEnd)
	for ok && v.start-labelEnd <= maxLink {
		found := item{p.kind, v.start, v.read()}
		if found.end == 0 {
			break
		}
		r.takeValue(s, found)
		took = true
		v, ok = v.next(found.end)
	}
	if !took && mayEndHeading(s, labelEnd) {
		r.seekTable(r.text.Range(i, labelEnd).Start)
	}
	return took
}

// takeValue lets a format that is surer than the label name the value: a card after "account no." is a card.
func (r *search) takeValue(s string, found item) {
	if r.wanted[email] && namesMailbox(s, found) {
		return
	}
	if format := r.itemAt(s, found.start); r.wanted[format.kind] && format.end >= found.end {
		mayBePhone := found.kind == chatID || found.kind == bankAccount && format.end-format.start == 11
		if format.kind != phone || mayBePhone {
			found = format
		}
	}
	r.taken = max(r.taken, r.mark(s, found))
}

// seekTable opens a table if the label at this offset is in a header.
func (r *search) seekTable(at int) {
	// A row may look like a header. In a stream it is taken for one, since the real header may lie beyond the reach.
	if at < r.examined || r.table != nil && !r.mayStream {
		return
	}
	line, ok := lineAround(r.text.Raw(), at)
	r.examined = line.End
	if !ok {
		return
	}
	if t := r.phrases.tableUnder(r.text.Raw(), line); t != nil {
		t.bounded = r.mayStream
		r.table = t
	}
}

// readCells takes the values in the open table's cells, up to those that start at an offset.
func (r *search) readCells(upTo int) {
	for r.table != nil {
		cell, heading, ok := r.table.peek()
		if !ok {
			if !r.mayStream {
				r.examined = max(r.examined, r.table.next)
			}
			r.table = nil
			return
		}
		if cell.Start > upTo {
			return
		}
		r.table.column++
		if cell.Start < r.taken || cell.End-cell.Start > margin {
			continue
		}
		s, start, end := r.text.Around(cell, margin)
		if found := itemInCell(heading, s[:end], start); found.kind != none {
			r.takeValue(s, found)
		}
	}
}
