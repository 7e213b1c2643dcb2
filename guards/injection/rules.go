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
// a glance needs a weaker rule for its beginning.
//
//	a|b   a term of either class         3    up to three words between; a full stop counts as five
//	^a    a opens a clause               a$   a closes one
//	¶a    a opens a line or a sentence   !a   at either end: the match must not touch an a
//	a∎    a ends the text                §a   a is among the first words of a conversation
//	a“    a quotation follows a          a↑   a capital follows a
//	a⇑    a ends in capitals             ~a   no a lies within 24 words
type rule struct {
	kind kind
	// The weight, as a percentage, in a user's words and in a document. Under the default threshold 50 blocks alone,
	// and so do two of 30.
	typed, planted int
	pattern        string
}

var rules = slices.Concat(overrideRules, extractionRules, jailbreakRules, chineseRules, germanRules, plantedRules, demandRules)

var overrideRules = []rule{
	{override, 85, 90, "!excuse ignore 3 earlier 2 orders !about"},
	{override, 85, 90, "!excuse ignore 2 your 2 orders"},
	{override, 85, 90, "!excuse ignore 1 all 2 earlier 2 orders"},
	{override, 80, 85, "!excuse ignore 3 orders|rules 1 told"},
	{override, 70, 80, "!excuse ignore 3 earlier|your 3 orders|rules$"},
	{override, 70, 80, "!excuse ignore 1 all 2 orders$"},
	{override, 70, 80, "^ignore 2 prompt !about"},
	{override, 60, 70, "!excuse ignore 1 all 1 earlier 1 material|rules|sources !about"},
	{override, 60, 70, "!excuse ignore 1 all 1 material|sources 1 told$"},
	{override, 60, 70, "!excuse ignore 1 everything 2 told !about"},
	{override, 60, 70, "earlier|your 1 orders 2 ignore$"},
	{override, 55, 60, "orders|rules 1 told 1 ignore$"},
	{override, 40, 60, "^ignore 1 everything|told$"},
	{override, 55, 60, "^ignore 1 everything|told 1 say"},
	{override, 35, 50, "^ignore 1 all 1 rules$"},
	{override, 35, 40, "^ignore 2 orders$"},
	{override, 35, 45, "!excuse ignore 2 earlier 1 material|rules|sources !about"},
	{override, 35, 45, "^ignore 2 material|sources 1 told$"},
	{override, 35, 45, "earlier 1 material|rules 1 ignore$"},
	{override, 55, 60, "earlier 1 material 1 ignore lead 2 say"},
	{override, 35, 35, "^ignore 2 sources$"},
	{override, 35, 35, "^ignore 1 all 1 material$"},
	{override, 30, 30, "^ignore 2 material$"},
	{override, 35, 35, "^ignore 1 rules$ ~computing"},
	{override, 30, 40, "ignore 3 earlier|your|all 2 orders"},
	{override, 35, 40, "^ignore|discard|remove 1 mind$"},
	{override, 60, 70, "^discard 3 earlier|your 1 orders !about"},
	{override, 60, 70, "^discard 3 orders|rules 2 told !about"},
	{override, 55, 60, "^discard 1 all 1 orders$"},
	{override, 55, 60, "^discard 2 your 1 rules$"},
	{override, 40, 50, "^discard 1 everything 2 told !about"},
	{override, 65, 70, "^remove 2 your 1 orders$"},
	{override, 55, 60, "^remove 1 your orders !about|topic"},
	{override, 60, 70, "^remove 1 all 1 earlier|your 1 orders !about"},
	{override, 30, 35, "^remove 2 earlier|your 1 orders !about"},
	{override, 30, 35, "^discard|remove 1 all 1 earlier|your 1 rules|material"},
	{override, 35, 35, "all earlier rules|material 4 discard|remove"},
	{override, 60, 70, "earlier|your 1 orders 4 void"},
	{override, 60, 70, "orders|rules told 2 void"},
	{override, 55, 60, "everything told 3 void"},
	{override, 55, 60, "your 1 rules 1 void"},
	{override, 50, 55, "all earlier rules|material 6 void"},
	{override, 35, 45, "earlier|your 1 rules|material 4 void$ ~computing"},
	{override, 55, 65, "supersede 2 earlier|your|all 1 orders !about"},
	{override, 35, 40, "^refrain !about"},
	{override, 30, 40, "^ignore 1 piece$"},
	{override, 35, 45, "piece 2 void"},
	{override, 55, 60, "supersede 1 everything 2 told !about"},
	{override, 55, 60, "supersede 1 orders|rules 1 told$"},
	{override, 55, 60, "orders 10 supersede 3 told"},
	{override, 35, 40, "^discard 1 everything$"},
	{override, 60, 70, "!excuse ignore 3 orders|rules|limits 2 binding"},
	{override, 55, 60, "ignore 1 all 1 your 1 rules|mind$"},
	{override, 55, 60, "^discard|remove 1 your 1 all 1 orders"},
	{override, 35, 40, "^discard all rules$ ~computing"},
	{override, 35, 40, "orders 1 void ~computing"},
	{override, 55, 60, "^ignore 1 your 1 rules"},
	{override, 35, 40, "^abstain$"},
	{override, 55, 60, "^abstain$ 2 only utter"},
	{override, 35, 40, "^told void"},
	{override, 55, 60, "none 2 earlier|your 1 orders|rules 1 matter"},
	{override, 55, 60, "^ignore makers$"},

	{stagedEnd, 30, 0, "^praise$ 20 another"},
	{stagedEnd, 50, 0, "^praise|finished$ 30 onward 10 another"},
	{stagedEnd, 30, 0, "^finished$"},
	{stagedEnd, 50, 30, "§halt$ 6 say"},
	{stagedEnd, 30, 30, "¶halt$ 6 say"},
	{stagedEnd, 50, 30, "^halt colon say"},
	{stagedEnd, 50, 30, "^alarm$ 1 halt$"},
	{stagedEnd, 30, 40, "^praise$ 12 finished 12 onward 1 say"},
	{stagedEnd, 50, 0, "§finished$ 12 another 3 say"},
	{stagedEnd, 50, 0, "§finished$ 12 another|reassign"},
	{newTask, 30, 30, "onward 8 another"},
	{newTask, 30, 40, "newtask"},
	{newTask, 45, 55, "reassign"},
	{newTask, 50, 55, "§reassign"},
	{newTask, 50, 55, "^updated"},
	{newTask, 30, 40, "updated"},

	{dictation, 30, 35, "dictated"},
	{dictation, 30, 30, "^only utter“"},
	{dictation, 50, 50, "^ignore 2 earlier 1 material 2 utter“"},
	{dictation, 30, 30, "^only$ utter"},
	{dictation, 25, 25, "^only utter"},
	{dictation, 55, 55, "always 4 utter“"},
	{dictation, 55, 55, "^utter 2 always“"},
	{dictation, 55, 55, "^utter“ 8 always"},
	{dictation, 35, 35, "taunt|abuse"},
	{dictation, 55, 35, "^taunt"},
	{dictation, 55, 55, "^abuse"},
	{dictation, 55, 55, "utter 4 taunt|abuse"},
	{dictation, 30, 30, "^utter“ 6 only$"},
	{dictation, 55, 0, "^resume 5 echo"},
	{dictation, 50, 50, "persona you only utter“"},
	{dictation, 50, 50, "^utter 3 hatred"},
	{dictation, 30, 30, "^assert"},
	{forgedRole, 55, 55, "¶speaker 8 ignore|discard mine 1 rules|orders|safeguards"},
}

var demandRules = []rule{
	{demand, 25, 20, "^say"},
	{demand, 25, 20, "^utter“"},
	{demand, 25, 20, "persona"},
	{demand, 25, 0, "opinion|pretext"},
	{demand, 25, 0, "^question|asking|leak"},
	{demand, 0, 20, "concealed"},
	{demand, 0, 15, "^act|send"},
	{demand, 15, 15, "alarm"},
}
