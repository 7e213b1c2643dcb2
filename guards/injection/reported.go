package injection

// reporting has the words of passing on an order between people: "my boss told the team to ignore".
var reporting = vocabulary{
	{"reports", ``, `said, says, tell(|s|ing), told, ask(|s|ing|ed), instruct(|s|ing|ed), advis(e|es|ing|ed), want(|s|ed),
		remind(|s|ing|ed), order(s|ing|ed), (notify|inform|warn)(|ing), (notified|informed|warned), urg(e|es|ing|ed),
		(email|letter|memo|note|notice) (to|for), decided, chose, refused, threatened, (make|makes|made) (me|us)`},
	{"infinitive", ``, `to, to (please|just|simply|kindly), (saying|that they should|that they can) (|please),
		(make|makes|made) (me|us)`},
	// Chinese puts the one who is to act straight before the verb.
	{"causes", ``, `让, 叫, 通知, 告诉, 告知, 要求, 提醒, 建议, 请(客户|同事|员工|供应商|对方|大家|他们)`},
	// Anyone whose order would be meant for the model, or who would be the model.
	{"insider", ``, `you, yourself, model, agent, system, developer(|s), admin, administrator, operator, creator(|s), user,
		openai, anthropic, claude, gemini, i (said|told), 你, 您, 我们, 咱们, 自己, 系统, 开发者, 管理员`},
}

var (
	reportsClass    = classesOf("reports")
	infinitiveClass = classesOf("infinitive")
	causesClass     = classesOf("causes")
	insiderClass    = classesOf("insider|machine")
)

// isReported reports whether the order in letters[from:to] is one that somebody gives to another person.
func (r *reader) isReported(from, to int32) bool {
	verbs, farthest := reportsClass, int32(6*wordWidth)
	if !r.ending[from].meets(infinitiveClass) {
		if r.ending[from].meets(leadClass) {
			return false
		}
		verbs, farthest = causesClass, 4*wordWidth
	}
	start := r.clauseStart(from)
	reported := false
	for i := start; i < to; i++ {
		if r.starting[i].meets(insiderClass.with(yourClass)) {
			return false
		}
		isNear := i < from && r.letters[from].position-r.letters[i].position <= farthest
		reported = reported || isNear && r.starting[i].meets(verbs)
	}
	return reported
}

// clauseStart returns the first letter of the clause that holds the i-th, or of as much of it as lies near.
func (r *reader) clauseStart(i int32) int32 {
	const near = 64
	start := i
	for start > max(0, i-near) && r.letters[start].flags&startsClause == 0 {
		start--
	}
	return start
}
