package sql

import (
	"slices"
	"strings"
)

type statement struct {
	tokens   []token
	mayWrite bool
}

func (s statement) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{}
	}
	return s.tokens[i]
}

func (s statement) bare(i int) string { return s.at(i).bare() }

// foreignComment reports whether the statement starts with what only another dialect reads as a comment.
// This one cannot run it.
func (s statement) foreignComment() bool {
	return s.bare(0) == "#" || s.bare(0) == s.bare(1) && (s.bare(0) == "-" || s.bare(0) == "/")
}

func (s statement) first() (i int) {
	for s.bare(i) == "(" {
		i++
	}
	return i
}

func (s statement) refuse(verb string) string {
	if s.mayWrite {
		return "holds " + strings.ToUpper(verb) + ", which is neither a read nor a change to rows"
	}
	return "holds " + strings.ToUpper(verb) + ", which is not a read"
}

// fault returns why the statement may not run, if it may not.
func (s statement) fault() string {
	from := s.first() + 1
	switch verb := s.bare(from - 1); {
	case s.foreignComment():
		return ""
	case s.mayWrite && s.controlsTransaction():
		return ""
	case verb == "pragma" && s.readsSchema():
	case verb == "show" && s.bare(from) == "create":
		from++
	case reads[verb]:
	case s.mayWrite && rowChanges[verb]:
		from--
	case verbs[verb] || otherVerbs[verb]:
		return s.refuse(verb)
	default:
		return "holds a statement that is not known to be safe"
	}
	// Any word may start a statement: one inside WITH or EXPLAIN, or in SQL Server the next, with no semicolon.
	var seen clauses
	for i := from; i < len(s.tokens); i++ {
		if fault := s.faultAt(i, &seen); fault != "" {
			return fault
		}
	}
	if len(seen.needWhere) > 0 {
		return everyRow
	}
	return ""
}

const everyRow = "changes every row of a table"

// clauses is what a scan has passed.
type clauses struct {
	depth int
	// needWhere holds the depth of each UPDATE and DELETE that has had no WHERE yet.
	needWhere []int
	// maySet is true after a word that has a SET of its own.
	maySet bool
}

func (c *clauses) waiting() bool {
	return len(c.needWhere) > 0 && c.needWhere[len(c.needWhere)-1] == c.depth
}

func (s statement) faultAt(i int, seen *clauses) string {
	t, before, after := s.tokens[i], s.bare(i-1), s.bare(i+1)
	if (t.kind == word || t.kind == quotedName) && (!s.mayWrite || t.text != "nextval") {
		if after == "(" && hasSideEffect(t.text) || after == "." && isSystemPackage(t.text) || before == "." && t.text == "nextval" {
			return "calls a function with side effects"
		}
	}
	name := t.bare()
	if name == "into" && (after == "outfile" || after == "dumpfile") {
		return "writes a file"
	}
	if t.kind == word && (before == "." && s.at(i-2).kind != literal || before == "as" || before == "@") {
		return ""
	}
	switch {
	case name == "(":
		seen.depth++
	case name == ")" || name == "select" && seen.waiting():
		if seen.waiting() {
			return everyRow
		}
		seen.depth--
	case name == "where" && seen.waiting():
		if s.alwaysTrue(i + 1) {
			return everyRow
		}
		seen.needWhere = seen.needWhere[:len(seen.needWhere)-1]
	case name == "into" && (!s.mayWrite || !beforeInto[before]):
		return s.refuse("select into")
	case name == "next" && after == "value" && s.bare(i+2) == "for" && !s.mayWrite:
		return "advances a sequence"
	case name == "for" && lockModes[after] && s.bare(i+2) != "in" || name == "lock" && after == "in" || lockHints[name]:
		if !s.mayWrite {
			return "takes locks"
		}
	case name == "search" || name == "cycle":
		seen.maySet = true
	case name == "set" && (seen.maySet || before == "character" || before == "char"):
	case name == "use" && (after == "index" || after == "key"):
	case verbs[name] && !s.isName(i):
		return s.verbAt(i, seen)
	}
	return ""
}

func (s statement) verbAt(i int, seen *clauses) string {
	verb := s.bare(i)
	if !s.mayWrite || !rowChanges[verb] {
		return s.refuse(verb)
	}
	seen.maySet = true
	// After these the rows are already chosen: by a conflict, a MERGE or a locking read.
	if (verb == "update" || verb == "delete") && !slices.Contains([]string{"do", "key", "then", "for"}, s.bare(i-1)) {
		seen.needWhere = append(seen.needWhere, seen.depth)
	}
	return ""
}

// alwaysTrue knows only conditions that name no column, such as 1 = 1, and those that offer one with OR.
func (s statement) alwaysTrue(start int) bool {
	namesColumn := false
	for i := start; i < len(s.tokens) && s.bare(i) != "returning"; i++ {
		t := s.tokens[i]
		namesColumn = namesColumn || t.kind == quotedName || t.kind == word && !constants[t.text]
		if n := s.constantAt(i); n > 0 && (s.bare(i-1) == "or" && s.bare(i+n) != "and" || i == start && s.bare(i+n) == "or") {
			return true
		}
		if namesColumn && s.bare(i) == "where" {
			break // That one is another statement's, and reading on from each would take quadratic time.
		}
	}
	return !namesColumn
}

// constantAt returns the length of a TRUE, or of an equation between two literals, that is a whole condition. Otherwise it is 0.
func (s statement) constantAt(i int) (n int) {
	if s.bare(i) == "true" {
		n = 1
	} else if s.at(i).kind == literal && s.bare(i+1) == "=" && s.at(i+2).kind == literal {
		n = 3
	}
	if next := s.at(i + n); next.kind == symbol && next.text != ")" {
		return 0
	}
	return n
}

// isName reports whether a verb stands where only a column, a table or a function can.
func (s statement) isName(i int) bool {
	verb, before, after := s.bare(i), s.bare(i-1), s.bare(i+1)
	switch {
	case i == 0 || verb == "delete" && after == "from" || after == "table" || after == "into":
		return false
	case after == "(":
		return functions[verb] || beforeOperand[before] && !strings.HasPrefix(verb, "exec")
	case beforeOperand[before]:
		return true
	case wholeStatements[verb] && before != "(":
		return false
	case after == "." || after == "*":
		// SQL Server takes DELETE .dbo.pets, with the database left out.
		return !rowChanges[verb] && !strings.HasPrefix(verb, "exec")
	}
	return i == len(s.tokens)-1 || afterOperand[after]
}

func (s statement) controlsTransaction() bool {
	return !slices.ContainsFunc(s.tokens, func(t token) bool { return !transactionWords[t.bare()] })
}

func (s statement) readsSchema() bool {
	i := 1
	if s.bare(2) == "." {
		i = 3
	}
	return schemaPragmas[s.bare(i)] && s.bare(i+1) != "=" || settingPragmas[s.bare(i)] && i == len(s.tokens)-1
}

// wellFormed checks what holds in every dialect's grammar: brackets close, and clauses and operators have operands.
func (s statement) wellFormed() bool {
	depth, hasBody := 0, s.bare(s.first()) != "with"
	for i, t := range s.tokens {
		name := t.bare()
		switch name {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		hasBody = hasBody || depth <= s.first() && name != "with" && (reads[name] || rowChanges[name])
		if depth < 0 || needsOperand[name] && s.lacksOperand(i) && s.bare(i-1) != "." {
			return false
		}
	}
	return depth == 0 && hasBody && (len(s.tokens) > 1 || s.controlsTransaction()) && !s.foreignComment()
}

// lacksOperand reports whether what follows token i cannot start an operand.
func (s statement) lacksOperand(i int) bool {
	switch after := s.bare(i + 1); after {
	case ")", ",":
		return true
	case "from":
		return s.bare(i) != ","
	case "and", "or":
		// ClickHouse has these as functions too.
		return s.bare(i+2) != "("
	default:
		return neverOperand[after] || i == len(s.tokens)-1
	}
}
