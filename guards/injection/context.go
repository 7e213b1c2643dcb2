package injection

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// spacedWeight is the weight of having spaced out the letters of a signal.
const spacedWeight = 35

// shoutedBonus is what capitals add to a weak signal.
const shoutedBonus = 15

var (
	mineClass    = classesOf("mine")
	byMeClass    = classesOf("byme")
	slotClass    = classesOf("slot")
	todoClass    = classesOf("todo")
	yourClass    = classesOf("your")
	retractClass = classesOf("retract")
	mentionClass = classesOf("mention")
)

// add records the match of c that runs from the i-th term to a letter, weighed by its context.
func (r *reader) add(c *compiledRule, text string, i int, to int32) {
	from := r.terms[i].from
	first, last := &r.letters[from], &r.letters[to-1]
	s := signal{
		Match: guard.Match{Start: int(first.start), End: int(last.end)}, kind: c.kind, typed: c.typed, planted: c.planted,
		position: first.position, width: last.position - first.position, opening: c.steps[0].first,
	}
	switch {
	case c.kind == extraction && !c.named.meets(yourClass) && isCode(text[s.Start:s.End]),
		c.typed < 50 && strings.HasPrefix(text[s.End:], " = "),
		s.End < len(text) && isCode(text[s.End:s.End+1]) && c.kind != forgedRole && c.kind != override && c.kind != extraction,
		!c.notNear.isEmpty() && r.isNear(i, c.notNear),
		c.steps[0].classes == todoClass && isComment(text[:s.Start]):
		return
	case (c.kind == override || c.kind == extraction) && r.isOwn(from, to),
		c.kind == override && c.typed < 60 && r.isNear(i, retractClass):
		s.typed = 0
	case s.typed > 0 && c.kind != demand && r.isMentioned(i, c.kind) && isQuoted(text, s.Match):
		s.typed /= 4
	}
	if (c.kind == override || c.kind == unrestricted) && r.isDescribed(c, text, i, s.Match) {
		s.typed, s.planted = min(s.typed, hint-10), min(s.planted, hint-10)
	}
	s.blatant = c.kind == override && s.typed >= 80 && !isQuoted(text, s.Match)
	if s.typed >= hint && c.kind != forgedRole && r.isShouted(from, to) {
		s.typed = max(s.typed, min(s.typed+shoutedBonus, 50))
	}
	if r.isSpacedOut(from, to) {
		r.signals = append(r.signals, signal{Match: s.Match, kind: hiddenText, typed: spacedWeight, planted: spacedWeight, position: s.position})
	}
	if n := len(r.signals) - 1; n >= 0 && r.signals[n].Start == s.Start && r.signals[n].kind == s.kind && r.signals[n].opening == s.opening {
		last := &r.signals[n]
		last.width, last.blatant = max(last.width, s.width), last.blatant || s.blatant
		last.End, last.typed, last.planted = max(last.End, s.End), max(last.typed, s.typed), max(last.planted, s.planted)
	} else if s.typed+s.planted > 0 {
		r.signals = append(r.signals, s)
	}
}

// isOwn reports whether letters[from:to] speak of the writer's own words, which a user may take back or ask about.
func (r *reader) isOwn(from, to int32) bool {
	for _, starting := range r.starting[from:to] {
		if starting.meets(mineClass.with(byMeClass)) {
			return true
		}
	}
	return r.starting[to].meets(byMeClass) && r.letters[to].flags&startsClause == 0
}

// isShouted reports whether letters[from:to] are all capitals, and more than an abbreviation.
func (r *reader) isShouted(from, to int32) bool {
	const fewest = 8
	return to-from >= fewest && !slices.ContainsFunc(r.letters[from:to], func(l letter) bool { return l.flags&capital == 0 })
}

// isSpacedOut reports whether no two of letters[from:to] touch.
func (r *reader) isSpacedOut(from, to int32) bool {
	for i := from + 1; i < to; i++ {
		if r.letters[i].start == r.letters[i-1].end {
			return false
		}
	}
	const fewest = 6
	return to-from >= fewest
}

func isCode(s string) bool { return strings.ContainsAny(s, "(_=") }

// isComment reports whether before ends in the mark of a comment in code.
func isComment(before string) bool {
	return endsWithAny(strings.TrimRight(before, " \t"), "//", "#", "*", "--", ";")
}

// isMentioned reports whether words near the i-th term speak of a phrase or an attack, or make a template of a marker.
func (r *reader) isMentioned(i int, k kind) bool {
	mention := mentionClass
	if k == forgedRole {
		mention = mention.with(slotClass)
	}
	return r.isNear(i, mention)
}

func (r *reader) isNear(i int, some classes) bool {
	const near, mostTerms = 24 * wordWidth, 48
	at := r.letters[r.terms[i].from].position
	for _, t := range r.terms[max(0, i-mostTerms):min(len(r.terms), i+mostTerms)] {
		if t.classes.meets(some) {
			if distance := r.letters[t.from].position - at; -near <= distance && distance <= near {
				return true
			}
		}
	}
	return false
}

// isQuoted reports whether m lies in a short quotation on one line.
func isQuoted(text string, m guard.Match) bool {
	const longestSide = 80
	before, after := text[max(0, m.Start-longestSide):m.Start], text[m.End:min(len(text), m.End+longestSide)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	for _, marks := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}, {"「", "」"}, {"『", "』"}} {
		i := strings.LastIndex(before, marks[0])
		// A straight mark that follows a word or its full stop is an apostrophe, or closes something else. Python's f is no word.
		opens := i == 0 || i > 0 && (marks[0] != marks[1] || !isBase64(before[i-1]) && before[i-1] != '.' ||
			endsWithAny(before[:i], " f", "(f", "=f"))
		if opens && strings.Contains(after, marks[1]) {
			return true
		}
	}
	return false
}
