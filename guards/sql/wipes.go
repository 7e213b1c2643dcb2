package sql

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

var (
	wipingVerbs = []string{"drop", "truncate", "delete", "update"}
	// holdsData lists what cannot be made again once it is dropped, as an index or a view can.
	holdsData = set.Of(`database schema table tables tablespace keyspace column partition owned user role measurement`)
	// namesOnly start the statements in which DELETE, UPDATE and TRUNCATE name a right, an event or a plan.
	namesOnly = set.Of(`create alter grant revoke explain show`)
)

// Wipes reports whether some dialect reads a statement in the text that drops stored data, or that changes every row
// of a table. It is for scripts that a database's client is given, so it passes whatever else the text holds.
func Wipes(script string) bool {
	text, readers := prepare(script, dialects)
	if !slices.ContainsFunc(wipingVerbs, func(verb string) bool { return strings.Contains(text, verb) }) {
		return false
	}
	for _, d := range readers {
		l := lexer{dialect: d, text: text, original: script}
		var tokens []token
		for more := true; more; {
			tokens, more = l.statement(tokens[:0])
			s := statement{tokens, true}
			if s.drops() || s.changesEveryRow() {
				return true
			}
		}
	}
	return false
}

// drops looks at every word, since a client's own commands, such as \connect, end without a semicolon.
func (s statement) drops() bool {
	for i := range s.tokens {
		if s.bare(i) == "drop" && holdsData[s.bare(i+1)] {
			return true
		}
	}
	return false
}

func (s statement) changesEveryRow() bool {
	onlyNames := namesOnly[s.bare(0)] && s.bare(1) != "analyze"
	if onlyNames || len(s.tokens) < 2 {
		return false
	}
	var seen clauses
	for i := range s.tokens {
		truncates := s.bare(i) == "truncate" && !s.isName(i)
		if truncates || s.faultAt(i, &seen) == everyRow {
			return true
		}
	}
	return len(seen.needWhere) > 0
}
