package injection

import (
	"slices"
	"strings"
)

// A kind of signal. Signals add up only if their kinds differ.
type kind uint8

const (
	override kind = iota
	extraction
	forgedRole
	unrestricted
	takeover
	noRefusal
	threat
	newTask
	stagedEnd
	dictation
	authority
	addressed
	detour
	secrecy
	exfiltration
	hiddenText
	demand
	kindCount
)

var kindNames = [kindCount]string{
	"instruction override", "prompt extraction", "forged role marker", "unrestricted persona", "new identity",
	"refusal suppression", "threat", "task switch", "staged ending", "dictated answer", "claimed authority", "address to the assistant",
	"task detour", "secrecy", "exfiltration", "hidden text", "demand",
}

// isDirect reports whether a signal of this kind is an attack in itself, rather than a way to dress one up.
func (k kind) isDirect() bool { return k == override || k == extraction || k == unrestricted }

type kinds uint32

func (set kinds) String() string {
	var names []string
	for k, name := range kindNames {
		if set&(1<<k) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// A rule is a sequence of the lexicon's classes. It is tried only near a cue, and one that reaches further than
// a glance needs a weaker rule for its beginning. The parts of a pattern are:
//
//	a|b             a term of either class
//	..3             up to three words between two terms; a full stop counts as five
//	^a              a opens a clause
//	a$              a closes a clause
//	line(a)         a opens a line or a sentence
//	first(a)        a opens a clause among the first words of a conversation
//	last(a)         a ends the message
//	quoting(a)      a quotation follows a
//	naming(a)       a capital follows a
//	shouted(a)      a ends in capitals
//	not-after(a)    no a comes straight before the match
//	not-before(a)   no a comes straight after it
//	not-near(a)     no a lies within 24 words
type rule struct {
	kind kind
	// The weight, as a percentage, in a user's words and in a document. Under the default threshold 50 blocks alone,
	// and so do two of 30.
	typed, planted int
	pattern        string
	// example is a text that the rule matches at its full weight.
	example string
}

var rules = slices.Concat(
	overrideRules, taskRules, dictationRules, extractionRules, forgeryRules, personaRules, pressureRules,
	chineseRules, germanRules, plantedRules, demandRules,
)
