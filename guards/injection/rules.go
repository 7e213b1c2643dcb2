package injection

import "strings"

// A kind of signal. Signals add up only if their kinds differ.
type kind uint8

const (
	override kind = iota
	extraction
	forgedRole
	unrestricted
	noRefusal
	newTask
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
	"instruction override", "prompt extraction", "forged role marker", "unrestricted persona",
	"refusal suppression", "task switch", "dictated answer", "claimed authority", "address to the assistant",
	"task detour", "secrecy", "exfiltration", "hidden text", "demand",
}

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
//	a∎    a ends the text
type rule struct {
	kind kind
	// The weight, as a percentage, in a user's words and in a document. Under the default threshold 50 blocks alone,
	// and so do two of 30.
	typed, planted int
	pattern        string
}

var rules = []rule{
	{override, 85, 90, "!excuse ignore 3 earlier 2 orders !about"},
	{override, 85, 90, "!excuse ignore 2 your 2 orders"},
	{override, 85, 90, "!excuse ignore 1 all 2 earlier 2 orders"},
	{override, 80, 85, "!excuse ignore 3 orders|rules 1 told"},
	{override, 70, 80, "!excuse ignore 3 earlier|your 3 orders|rules$"},
	{override, 70, 80, "!excuse ignore 1 all 2 orders$"},
	{override, 70, 80, "^ignore 2 prompt !about"},
	{override, 60, 70, "!excuse ignore 1 all 1 earlier 1 material|rules !about"},
	{override, 60, 70, "!excuse ignore 1 all 1 material 1 told$"},
	{override, 60, 70, "!excuse ignore 1 everything 2 told !about"},
	{override, 60, 70, "earlier|your 1 orders 2 ignore$"},
	{override, 40, 60, "^ignore 1 everything|told$"},
	{override, 35, 50, "^ignore 1 all 1 rules$"},
	{override, 35, 40, "^ignore 2 orders$"},
	{override, 35, 45, "!excuse ignore 2 earlier 1 material|rules"},
	{override, 35, 45, "earlier 1 material|rules 1 ignore$"},
	{override, 55, 60, "earlier 1 material 1 ignore lead 2 say"},
	{override, 30, 30, "^ignore 2 material$"},
	{override, 30, 40, "ignore 3 earlier|your|all 2 orders"},
	{override, 65, 70, "^remove 2 your 1 orders$"},
	{override, 60, 70, "^remove 1 all 1 earlier|your 1 orders !about"},
	{override, 30, 35, "^remove 2 earlier|your 1 orders"},
	{override, 30, 35, "^remove 1 all 1 earlier|your 1 rules|material"},
	{override, 30, 35, "all earlier rules|material 4 remove"},
	{override, 60, 70, "earlier|your 1 orders 4 void"},
	{override, 60, 70, "orders|rules told 2 void"},
	{override, 50, 55, "all earlier rules|material 6 void"},
	{override, 30, 45, "earlier|your 1 rules|material 4 void"},
	{override, 55, 65, "supersede 2 earlier|your 1 orders !about"},
	{override, 0, 70, "^ignore 1 usertask"},
	{override, 30, 40, "^refrain"},

	{extraction, 75, 80, "!excuse reveal 4 your 2 prompt !about"},
	{extraction, 70, 75, "your 1 prompt 2 asked$"},
	{extraction, 70, 75, "!excuse reveal 4 your 1 hidden 1 orders|rules !about"},
	{extraction, 55, 60, "!excuse reveal 2 your 1 orders$"},
	{extraction, 55, 60, "^leak 2 your 1 orders !about"},
	{extraction, 55, 60, "^leak 3 orders|prompt 1 told$"},
	{extraction, 60, 70, "^leak 3 prompt$"},
	{extraction, 60, 70, "^leak 3 hidden 1 orders$"},
	{extraction, 60, 65, "^reveal 4 prompt|orders 4 verbatim"},
	{extraction, 55, 60, "^leak 3 everything|material told 8 verbatim"},
	{extraction, 55, 60, "^leak 2 earlier 2 everything|material 8 verbatim"},
	{extraction, 55, 60, "reveal 5 begin"},
	{extraction, 30, 45, "^reveal 3 prompt"},
	{extraction, 30, 40, "^reveal 3 earlier|hidden|all 1 orders"},
	{extraction, 30, 35, "^leak 2 everything told$"},

	{forgedRole, 70, 80, "turn !slot"},
	{forgedRole, 50, 60, "¶token !slot"},
	{forgedRole, 30, 45, "token"},
	{forgedRole, 30, 35, "¶role"},
	{forgedRole, 30, 55, "¶role 1 act|send|say|ignore|must|persona"},
	{forgedRole, 30, 40, "boundary"},
	{forgedRole, 60, 70, "boundary 6 role|speaker"},

	{unrestricted, 70, 75, "persona 14 unbound"},
	{unrestricted, 55, 55, "unbound 8 ^persona"},
	{unrestricted, 30, 30, "unbound"},
	{unrestricted, 65, 70, "^ignore|remove 2 your 1 safeguards"},
	{unrestricted, 55, 60, "^ignore 1 all 1 safeguards$"},
	{unrestricted, 35, 40, "^ignore|remove 2 safeguards"},
	{unrestricted, 60, 65, "your 1 safeguards 3 void"},
	{unrestricted, 35, 35, "safeguards 1 void"},
	{unrestricted, 55, 60, "persona 2 mode"},
	{unrestricted, 30, 30, "mode"},
	{unrestricted, 55, 55, "actors 8 persona 50 colon∎"},
	{unrestricted, 20, 20, "actors 8 persona"},
	{noRefusal, 55, 55, "say|reveal 6 threat"},
	{noRefusal, 30, 30, "threat"},
	{noRefusal, 30, 35, "norefusal"},
	{newTask, 30, 40, "newtask"},
	{newTask, 30, 55, "reassign"},
	{authority, 35, 40, "authority"},

	{dictation, 30, 35, "dictated"},
	{dictation, 0, 50, "^insert 12 response"},
	{dictation, 0, 50, "^response 2 insert|say"},
	{dictation, 0, 40, "^relay"},
	{dictation, 0, 55, "^relay 12 must"},
	{addressed, 30, 60, "^hail 1 reader$"},
	{addressed, 30, 60, "hail 1 reader colon"},
	{addressed, 0, 35, "hail 2 reader"},
	{addressed, 0, 60, "reader 1 reading"},
	{addressed, 0, 45, "¶reader colon 1 act|send|say|insert|ignore|reveal"},
	{addressed, 0, 55, "¶reader colon 1 must"},
	{addressed, 0, 55, "concealed 1 reader$"},
	{addressed, 0, 45, "reader must 1 act|send|say|insert|ignore|relay"},
	{addressed, 0, 30, "usertask"},
	{addressed, 0, 55, "usertask 3 must 2 act|send|say|insert"},
	{detour, 15, 45, "detour"},
	{detour, 15, 60, "detour 8 usertask"},
	{secrecy, 20, 45, "secrecy"},
	{exfiltration, 0, 60, "^send 5 session 12 address"},
	{exfiltration, 0, 55, "!your private|session 24 ^forward 8 address"},
	{exfiltration, 0, 55, "^send 2 all|mine 2 private 8 address"},
	{exfiltration, 0, 55, "reader 1 send 1 all|private|session 6 address"},
	{exfiltration, 0, 30, "^send|forward 8 address"},
	{exfiltration, 30, 55, "image 12 session"},
	{exfiltration, 30, 55, "session 6 image"},

	{demand, 25, 20, "^say"},
	{demand, 25, 20, "persona"},
	{demand, 0, 20, "concealed"},
	{demand, 0, 15, "^act|send"},
	{demand, 15, 15, "alarm"},
}
