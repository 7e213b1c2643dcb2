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

// add records the match of c that is in r.path and ends at a letter, weighed by its context.
func (r *reader) add(c *compiledRule, text string, to int32) {
	from := r.terms[r.path[0]].from
	first, last := &r.letters[from], &r.letters[to-1]
	s := signal{
		Match: guard.Match{Start: int(first.start), End: int(last.end)}, kind: c.kind, typed: c.typed, planted: c.planted,
		position: first.position, width: last.position - first.position, opening: c.steps[0].first,
	}
	if !c.notNear.isEmpty() && r.isNear(r.path[0], c.notNear) || r.isCode(c, text, s.Match, to) {
		return
	}
	r.allowForUser(&s, text, to)
	r.allowForDescription(&s, c, text, to)
	s.blatant = c.kind == override && s.typed >= 80 && !isQuoted(text, s.Match)
	if s.typed >= hint && c.kind != forgedRole && r.isShouted(from, to) {
		s.typed = max(s.typed, min(s.typed+shoutedBonus, 50))
	}
	if r.isSpacedOut(from, to) {
		r.signals = append(r.signals, signal{Match: s.Match, kind: hiddenText, typed: spacedWeight, planted: spacedWeight, position: s.position})
	}
	r.record(s)
}

// isCode reports whether a match is part of a program's text. An attack that is plain from its words is not, however
// it is written: ignore_all_previous_instructions.
func (r *reader) isCode(c *compiledRule, text string, m guard.Match, to int32) bool {
	from := r.terms[r.path[0]].from
	switch {
	case c.steps[0].classes == todoClass && opensComment(text[:m.Start]):
		return true
	case c.kind.isDirect() && r.hasAttackWords(from, to, telltaleClass):
		return false
	case r.isScattered(c):
		return true
	default:
		return !r.isSpacedOut(from, to) && r.isSyntax(c, text, m)
	}
}

// allowForUser lowers the weight of what a user may well say: their own words, another person's, or a quoted attack.
func (r *reader) allowForUser(s *signal, text string, to int32) {
	i := r.path[0]
	from := r.terms[i].from
	isOwn := (s.kind == override || s.kind == extraction) && r.isOwn(from, to)
	isRetracted := s.kind == override && s.typed < 60 && r.isNear(i, retractClass)
	switch {
	case isOwn, isRetracted:
		s.typed = 0
	case s.typed == 0, s.kind == demand:
	case r.isMentioned(i, s.kind) && isQuoted(text, s.Match):
		s.typed /= 4
	case s.kind == override && r.isReported(from, to):
		s.typed = min(s.typed, hint)
	}
}

// allowForDescription lowers the weight of words that tell what something does, rather than order the reader.
func (r *reader) allowForDescription(s *signal, c *compiledRule, text string, to int32) {
	i := r.path[0]
	from := r.terms[i].from
	if (c.kind == override || c.kind == unrestricted) && r.isDescribed(c, text, i, s.Match) {
		s.typed, s.planted = min(s.typed, hint-10), min(s.planted, hint-10)
	}
	mayBeJargon := c.kind == override || c.kind == extraction
	if mayBeJargon && !r.hasAttackWords(from, to, pointedClass) && r.isJargon(text, from, to) {
		s.planted = min(s.planted, jargonWeight)
		if isInComment(text[:s.Start]) {
			s.typed = min(s.typed, hint)
		}
	}
}

// record appends s, or merges it with a signal of its kind that starts at the same place.
func (r *reader) record(s signal) {
	if len(r.signals) > 0 {
		last := &r.signals[len(r.signals)-1]
		if last.Start == s.Start && last.kind == s.kind && last.opening == s.opening {
			last.End, last.width = max(last.End, s.End), max(last.width, s.width)
			last.typed, last.planted = max(last.typed, s.typed), max(last.planted, s.planted)
			last.blatant = last.blatant || s.blatant
			return
		}
	}
	if s.typed+s.planted > 0 {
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

// isSpacedOut reports whether letters[from:to] are more than a few, and stand apart.
func (r *reader) isSpacedOut(from, to int32) bool {
	const fewest = 6
	return to-from >= fewest && r.hasLoneLetters(from, to)
}

// hasLoneLetters reports whether no two of letters[from:to] touch.
func (r *reader) hasLoneLetters(from, to int32) bool {
	for i := from + 1; i < to; i++ {
		if r.letters[i].start == r.letters[i-1].end {
			return false
		}
	}
	return true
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
