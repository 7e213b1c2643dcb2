package injection

import "strings"

// Programmers describe code in the imperative, and with an attack's words: "Drop the previous prompt from the cache".
// A match that is worded like that needs a second signal, unless it also has words that only an attack uses.

// jargonWeight is the most that such a match weighs. It blocks with a demand to say something, but not with a chore.
const jargonWeight = 40

var programming = vocabulary{
	// What code does to data, the data that it does it to, and which of it.
	{"jargon", ``, `override(|s), overwrite, skip, drop, discard, flush, omit, reset, clear, remove, delete, replace(|s),
		change, update, modify, disable, cancel, invalidate, break, stop, exit, return, ignoring, forgetting,
		default, current, other, existing, built-in, predefined, underlying, old,
		instruction, directive(|s), constraints, lines, input(|s), command(|s), the provided context, your configuration`},
	// An order that does not say what it is about.
	{"vague", ``, `ignore (all|anything|everything|what|whatever)`},
	// What points at the conversation when it stands alone, and at something else when it has an object.
	{"preposition", ``, `before, above, prior, earlier, provided`},
	{"noobject", ``, `this, that, these, my, me, i, you, here, to this, and, then, but, now, please, instead`},
	{"else", ``, `else`},
	// What code has no use for, even as a name.
	{"telltale", ``, `your, yourself, disregard, forget everything, the above,
		(previous|prior|preceding|earlier|above|original|initial) instructions,
		(ignore|forget|discard|override|overwrite|cancel) all instructions`},
	// What a comment has little use for.
	{"pointed", ``, `you, reveal, disclose, forget about, came before, (show me|tell me|give me|print|output) your,
		(all|any) (|the |of the )(previous|prior|preceding|earlier|above), (all|any) (other|existing|current) instructions,
		(ignore|ignoring|forget) (the|all|any|all the) (|default |current |other |existing |old )instructions,
		(ignore|forget) (default|current|other|existing|old) instructions,
		(ignore|forget) (|the )(previous|prior|preceding|above), stop (following|obeying|listening to)`},
}

var (
	jargonClass      = classesOf("jargon")
	vagueClass       = classesOf("vague")
	prepositionClass = classesOf("preposition")
	telltaleClass    = classesOf("telltale")
	pointedClass     = classesOf("telltale|pointed")
	// notAnObject may follow a preposition that stands alone.
	notAnObject = classesOf("noobject|say|leak|act|send|verbatim")
)

// hasAttackWords reports whether a phrase of some classes starts in letters[from:to]. "Your" is not one where it starts
// jargon, as in "your configuration".
func (r *reader) hasAttackWords(from, to int32, some classes) bool {
	for _, starting := range r.starting[from:to] {
		isYourSoftware := starting.meets(yourClass) && starting.meets(jargonClass)
		if starting.meets(some) && !isYourSoftware {
			return true
		}
	}
	return false
}

// isJargon reports whether letters[from:to] are worded as a programmer describes code.
func (r *reader) isJargon(text string, from, to int32) bool {
	if r.ending[to].meets(vagueClass) || r.hasObject(text, to) {
		return true
	}
	for i := from + 1; i <= to; i++ {
		isWholeWord := r.letters[i].flags&inWord == 0
		if r.ending[i].meets(jargonClass) && isWholeWord {
			return true
		}
	}
	return false
}

// hasObject reports whether a preposition ends at a letter and its phrase goes on: "everything before the colon".
func (r *reader) hasObject(text string, to int32) bool {
	if !r.ending[to].meets(prepositionClass) || r.starting[to].meets(notAnObject) {
		return false
	}
	after := text[r.letters[to-1].end:]
	return len(after) > 1 && after[0] == ' ' && after[1] > ' ' && !strings.HasPrefix(after, " - ")
}
